// Hazards with budgets, along the rollouts of plans.
#pragma once

#include "control/control.h"

typedef struct {
    Formula margin; // above 0 inside the hazard
    double budget;
    double scale; // the margin's usual size, by which depths in different hazards compare
} Limit;

typedef struct {
    const Task *task;
    Limit *limits;
    size_t count, scratch; // the second in doubles
    double *padding;       // for each state: how far the plant may be from the model after a step
} Limits;

// Compiles the hazards that have budgets. Their scales are still to be set.
prudent_status limits_create(const Fitted *fitted, Arena *arena, Limits *limits,
                             prudent_error *error);

// One worker's memory, for `particles` rows of `width` plans.
typedef struct {
    size_t width, particles;
    double *point, *moved, *margin, *nearby, *worst, *padded, *inside, *near, *scratch;
    const double **inputs;
    double *totals; // [limits][3][width]: decisions inside, decisions near, and weighted depth
} RiskWork;

RiskWork risk_allocate(const Limits *limits, size_t width, size_t particles, Arena *arena);
void risk_begin(const Limits *limits, RiskWork *work);

// Adds step `t`, from `state` to `next`, for the particles that are `alive`.
void risk_step(const Limits *limits, RiskWork *work, size_t t, const double *state,
               const double *next, const double *alive, const double *parameters);

// For each plan: `violation` is 0 if it keeps every budget with room for the model's error, and
// otherwise grows with how badly it does not. `broken` is set if it fails even without that room.
void risk_finish(const Limits *limits, const RiskWork *work, double *violation, bool *broken);

// A law's cost and risks as means over particles, each of which follows one member of a model.
// Their random draws are made once, so the means are a smooth function of the law.
#pragma once

#include "control/policy/guard.h"
#include "control/policy/objective.h"
#include "control/policy/starts.h"
#include "model/model.h"

typedef struct {
    const Costs *costs;
    const Model *model;
    const Starts *starts;
    const double *low, *high; // of the actions
    size_t basis, horizon;
    size_t particles; // rounded up to whole vectors for each member
    bool noisy;
    uint64_t key;

    const Coverage *guard; // or NULL
    const bool *steered;
    size_t tail; // steps after the horizon, for the guard
} ParticleProblem;

// NULL if the arena fails. What the problem points to must outlive the objective.
Objective *particles_create(Arena *arena, const ParticleProblem *problem);

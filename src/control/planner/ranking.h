// From what rollouts measured to an order of the plans.
#pragma once

#include "control/planner/rollout.h"

typedef struct {
    size_t count;
    double *value, *score; // a plan's return, and that less its penalties; NaN if it is unusable
    const double *violation;
    bool *at_goal;       // see ending.h
    size_t *order;       // best first
    size_t usable;       // how many plans have a score
    double return_scale; // the largest SD of returns so far in this decision; 0 to begin one
    double *particle_returns;
} Ranking;

Ranking ranking_allocate(const Rollouts *rollouts, size_t count, Arena *arena);

// Plans that keep the budgets come first, by score; then the others, by violation; then NaN.
void ranking_update(Ranking *ranking, const Rollouts *rollouts);

// Whether plan `a` is strictly better than plan `b`.
bool ranking_prefers(const Ranking *ranking, size_t a, size_t b);

// One worker's memory for rollouts. Rows hold a block's particles, one whole plan-width each.
#pragma once

#include "control/planner/risk.h"

typedef struct RolloutWork {
    double *state, *next, *noise_sd; // [states][lanes]
    double *action;                  // [actions + history][lanes]
    double *alive, *reward, *ended;  // [lanes]
    float *draws;
    double *mean, *variance; // [states][width] and [width]
    double *coordinates;     // [states + actions][width]
    size_t *members;         // of each particle
    const double **inputs;
    double *formula_scratch;
    void *model_scratch;
    RiskWork risk;
} RolloutWork;

// Whether the reward asks for something beyond the data, where the guard will not go.
#pragma once

#include "model/coverage/coverage.h"

typedef struct {
    const char *state; // NULL if the best reward seems to be within the data
    double edge;       // where the data ends in that state
} Shortfall;

prudent_status reach_examine(const Task *task, const Coverage *coverage, const Transitions *data,
                             const double *parameters, Arena *arena, Shortfall *shortfall,
                             prudent_error *error);

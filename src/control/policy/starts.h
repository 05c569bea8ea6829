// Where a policy's rollouts begin: Gaussians, in equal shares, that are narrow enough to follow.
#pragma once

#include "control/policy/gaussian.h"
#include "data/transitions.h"

typedef struct {
    size_t count;
    Gaussian *items;
    double *centre; // the middle of the task's `start`
} Starts;

// The task's `start`, split where it is wide. A state that it leaves out starts as the data does.
// With no `start` and no plant, they are the data's first state and a few others from along it.
prudent_status starts_choose(const Task *task, const Transitions *data, Arena *arena,
                             Starts *starts, prudent_error *error);

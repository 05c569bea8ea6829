// Model predictive control by sampling plans: PETS with a penalty on uncertainty, a guard on what
// the data covers, and budgets on hazards.
#pragma once

#include "control/planner/rollout.h"

extern const ControlMethods planner_methods;

// Chooses the horizon, and measures what stays fixed while acting.
prudent_status planner_calibrate(const BuildInput *input, Fitted *fitted, prudent_error *error);

// What a planner rolled out last.
const Rollouts *planner_rollouts(const void *self);

// Makes a planner allow for a further error of this share of each state's range, near hazards.
void planner_keep_clear(void *self, double share);

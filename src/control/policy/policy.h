// The controller that is one fixed function of the state, found by search under the model.
#pragma once

#include "control/control.h"
#include "control/policy/law.h"

extern const ControlMethods policy_methods;

// Of the shape that the task asks for.
Law policy_law(const Task *task, Arena *arena);

// Searches, and stores the law and its outlook.
prudent_status policy_build(const BuildInput *input, Fitted *fitted, prudent_error *error);

// What the model expects of a stored policy: its cost and then the risk of each hazard that has a
// budget; and the multipliers of those hazards.
prudent_status policy_outlook(const Task *task, const Arrays *arrays, const double **values,
                              const double **multipliers, prudent_error *error);

// A policy cannot plan again, so one that is expected to break a budget says so at every decision.
prudent_status policy_outcome(const Fitted *fitted, prudent_outcome *outcome, prudent_error *error);

// What the task says to do when the controller's own action is not to be used.
#pragma once

#include "task/task.h"

// `state` holds every state, each of which may be NaN. The result is finite, but not yet limited.
void fallback_act(const Task *task, FallbackCase reason, const double *state,
                  const double *last_action, const double *parameters, double *scratch,
                  double *action);

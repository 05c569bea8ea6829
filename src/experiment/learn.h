// Online learning, for any model and controller: fit, build and try on the plant, in turn.
#pragma once

#include "experiment/result.h"

// Starts from the task's checkpoint, or else from its data and from `previous` unless that is NULL.
// It adds each episode to `data` and "learn" to the summary, and leaves the last controller in the
// result.
prudent_status learn(Task *task, const prudent_controller *previous, const prudent_options *options,
                     Transitions *data, FitTimes *times, prudent_result *result,
                     prudent_error *error);

// Online learning, for any model and controller: fit, build and try on the plant, in turn.
#pragma once

#include "experiment/result.h"

// Starts from `data`, and from `previous` unless that is NULL. It adds each episode to the data and
// "learn" to the summary, and leaves the controller fitted to all of it in the result.
prudent_status learn(const Task *task, const prudent_controller *previous,
                     const prudent_options *options, Transitions *data, FitTimes *times,
                     prudent_result *result, prudent_error *error);

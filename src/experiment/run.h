// The main job up to its episodes: data, model and controller.
#pragma once

#include "experiment/result.h"

// Leaves the controller in the result and what it was fitted to in `data`, and sums them up. With
// no plant, it judges the model too.
prudent_status run_build(const Task *given, const prudent_controller *previous,
                         ModelSupplier supplier, const prudent_options *options, Transitions *data,
                         prudent_result *result, prudent_error *error);

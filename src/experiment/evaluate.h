// Episodes of a controller on its task's plant.
#pragma once

#include "experiment/result.h"

// Adds "evaluation" to the summary, and a row for each decision to the CSV. With no plant, it
// writes only the CSV's header.
prudent_status evaluate_into(const prudent_controller *controller, const prudent_options *options,
                             prudent_result *result, prudent_error *error);

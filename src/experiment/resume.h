// The data for a run that goes on from an earlier controller.
#pragma once

#include "experiment/result.h"

// As gather_data, for the controller's transitions followed by any that the task names. It fails
// unless the two are about the same plant. With no controller it is gather_data.
prudent_status resume_data(Task *task, const prudent_controller *previous,
                           const prudent_options *options, Transitions *data,
                           prudent_result *result, prudent_error *error);

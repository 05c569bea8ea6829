// The report on one controller.
#pragma once

#include "experiment/result.h"

// Writes the result's page. `training` is all of the data of a fit that was just made, and
// `checked` the logs of a check; either may be NULL. Neither is yet as the model sees it.
prudent_status illustrate(const Fitted *fitted, const Transitions *training,
                          const Transitions *checked, prudent_result *result, prudent_error *error);

// How far a model can be trusted.
#pragma once

#include "experiment/result.h"

// Adds a verdict on the result's controller to its summary, from the data that the fit held out.
prudent_status check_held_out(prudent_result *result, prudent_error *error);

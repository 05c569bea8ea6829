// Gets a task's data, and says in the summary what was found.
#pragma once

#include "experiment/result.h"

// From its logs if it has any, and otherwise from its plant. This resolves `dt`.
prudent_status gather_data(Task *task, const prudent_options *options, Transitions *data,
                           prudent_result *result, prudent_error *error);

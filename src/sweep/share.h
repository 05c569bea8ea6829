// Whichever run first needs a shared model or controller makes it and leaves it in the sweep's
// folder. The others wait for it there.
#pragma once

#include "sweep/sweep.h"

// As run_build. `lender` may come to hold settings that the result refers to, so release it last.
prudent_status share_build(Run run, const Task *task, const prudent_options *options, Task *lender,
                           prudent_result *result, prudent_error *error);

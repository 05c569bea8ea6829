// From a task's CSV logs to transitions.
#pragma once

#include "core/work.h"
#include "data/table.h"
#include "data/transitions.h"

// Adds the transitions of every file in `data.files`, and of every table. If `dt` is auto, it
// becomes the first log's period.
prudent_status logs_read(Task *task, const prudent_options *options, Transitions *data,
                         LogCounts *counts, prudent_error *error);

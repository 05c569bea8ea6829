// Spreading work over threads, and reporting on it.
#pragma once

#include "core/error.h"

// The options that the caller gave, or the defaults, with a definite number of threads.
prudent_options work_options(const prudent_options *given);

// Tells the caller how far `stage` has come, and fails if the caller asks to stop.
prudent_status work_progress(const prudent_options *options, const char *stage, double fraction,
                             prudent_error *error);

// Starts the threads now, so that work_parallel from this thread need not allocate.
void work_prepare(int threads);

// Does one item. `worker` is below the number of threads, and picks that thread's scratch memory.
typedef void WorkItem(void *context, size_t item, int worker);

// Does every item below `count`, in any order, with denormal numbers flushed to zero. Results must
// not depend on which worker did an item.
void work_parallel(int threads, size_t count, WorkItem *do_item, void *context);

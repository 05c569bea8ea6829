// Transitions from a plant under uniformly random actions.
#pragma once

#include "core/work.h"
#include "data/transitions.h"

enum { DEFAULT_COLLECTED = 10000 };

// Adds `count` transitions that pass `data.keep`, and counts those that did not in `filtered`.
prudent_status collect_random(const Task *task, size_t count, const prudent_options *options,
                              Transitions *data, size_t *filtered, prudent_error *error);

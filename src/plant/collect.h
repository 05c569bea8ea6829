// Transitions from a plant under uniformly random actions.
#pragma once

#include "core/work.h"
#include "data/transitions.h"
#include "plant/plant.h"

enum { DEFAULT_COLLECTED = 10000 };

// Adds `count` transitions that pass `data.keep`, and counts those that did not in `filtered`.
prudent_status collect_random(const Task *task, size_t count, const prudent_options *options,
                              Transitions *data, size_t *filtered, prudent_error *error);

// Adds the plant's last decision, as its sensors saw it, unless `data.keep` rejects it. `follows`
// starts false in each episode.
prudent_status collect_decision(const Plant *plant, Transitions *data, bool *follows,
                                size_t *filtered, prudent_error *error);

// A plant that keeps its own state, behind the callbacks `reset` and `step`.
#pragma once

#include "plant/plant.h"

// Both write the observed states into `next`.
prudent_status environment_reset(Plant *plant, Random *random, prudent_error *error);

// Also adds to `signals`, and sets `truncated`.
prudent_status environment_step(Plant *plant, prudent_error *error);

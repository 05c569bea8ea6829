// From `controller.goal` to the rows of a saturating cost.
#pragma once

#include "control/policy/costs.h"

// Fills in `weights` and `targets`. `data` gives any widths that are `auto`; it may be NULL if the
// goal is only being checked.
prudent_status goal_open(Costs *costs, const Transitions *data, Arena *arena, prudent_error *error);

// The squared distance of a state from these rows of the goal, in widths.
double goal_distance(const Costs *costs, size_t first, size_t rows, const double *state);

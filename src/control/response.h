// What the model's step response says about a plant.
#pragma once

#include "control/control.h"

// Finds a horizon long enough to see an action's effect through, and which states actions move.
prudent_status response_measure(const Fitted *fitted, const Transitions *data, Arena *arena,
                                size_t *horizon, uint8_t *steered, prudent_error *error);

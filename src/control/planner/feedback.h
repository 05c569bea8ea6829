// Regulators for a linear sketch of the plant, with which plans are steered as they are rolled out.
//
// On a plant that integrates or is unstable, nearly any change to a good plan ruins its end, and so
// does any surprise in the state. A regulator that steers back toward the good plan's path mends
// both. It only proposes actions; the model alone judges them.
#pragma once

#include "control/control.h"

enum { FEEDBACK_LEVELS = 3 };

// Writes "controller/gains", [FEEDBACK_LEVELS][actions][states + history] from gentle to stiff: how
// much less of an action to give for each unit that a value is above the path.
prudent_status feedback_design(Fitted *fitted, const Transitions *data, Arena *arena,
                               prudent_error *error);
prudent_status feedback_open(const Fitted *fitted, const double **gains, prudent_error *error);

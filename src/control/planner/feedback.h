// A linear sketch of the plant, and regulators for it, by which the search shapes its noise.
//
// On a plant that integrates or is unstable, nearly any change to a good plan ruins its end. A
// change that a regulator takes back later does not, so far more of such changes are improvements.
// The sketch only proposes plans; the model alone judges them.
#pragma once

#include "control/control.h"

enum { FEEDBACK_LEVELS = 3 };

// States and actions are differences from a plan, in ranges of the data. The sketch's state is the
// model's states and then its history.
typedef struct {
    size_t states;
    const double *dynamics; // [states][states + actions]: next state = dynamics (state, action)
    const double *gains;    // [FEEDBACK_LEVELS][actions][states], from gentle to stiff
} Feedback;

// Writes "controller/linear_dynamics" and "controller/linear_gains".
prudent_status feedback_design(Fitted *fitted, const Transitions *data, Arena *arena,
                               prudent_error *error);
prudent_status feedback_open(const Fitted *fitted, Feedback *feedback, prudent_error *error);

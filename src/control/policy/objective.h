// What the search sees of a model: the cost and the risks that a law is expected to run up.
#pragma once

#include "control/policy/law.h"

// It owns scratch memory, so each thread needs its own.
typedef struct Objective Objective;
struct Objective {
    size_t risks, horizon;
    size_t steps;      // the search may look less far ahead than the horizon
    Law law, gradient; // the search writes the first, and reads the second

    // Writes the law's cost and then each risk, summed over the horizon. They may be NaN.
    void (*predict)(Objective *objective, double *values);

    // Writes the gradient of weights . values for the last prediction, which was finite.
    void (*differentiate)(Objective *objective, const double *weights);
};

// A prediction over the whole horizon goes on for a tail of steps in which only the guard counts.
// Otherwise it pays to drift so as to leave the data just after the horizon.
static inline size_t steps_with_tail(const Objective *objective, size_t tail) {
    return objective->steps + (objective->steps == objective->horizon ? tail : 0);
}

// The embedded Runge-Kutta pair of orders 5 and 4 by Dormand and Prince.
#include "plant/integrate.h"

#include "core/numeric.h"

#include <string.h>

enum { STAGES = 7, MOST_ATTEMPTS = 200000 };

// The last row gives the new state, so the last stage's rate starts the next step.
static const double WEIGHTS[STAGES - 1][STAGES - 1] = {
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
};
static const double ERROR_WEIGHTS[STAGES] = {
    71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

static double combine(const double *weights, size_t stages, const double *rates, size_t size) {
    double sum = 0;
    for (size_t stage = 0; stage < stages; stage++)
        sum += weights[stage] * rates[stage * size];
    return sum;
}

// The largest error of any state as a multiple of what is allowed. That follows how fast the state
// moves, so offsets and units do not matter.
static double error_excess(const double *rates, const double *state, const double *fastest,
                           size_t size, double step, double duration) {
    double excess = 0;
    for (size_t i = 0; i < size; i++) {
        double speed = fastest[i] > 0 ? fastest[i] : fabs(rates[(STAGES - 1) * size + i]);
        double allowed = 1e-9 * duration * speed + 1e-15 * fabs(state[i]) + 1e-300;
        double error = fabs(step * combine(ERROR_WEIGHTS, STAGES, rates + i, size)) / allowed;
        excess = isnan(error) ? INFINITY : MAX(excess, error);
    }
    return excess;
}

bool integrate(RateFunction *rate, void *context, size_t size, double duration, double *state,
               double *scratch) {
    double *rates = scratch, *last_rates = rates + (STAGES - 1) * size;
    double *trial = rates + STAGES * size, *fastest = trial + size;
    rate(context, state, rates);
    for (size_t i = 0; i < size; i++)
        fastest[i] = fabs(rates[i]);

    // Rates that jump, as dry friction does, show in an error that only shrinks as fast as the
    // step. They may do so without end, so from then on a short step is taken whatever its error.
    double left = duration, step = duration, short_step = duration / 1000;
    double refused_step = 0, refused_excess = 0;
    bool jumps = false;
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS && all_finite(rates, size); attempt++) {
        step = MIN(jumps ? MAX(step, short_step) : step, left);
        for (size_t stage = 1; stage < STAGES; stage++) {
            for (size_t i = 0; i < size; i++)
                trial[i] = state[i] + step * combine(WEIGHTS[stage - 1], stage, rates + i, size);
            rate(context, trial, rates + stage * size);
        }
        double excess = error_excess(rates, state, fastest, size, step, duration);
        bool is_short = step <= short_step && isfinite(excess);
        jumps |= is_short && excess > 1 && step < refused_step / 2 &&
                 excess > refused_excess * square(step / refused_step);
        bool accepted = excess <= 1 || (jumps && is_short);
        refused_step = accepted ? 0 : step;
        refused_excess = excess;
        if (accepted) {
            memcpy(state, trial, size * sizeof *state);
            if (step == left)
                return true;
            left -= step;
            memcpy(rates, last_rates, size * sizeof *rates);
            for (size_t i = 0; i < size; i++)
                fastest[i] = MAX(fastest[i], fabs(rates[i]));
        }
        step *= clamp(0.9 * pow(excess, -0.2), 0.2, 5);
    }
    return false;
}

// Integrates an ordinary differential equation, accurately and in any units.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void RateFunction(void *context, const double *state, double *rate);

// How many doubles of scratch memory each state needs.
enum { INTEGRATE_SCRATCH = 9 };

// Advances `state` by `duration`. False if the rates are not finite, or far too stiff.
bool integrate(RateFunction *rate, void *context, size_t size, double duration, double *state,
               double *scratch);

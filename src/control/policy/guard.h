// What a policy's search charges a step for leaving the data.
#pragma once

#include "control/policy/particles/gauges.h"
#include "model/coverage/coverage.h"

// Only the states that are `steered` count. These two are of no use if the arena fails.
Gauge *guard_gauge(Arena *arena, const Costs *costs, const Coverage *coverage, const bool *steered,
                   size_t particles);

// The same charge over a Gaussian, by quadrature.
Term *guard_term(Arena *arena, const Costs *costs, const Coverage *coverage, const bool *steered);

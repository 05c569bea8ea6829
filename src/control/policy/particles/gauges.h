// Costs and risks at each particle of one step.
#pragma once

#include "control/policy/costs.h"

// A gauge reads the formulas' slots, each a row of particles. It owns scratch memory, so each
// thread needs its own. All of these are of no use if the arena fails.
typedef struct Gauge Gauge;
struct Gauge {
    void (*measure)(Gauge *gauge, const double *const *inputs, double *values);
    // Writes the derivatives of weights . values into `slopes`, which start at 0.
    void (*pull_back)(Gauge *gauge, const double *const *inputs, const double *weights,
                      double *const *slopes);
};

// The goal's saturating cost, or else -reward.
Gauge *cost_gauge(Arena *arena, const Costs *costs, size_t particles);

// 1 where the condition holds, softened as in formula/gradient.h.
Gauge *condition_gauge(Arena *arena, const Costs *costs, const Formula *condition,
                       size_t particles);

// How far a plan's particles have drifted apart in one state.
#pragma once

#include "kernels/kernels.h"

// Particles are rows of `width` plans. Those of a member lie together: group g is the particles
// from first[g] up to first[g + 1].
typedef struct {
    size_t width, groups;
    const size_t *first;
    bool total;              // the variance over all particles, as in equation 2
    double aleatoric_weight; // otherwise that over the groups' means, plus this much of that within
} SpreadRule;

// Writes each plan's mean over its particles, and its variance by the rule.
void spread_measure(const SpreadRule *rule, const double *particles, double *mean,
                    double *variance);

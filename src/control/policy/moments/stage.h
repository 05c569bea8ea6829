// Moment matching: the exact moments of a function of a Gaussian input, and their derivatives.
#pragma once

#include "control/policy/gaussian.h"
#include "model/gp/expansion.h"

// Of an output y. The slope [outputs][inputs] is E[dy/dx], so cov(y, v) = slope cov(x, v) for
// anything that is jointly Gaussian with x.
typedef struct {
    Gaussian output;
    Matrix slope;
} Moments;

// One use of a stage. `tape` carries what the backward pass needs from the forward one.
typedef struct {
    Gaussian input;
    Moments moments;
    double *tape;
} Pass;

// A stage owns scratch memory, so each thread needs its own. It refers to the function that it was
// made from. All of these return NULL if the arena fails.
typedef struct Stage Stage;
struct Stage {
    size_t inputs, outputs, tape_size;
    void (*forward)(Stage *stage, const Pass *pass);
    // Given a loss's derivatives by the moments, adds those by the input to `by_input`.
    void (*backward)(Stage *stage, const Pass *pass, const Moments *by_moments, Gaussian by_input);
};

// y = bias + gain x + noise, which is independent and has these variances, or none if NULL.
typedef struct {
    Matrix gain;
    double *bias;
    const double *noise_variance;
} Affine;

// With a `gradient`, the backward pass adds to it the derivatives by the gain and the bias.
Stage *affine_stage(Arena *arena, const Affine *affine, Affine *gradient);

// With a `gradient`, the backward pass adds to it the derivatives by the weights and the centres,
// and in place of the precisions, by the log lengthscales. Only a function that is certain may
// have one, or change after this call.
Stage *expansion_stage(Arena *arena, const Expansion *expansion, Expansion *gradient);

// (sin x[0], cos x[0], sin x[1], ...)
Stage *angle_stage(Arena *arena, size_t angles);

// y = middle + reach (9 sin x + sin 3x) / 8, which runs from `low` to `high`.
Stage *squash_stage(Arena *arena, size_t count, const double *low, const double *high);

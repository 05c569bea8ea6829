// Weighted sums of Gaussian bumps: the posterior of a GP, and also an RBF policy.
#pragma once

#include "kernels/matrix.h"

// With k[i] = exp(-sum_d precision[a][d] (x[d] - centres[d][i])^2 / 2), output a has the mean
// bias[a] + weights[a] . k, and the variance prior_variance[a] - k' explained[a] k.
typedef struct {
    size_t inputs, outputs, count;
    Matrix centres;   // [inputs][count]
    Matrix precision; // [outputs][inputs]: lengthscales^-2
    Matrix weights;   // [outputs][count]
    double *bias;     // [outputs]

    // These two are NULL for a function that is certain.
    double *prior_variance; // [outputs]
    Matrix explained;       // [outputs * count][count]
} Expansion;

// All zero.
Expansion expansion_allocate(Arena *arena, size_t inputs, size_t outputs, size_t count,
                             bool uncertain);

static inline Matrix expansion_explained(const Expansion *expansion, size_t output) {
    return matrix_rows(expansion->explained, output * expansion->count, expansion->count);
}

// The doubles of scratch memory that a prediction at this many points needs.
size_t expansion_scratch(const Expansion *expansion, size_t points);

// One output's mean and variance at each column of `points`.
void expansion_predict(const Expansion *expansion, size_t output, Matrix points, double *scratch,
                       double *mean, double *variance);

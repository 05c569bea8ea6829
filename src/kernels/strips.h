// Small matrices side by side, one in each lane, so that their algebra fills whole vectors.
#pragma once

#include "core/numeric.h"
#include "kernels/algebra.h"

// The compiler maps its operators to whatever vectors there are, or to none.
typedef double Strip __attribute__((vector_size(STRIP * sizeof(double)), aligned(8), may_alias));

static inline void strips_dot(const Strip *a, const Strip *b, size_t count, Strip *result) {
    Strip sum = {0};
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    *result = sum;
}

// Inverts positive definite matrices [size][size] in place, and writes the log of each one's
// determinant, or NaN if it is not positive definite.
void strips_invert(Strip *matrices, size_t size, Strip *log_determinant);

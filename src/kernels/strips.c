#include "kernels/strips.h"

#include "kernels/kernels.h"

// Gauss and Jordan, with no pivoting.
VECTORISED void strips_invert(Strip *matrices, size_t size, Strip *log_determinant) {
    const Strip zero = {0};
    double determinant[STRIP];
    for (size_t lane = 0; lane < STRIP; lane++)
        determinant[lane] = 1;
    for (size_t k = 0; k < size; k++) {
        Strip *pivot_row = matrices + k * size, reciprocal = 1 / pivot_row[k];
        const double *pivot = (double *)&pivot_row[k];
#pragma omp simd
        for (size_t lane = 0; lane < STRIP; lane++)
            determinant[lane] *= pivot[lane] > 0 ? pivot[lane] : NAN;
        pivot_row[k] = zero + 1;
        for (size_t j = 0; j < size; j++)
            pivot_row[j] *= reciprocal;
        for (Strip *row = matrices; row < matrices + size * size; row += size) {
            if (row == pivot_row)
                continue;
            Strip factor = row[k];
            row[k] = zero;
            for (size_t j = 0; j < size; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
    kernels()->unary(MATH_LOG, determinant, STRIP, (double *)log_determinant);
}

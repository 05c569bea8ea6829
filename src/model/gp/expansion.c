#include "model/gp/expansion.h"

#include "core/numeric.h"

Expansion expansion_allocate(Arena *arena, size_t inputs, size_t outputs, size_t count,
                             bool uncertain) {
    Expansion expansion = {inputs,
                           outputs,
                           count,
                           .centres = matrix_allocate(arena, inputs, count),
                           .precision = matrix_allocate(arena, outputs, inputs),
                           .weights = matrix_allocate(arena, outputs, count),
                           .bias = ALLOCATE(arena, double, outputs)};
    if (uncertain) {
        expansion.prior_variance = ALLOCATE(arena, double, outputs);
        expansion.explained = matrix_allocate(arena, outputs * count, count);
    }
    return expansion;
}

// The quadratic form goes by bands of this many rows, to use its symmetry.
enum { BAND = 8 };

size_t expansion_scratch(const Expansion *expansion, size_t points) {
    return (expansion->count + BAND) * points;
}

VECTORISED static void subtract_products(double *restrict sum, Matrix a, Matrix b) {
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            sum[j] -= AT(a, i, j) * AT(b, i, j);
}

// variance -= k' explained k, for each column k of `heights`
static void subtract_explained(Matrix explained, Matrix heights, Matrix scratch, double *variance) {
    for (size_t band = 0; band < heights.rows; band += BAND) {
        size_t rows = MIN(BAND, heights.rows - band);
        Matrix product = matrix_block(scratch, 0, 0, rows, heights.columns);
        Matrix own = matrix_rows(heights, band, rows);
        matrix_multiply(product, 2, matrix_block(explained, band, 0, rows, band),
                        matrix_rows(heights, 0, band));
        matrix_add_product(product, 1, matrix_block(explained, band, band, rows, rows), own);
        subtract_products(variance, own, product);
    }
}

VECTORISED void expansion_predict(const Expansion *expansion, size_t output, Matrix points,
                                  double *scratch, double *mean, double *variance) {
    size_t count = points.columns;
    Matrix heights = matrix_of(scratch, expansion->count, count);
    Matrix product = matrix_of(scratch + expansion->count * count, BAND, count);
    kernels()->bumps(heights, expansion->centres, points, matrix_row(expansion->precision, output));
    for (size_t j = 0; j < count; j++)
        mean[j] = expansion->bias[output];
    matrix_add_product(matrix_of(mean, 1, count), 1, matrix_rows(expansion->weights, output, 1),
                       heights);
    for (size_t j = 0; j < count; j++)
        variance[j] = expansion->prior_variance[output];
    subtract_explained(expansion_explained(expansion, output), heights, product, variance);
    for (size_t j = 0; j < count; j++)
        variance[j] = variance[j] < 0 ? 0 : variance[j];
}

#include "model/gp/select.h"

#include "core/numeric.h"
#include "model/gp/evidence.h"

void take_columns(Matrix to, Matrix from, const size_t *indices) {
    for (size_t d = 0; d < to.rows; d++)
        for (size_t j = 0; j < to.columns; j++)
            AT(to, d, j) = AT(from, d, indices ? indices[j] : j * from.columns / to.columns);
}

static size_t least_explained(const double *unexplained, size_t count) {
    size_t best = 0;
    for (size_t j = 1; j < count; j++)
        if (unexplained[j] > unexplained[best])
            best = j;
    return best;
}

// One step of a pivoted Cholesky factorisation: fills in the last row of `factor`.
static void add_pivot(Matrix factor, Matrix points, size_t pivot, const double *precision) {
    size_t done = factor.rows - 1;
    Matrix row = matrix_rows(factor, done, 1);
    kernels()->bumps(row, matrix_columns(points, pivot, 1), points, precision);
    matrix_add_cross(row, -1, matrix_block(factor, 0, pivot, done, 1),
                     matrix_rows(factor, 0, done));
    vector_scale(row.at, 1 / sqrt(fmax(row.at[pivot], 0) + JITTER), row.columns);
}

prudent_status select_points(Matrix points, Matrix precision, double enough, size_t *count,
                             size_t *chosen, prudent_error *error) {
    Arena arena = {0};
    size_t most = *count;
    Matrix factors = matrix_allocate(&arena, precision.rows * most, points.columns);
    double *unexplained = ALLOCATE(&arena, double, points.columns); // less the kernels' count
    prudent_status status = arena_status(&arena, error);
    for (size_t k = 0; status == PRUDENT_OK && k < most; k++) {
        chosen[k] = least_explained(unexplained, points.columns);
        if (k > 0 && (double)precision.rows + unexplained[chosen[k]] < enough) {
            *count = k;
            break;
        }
        unexplained[chosen[k]] = -INFINITY;
        for (size_t a = 0; a < precision.rows; a++) {
            Matrix factor = matrix_rows(factors, a * most, k + 1);
            add_pivot(factor, points, chosen[k], matrix_row(precision, a));
            for (size_t j = 0; j < points.columns; j++)
                unexplained[j] -= square(AT(factor, k, j));
        }
    }
    arena_free(&arena);
    return status;
}

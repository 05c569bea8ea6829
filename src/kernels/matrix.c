#include "kernels/matrix.h"

#include "core/numeric.h"

#include <string.h>

// Triangular work goes by bands of this many rows, so that most of it is whole products.
enum { BAND = 8 };

Matrix matrix_allocate(Arena *arena, size_t rows, size_t columns) {
    size_t stride = round_up(columns, STRIP);
    return (Matrix){arena_allocate(arena, rows, stride * sizeof(double)), rows, columns, stride};
}

void matrix_clear(Matrix matrix) {
    for (size_t i = 0; i < matrix.rows; i++)
        memset(matrix_row(matrix, i), 0, matrix.columns * sizeof(double));
}

void matrix_set_identity(Matrix matrix) {
    matrix_clear(matrix);
    for (size_t i = 0; i < matrix.rows; i++)
        AT(matrix, i, i) = 1;
}

void matrix_copy(Matrix to, Matrix from) {
    for (size_t i = 0; i < from.rows; i++)
        memcpy(matrix_row(to, i), matrix_row(from, i), from.columns * sizeof(double));
}

void matrix_transpose(Matrix to, Matrix from) {
    for (size_t i = 0; i < from.rows; i++)
        for (size_t j = 0; j < from.columns; j++)
            AT(to, j, i) = AT(from, i, j);
}

void matrix_write(Matrix matrix, const char *name, Arrays *arrays) {
    double *values = arrays_add(arrays, name, ARRAY_DOUBLE, SHAPE(matrix.rows, matrix.columns));
    if (values)
        matrix_copy(matrix_of(values, matrix.rows, matrix.columns), matrix);
}

prudent_status matrix_read(const Arrays *arrays, const char *name, Matrix matrix,
                           prudent_error *error) {
    const double *values = NULL;
    TRY(arrays_doubles(arrays, name, SHAPE(matrix.rows, matrix.columns), &values, error));
    matrix_copy(matrix, matrix_of(values, matrix.rows, matrix.columns));
    return PRUDENT_OK;
}

void matrix_symmetrise(Matrix matrix) {
    for (size_t i = 0; i < matrix.rows; i++)
        for (size_t j = 0; j < i; j++)
            AT(matrix, i, j) = AT(matrix, j, i) = (AT(matrix, i, j) + AT(matrix, j, i)) / 2;
}

// One step of substitution: takes from `rows` rows of b, starting at `row`, what its rows in
// [from, row) contribute under U'.
static void eliminate(Matrix factor, Matrix b, size_t from, size_t row, size_t rows) {
    if (from < row)
        matrix_add_cross(matrix_rows(b, row, rows), -1,
                         matrix_block(factor, from, row, row - from, rows),
                         matrix_rows(b, from, row - from));
}

bool matrix_factorise(Matrix matrix) {
    size_t size = matrix.rows;
    for (size_t band = 0; band < size; band += BAND) {
        size_t end = MIN(band + BAND, size);
        Matrix rest = matrix_columns(matrix, band, size - band);
        eliminate(matrix, rest, 0, band, end - band);
        for (size_t i = band; i < end; i++) {
            eliminate(matrix, rest, band, i, 1);
            double pivot = AT(matrix, i, i);
            if (!(pivot > 0 && isfinite(pivot)))
                return false;
            vector_scale(matrix_row(rest, i), 1 / sqrt(pivot), rest.columns);
            memset(matrix_row(matrix, i), 0, i * sizeof(double));
        }
    }
    return true;
}

double factor_log_determinant(Matrix factor) {
    double sum = 0;
    for (size_t i = 0; i < factor.rows; i++)
        sum += 2 * log(AT(factor, i, i));
    return sum;
}

static void substitute_band(Matrix factor, Matrix b, size_t from, size_t band) {
    size_t end = MIN(band + BAND, factor.rows);
    eliminate(factor, b, from, band, end - band);
    for (size_t i = band; i < end; i++) {
        eliminate(factor, b, band, i, 1);
        vector_scale(matrix_row(b, i), 1 / AT(factor, i, i), b.columns);
    }
}

void factor_solve_transposed(Matrix factor, Matrix b) {
    for (size_t band = 0; band < factor.rows; band += BAND)
        substitute_band(factor, b, 0, band);
}

// As eliminate, for U itself and the rows of b in [row + rows, end).
static void eliminate_upward(Matrix factor, Matrix b, size_t row, size_t rows, size_t end) {
    size_t from = row + rows;
    if (from < end)
        matrix_add_product(matrix_rows(b, row, rows), -1,
                           matrix_block(factor, row, from, rows, end - from),
                           matrix_rows(b, from, end - from));
}

void factor_solve(Matrix factor, Matrix b) {
    for (size_t end = factor.rows; end > 0; end -= MIN(end, BAND)) {
        size_t band = end - MIN(end, BAND);
        eliminate_upward(factor, b, band, end - band, factor.rows);
        for (size_t i = end; i-- > band;) {
            eliminate_upward(factor, b, i, 1, end);
            vector_scale(matrix_row(b, i), 1 / AT(factor, i, i), b.columns);
        }
    }
}

void factor_sandwich(Matrix factor, Matrix middle, Matrix result) {
    factor_solve(factor, middle);
    matrix_transpose(result, middle);
    factor_solve(factor, result);
    matrix_symmetrise(result);
}

// L = U'^-1 is lower triangular, and the inverse is L'L. Slabs of columns skip L's zeros.
void factor_invert(Matrix factor, Matrix inverse, Matrix scratch) {
    enum { SLAB = 4 * BAND };
    size_t size = factor.rows;
    matrix_set_identity(scratch);
    matrix_clear(inverse);
    for (size_t first = 0; first < size; first += SLAB) {
        size_t width = MIN(SLAB, size - first), below = size - first;
        for (size_t band = first; band < size; band += BAND)
            substitute_band(factor, matrix_columns(scratch, first, width), first, band);
        matrix_add_cross(matrix_block(inverse, 0, first, first + width, width), 1,
                         matrix_block(scratch, first, 0, below, first + width),
                         matrix_block(scratch, first, first, below, width));
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < i; j++)
            AT(inverse, i, j) = AT(inverse, j, i);
}

double vector_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    matrix_dots(matrix_of(&sum, 1, 1), matrix_of(a, 1, count), matrix_of(b, 1, count));
    return sum;
}

VECTORISED void vector_add(double *sum, double scale, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += scale * values[i];
}

VECTORISED void vector_multiply(double *result, const double *a, const double *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        result[i] = a[i] * b[i];
}

VECTORISED void vector_scale(double *values, double scale, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
}

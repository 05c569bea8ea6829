// Dense algebra in double precision, over the kernels. It keeps no state, starts no threads and
// allocates nothing, so results never depend on the number of threads.
#pragma once

#include "core/arrays.h"
#include "kernels/kernels.h"

#define AT(matrix, row, column) ((matrix).at[(row) * (matrix).stride + (column)])

// Zeroed, with rows that are aligned and padded to a multiple of STRIP.
Matrix matrix_allocate(Arena *arena, size_t rows, size_t columns);

// A view of a row-major array. One of constant numbers must only be read.
static inline Matrix matrix_of(const double *values, size_t rows, size_t columns) {
    return (Matrix){(double *)values, rows, columns, columns};
}

static inline double *matrix_row(Matrix matrix, size_t row) {
    return matrix.at + row * matrix.stride;
}

static inline Matrix matrix_block(Matrix matrix, size_t row, size_t column, size_t rows,
                                  size_t columns) {
    return (Matrix){&AT(matrix, row, column), rows, columns, matrix.stride};
}

static inline Matrix matrix_rows(Matrix matrix, size_t row, size_t rows) {
    return matrix_block(matrix, row, 0, rows, matrix.columns);
}

static inline Matrix matrix_columns(Matrix matrix, size_t column, size_t columns) {
    return matrix_block(matrix, 0, column, matrix.rows, columns);
}

// result = scale a b
static inline void matrix_multiply(Matrix result, double scale, Matrix a, Matrix b) {
    kernels()->multiply(&(Product){result, a, b, .scale = scale});
}

// result += scale a b
static inline void matrix_add_product(Matrix result, double scale, Matrix a, Matrix b) {
    kernels()->multiply(&(Product){result, a, b, scale, .accumulate = true});
}

// result = a' b
static inline void matrix_cross(Matrix result, Matrix a, Matrix b) {
    kernels()->multiply(&(Product){result, a, b, .scale = 1, .transpose_left = true});
}

// result += scale a' b
static inline void matrix_add_cross(Matrix result, double scale, Matrix a, Matrix b) {
    kernels()->multiply(&(Product){result, a, b, scale, true, .transpose_left = true});
}

// result = a b'
static inline void matrix_dots(Matrix result, Matrix a, Matrix b) {
    kernels()->dot_rows(&(Product){result, a, b, .scale = 1});
}

// result += scale a b'
static inline void matrix_add_dots(Matrix result, double scale, Matrix a, Matrix b) {
    kernels()->dot_rows(&(Product){result, a, b, scale, .accumulate = true});
}

void matrix_clear(Matrix matrix);
void matrix_set_identity(Matrix matrix);
void matrix_copy(Matrix to, Matrix from);
void matrix_transpose(Matrix to, Matrix from);

// Stores a copy. On failure the arrays' arena remembers.
void matrix_write(Matrix matrix, const char *name, Arrays *arrays);

// Fills in a matrix from the stored one of its shape.
prudent_status matrix_read(const Arrays *arrays, const char *name, Matrix matrix,
                           prudent_error *error);

// Replaces a square matrix by the mean of it and its transpose.
void matrix_symmetrise(Matrix matrix);

// Replaces a symmetric A by the upper triangular U with U'U = A. False unless A is positive
// definite. Only the upper triangle is read.
bool matrix_factorise(Matrix matrix);

// Of U'U.
double factor_log_determinant(Matrix factor);

// b = U'^-1 b
void factor_solve_transposed(Matrix factor, Matrix b);

// b = U^-1 b
void factor_solve(Matrix factor, Matrix b);

// result = U^-1 middle U'^-1, for a symmetric `middle`, which it spoils.
void factor_sandwich(Matrix factor, Matrix middle, Matrix result);

// inverse = (U'U)^-1, with scratch of the same size.
void factor_invert(Matrix factor, Matrix inverse, Matrix scratch);

double vector_dot(const double *a, const double *b, size_t count);

// sum += scale values
void vector_add(double *sum, double scale, const double *values, size_t count);

// Elementwise. The result may be either factor.
void vector_multiply(double *result, const double *a, const double *b, size_t count);

void vector_scale(double *values, double scale, size_t count);

// What the double-precision kernels work on: dense matrices and sums of Gaussian bumps.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Counts of bumps are padded to a multiple of the widest vector of doubles.
enum { STRIP = 8 };

enum { PAIR_SCRATCH = 5 * STRIP + 2 };

// A view of numbers that someone else owns. Rows lie `stride` apart.
typedef struct {
    double *at;
    size_t rows, columns, stride;
} Matrix;

// result = scale left right, added to what is there if `accumulate`. The result must not overlap
// either factor.
typedef struct {
    Matrix result, left, right;
    double scale;
    bool accumulate, transpose_left;
} Product;

// The terms G[i][j] = w[i][j] 2^(u[i] + v[j] + offsets[:, i] . slopes[:, j]) over all pairs of
// bumps, which are summed without ever being stored. Every row below is `stride` long, and
// what a result holds past `count` is not defined.
typedef struct {
    size_t dimensions, count, stride;
    const double *row_exponents, *column_exponents; // u and v, of which 2^u and 2^v are finite
    const double *offsets, *slopes;                 // [dimensions]
    const double *furthest; // for each dimension, at least the size of any offset

    // w[i][j] is either the product of these two, which are 0 past `count`...
    const double *row_weights, *column_weights;
    // ...or this, if it is not NULL, which has count rows, and is 0 where i > j.
    const double *triangle;

    double *row_sums, *column_sums; // of G over j, and over i
    double *bare_sums;              // the second, leaving out column_weights
    double *moments;                // [dimensions]: sum over i of G offsets[:, i]
    double *scratch;                // [PAIR_SCRATCH]
} PairSums;

// Where a triangle keeps w[i][j]: strips of columns lie one after another, to be read in order.
static inline size_t triangle_entry(size_t count, size_t i, size_t j) {
    return (j / STRIP * count + i) * STRIP + j % STRIP;
}

// The plain versions, for the table in reference.c.
void reference_multiply(const Product *product);
void reference_dot_rows(const Product *product);
void reference_bumps(Matrix heights, Matrix centres, Matrix points, const double *precision);
void reference_pair_sums(const PairSums *pairs);

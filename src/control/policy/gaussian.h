// Normal distributions of several variables, and derivatives with respect to them.
#pragma once

#include "kernels/matrix.h"

#include <math.h>

// The covariance may be singular, so it is never inverted. As a derivative, it is the symmetric G
// for which a small symmetric change dS gives sum_ij G[i][j] dS[i][j].
typedef struct {
    double *mean;
    Matrix covariance;
} Gaussian;

static inline size_t gaussian_size(Gaussian gaussian) {
    return gaussian.covariance.rows;
}

// The doubles that one of `size` variables takes.
static inline size_t gaussian_doubles(size_t size) {
    return size + size * size;
}

// A view of that many doubles.
static inline Gaussian gaussian_at(double *memory, size_t size) {
    return (Gaussian){memory, matrix_of(memory + size, size, size)};
}

// A view of some adjacent variables.
static inline Gaussian gaussian_part(Gaussian whole, size_t first, size_t size) {
    return (Gaussian){whole.mean + first, matrix_block(whole.covariance, first, first, size, size)};
}

Gaussian gaussian_allocate(Arena *arena, size_t size);
void gaussian_clear(Gaussian gaussian);
void gaussian_copy(Gaussian to, Gaussian from);

// part = the variables of `whole` at these places
void gaussian_gather(Gaussian part, Gaussian whole, const size_t *places);

// The reverse, for derivatives: whole += scale part.
void gaussian_scatter(Gaussian whole, double scale, Gaussian part, const size_t *places);

// The standard normal's density, its distribution function and the inverse of that.
static inline double normal_density(double z) {
    return exp(-z * z / 2) * (M_2_SQRTPI * M_SQRT1_2 / 2);
}

static inline double normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

double normal_quantile(double probability);

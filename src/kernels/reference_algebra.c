// A plain version of each double-precision kernel.
#include "kernels/algebra.h"

#include <math.h>
#include <string.h>

static void plain_product(const Product *product, bool transpose_right) {
    Matrix result = product->result, left = product->left, right = product->right;
    size_t depth = transpose_right ? right.columns : right.rows;
    for (size_t i = 0; i < result.rows; i++)
        for (size_t j = 0; j < result.columns; j++) {
            double sum = 0, *entry = result.at + i * result.stride + j;
            for (size_t k = 0; k < depth; k++)
                sum +=
                    left.at[product->transpose_left ? k * left.stride + i : i * left.stride + k] *
                    right.at[transpose_right ? j * right.stride + k : k * right.stride + j];
            *entry = product->scale * sum + (product->accumulate ? *entry : 0);
        }
}

void reference_multiply(const Product *product) {
    plain_product(product, false);
}

void reference_dot_rows(const Product *product) {
    plain_product(product, true);
}

void reference_bumps(Matrix heights, Matrix centres, Matrix points, const double *precision) {
    for (size_t i = 0; i < centres.columns; i++)
        for (size_t j = 0; j < points.columns; j++) {
            double distance = 0;
            for (size_t d = 0; d < points.rows; d++) {
                double offset =
                    points.at[d * points.stride + j] - centres.at[d * centres.stride + i];
                distance += precision[d] * offset * offset;
            }
            heights.at[i * heights.stride + j] = exp(-distance / 2);
        }
}

static void add_pair(const PairSums *pairs, size_t i, size_t j) {
    size_t stride = pairs->stride;
    double exponent = pairs->row_exponents[i] + pairs->column_exponents[j];
    for (size_t d = 0; d < pairs->dimensions; d++)
        exponent += pairs->offsets[d * stride + i] * pairs->slopes[d * stride + j];
    double weight = pairs->triangle ? pairs->triangle[triangle_entry(pairs->count, i, j)]
                                    : pairs->row_weights[i];
    double bare = weight * exp2(exponent),
           term = pairs->triangle ? bare : bare * pairs->column_weights[j];
    pairs->row_sums[i] += term;
    pairs->column_sums[j] += term;
    pairs->bare_sums[j] += bare;
    for (size_t d = 0; d < pairs->dimensions; d++)
        pairs->moments[d * stride + j] += term * pairs->offsets[d * stride + i];
}

void reference_pair_sums(const PairSums *pairs) {
    size_t bytes = pairs->stride * sizeof(double);
    memset(pairs->row_sums, 0, bytes);
    memset(pairs->column_sums, 0, bytes);
    memset(pairs->bare_sums, 0, bytes);
    memset(pairs->moments, 0, pairs->dimensions * bytes);
    for (size_t i = 0; i < pairs->count; i++)
        for (size_t j = pairs->triangle ? i : 0; j < pairs->count; j++)
            add_pair(pairs, i, j);
}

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
    double exponent = pairs->exponents[i] + pairs->exponents[stride + j];
    for (size_t d = 0; d < pairs->dimensions; d++)
        exponent += pairs->offsets[d * stride + i] * pairs->exponents[(2 + d) * stride + j];
    double weight = pairs->triangle ? pairs->triangle[triangle_entry(pairs->count, i, j)]
                                    : pairs->row_weights[i];
    double term = weight * exp2(exponent);
    pairs->row_sums[i] += pairs->triangle ? term : term * pairs->column_weights[j];
    pairs->column_sums[j] += term;
    for (size_t d = 0; d < pairs->dimensions; d++)
        pairs->column_sums[(1 + d) * stride + j] += term * pairs->offsets[d * stride + i];
}

void reference_pair_sums(const PairSums *pairs) {
    memset(pairs->row_sums, 0, pairs->stride * sizeof(double));
    memset(pairs->column_sums, 0, (1 + pairs->dimensions) * pairs->stride * sizeof(double));
    for (size_t i = 0; i < pairs->count; i++)
        for (size_t j = pairs->triangle ? i : 0; j < pairs->count; j++)
            add_pair(pairs, i, j);
}

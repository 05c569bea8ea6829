// Gaussian bumps, and the sums over pairs of them that dominate moment matching.
#include "core/numeric.h"
#include "kernels/simd/doubles.h"
#include "kernels/simd/simd.h"

#include <string.h>

// Centres that share each load of the points, and whose exponentials overlap.
enum { CENTRES_AT_ONCE = 8 };

ALWAYS_INLINE void bump_rows(Matrix heights, Matrix centres, Matrix points, const double *precision,
                             size_t first, size_t rows) {
    for (size_t j = 0; j < points.columns; j += DOUBLES) {
        vmask lanes = vd_first(points.columns - j);
        vdouble distances[CENTRES_AT_ONCE] = {0};
        for (size_t d = 0; d < points.rows; d++) {
            vdouble point = vd_load_part(points.at + d * points.stride + j, lanes);
#pragma GCC unroll 8
            for (size_t i = 0; i < rows; i++) {
                vdouble offset = point - centres.at[d * centres.stride + first + i];
                distances[i] = vd_fma(offset * precision[d], offset, distances[i]);
            }
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < rows; i++) {
            vdouble distance = vd_min(vd_all(1e4), distances[i]); // it may have overflowed
            vd_store_part(heights.at + (first + i) * heights.stride + j, lanes,
                          vd_exp2(distance * (-M_LOG2E / 2)));
        }
    }
}

void KERNEL(bumps)(Matrix heights, Matrix centres, Matrix points, const double *precision) {
    size_t i = 0;
    for (; i + CENTRES_AT_ONCE <= centres.columns; i += CENTRES_AT_ONCE)
        bump_rows(heights, centres, points, precision, i, CENTRES_AT_ONCE);
    for (; i < centres.columns; i++)
        bump_rows(heights, centres, points, precision, i, 1);
}

// The first dimensions of a vector of columns stay in registers; any others stay in memory.
enum { HELD = 8 };

// Rows are taken several at a time, because one exponential is a long chain of dependent steps.
enum { ROWS_AT_ONCE = 4 };

typedef struct {
    size_t first;
    vdouble exponent, weight, total, slopes[HELD], sums[HELD];
} Columns;

ALWAYS_INLINE void add_rows(const PairSums *pairs, Columns *columns, size_t first, size_t rows,
                            size_t held, bool triangular) {
    size_t stride = pairs->stride, j = columns->first;
    size_t dimensions = held < HELD ? held : pairs->dimensions;
    const double *offsets = pairs->offsets + first;
    vdouble terms[ROWS_AT_ONCE];
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
        terms[i] = columns->exponent + pairs->exponents[first + i];
#pragma GCC unroll 8
        for (size_t d = 0; d < held; d++)
            terms[i] = vd_fma(vd_all(offsets[d * stride + i]), columns->slopes[d], terms[i]);
        for (size_t d = held; d < dimensions; d++)
            terms[i] = vd_fma(vd_all(offsets[d * stride + i]),
                              vd_load(pairs->exponents + (2 + d) * stride + j), terms[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
        size_t entry = triangle_entry(pairs->count, first + i, j);
        terms[i] = vd_exp2(terms[i]) * (triangular ? vd_load(pairs->triangle + entry)
                                                   : vd_all(pairs->row_weights[first + i]));
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
        double *row = pairs->scratch + (first + i) * DOUBLES;
        if (triangular)
            vd_store(row, terms[i] + vd_load(row));
        else
            vd_store(row, vd_fma(terms[i], columns->weight, vd_load(row)));
        columns->total += terms[i];
#pragma GCC unroll 8
        for (size_t d = 0; d < held; d++)
            columns->sums[d] = vd_fma(terms[i], vd_all(offsets[d * stride + i]), columns->sums[d]);
        for (size_t d = held; d < dimensions; d++) {
            double *sum = pairs->column_sums + (1 + d) * stride + j;
            vd_store(sum, vd_fma(terms[i], vd_all(offsets[d * stride + i]), vd_load(sum)));
        }
    }
}

ALWAYS_INLINE void sum_columns(const PairSums *pairs, size_t j, size_t held, bool triangular) {
    size_t stride = pairs->stride,
           rows = triangular ? MIN(j + DOUBLES, pairs->count) : pairs->count;
    Columns columns = {.first = j, .exponent = vd_load(pairs->exponents + stride + j)};
    if (!triangular)
        columns.weight = vd_load(pairs->column_weights + j);
#pragma GCC unroll 8
    for (size_t d = 0; d < held; d++)
        columns.slopes[d] = vd_load(pairs->exponents + (2 + d) * stride + j);
    size_t i = 0;
    for (; i + ROWS_AT_ONCE <= rows; i += ROWS_AT_ONCE)
        add_rows(pairs, &columns, i, ROWS_AT_ONCE, held, triangular);
    for (; i < rows; i++)
        add_rows(pairs, &columns, i, 1, held, triangular);
    vd_store(pairs->column_sums + j, columns.total);
#pragma GCC unroll 8
    for (size_t d = 0; d < held; d++)
        vd_store(pairs->column_sums + (1 + d) * stride + j, columns.sums[d]);
}

ALWAYS_INLINE void sum_all_columns(const PairSums *pairs, size_t held) {
    for (size_t j = 0; j < pairs->count; j += DOUBLES)
        if (pairs->triangle)
            sum_columns(pairs, j, held, true);
        else
            sum_columns(pairs, j, held, false);
}

void KERNEL(pair_sums)(const PairSums *given) {
    const PairSums pairs = *given; // a copy, which the compiler knows that no store changes
    memset(pairs.scratch, 0, pairs.stride * DOUBLES * sizeof(double));
    memset(pairs.column_sums, 0, (1 + pairs.dimensions) * pairs.stride * sizeof(double));
    switch (pairs.dimensions) {
    case 1: sum_all_columns(&pairs, 1); break;
    case 2: sum_all_columns(&pairs, 2); break;
    case 3: sum_all_columns(&pairs, 3); break;
    case 4: sum_all_columns(&pairs, 4); break;
    case 5: sum_all_columns(&pairs, 5); break;
    case 6: sum_all_columns(&pairs, 6); break;
    case 7: sum_all_columns(&pairs, 7); break;
    default: sum_all_columns(&pairs, HELD); break;
    }
    for (size_t i = 0; i < pairs.stride; i++)
        pairs.row_sums[i] = vd_sum(vd_load(pairs.scratch + i * DOUBLES));
}

// The sums over pairs of bumps that dominate moment matching. The terms of a few columns are worked
// out into the first cache, and then summed, so that each loop has registers enough.
#include "core/numeric.h"
#include "kernels/simd/simd.h"

#include <string.h>

// One exponential is a long chain of dependent steps, so VECTORS x ROWS of them are interleaved.
enum { VECTORS = REGISTERS > 16 ? 3 : 2, ROWS = 12 / VECTORS };

// Dimensions whose column sums are gathered in one pass.
enum { SUMMED = REGISTERS / 4 };

typedef struct {
    PairSums pairs;
    size_t column;    // the first
    double *row_sums; // [count][DOUBLES]
    double *terms;    // [count][VECTORS][DOUBLES]
} Band;

ALWAYS_INLINE void find_terms(Band band, size_t first, size_t rows, size_t vectors,
                              bool triangular) {
    const PairSums *pairs = &band.pairs;
    size_t stride = pairs->stride, j = band.column;
    const double *offsets = pairs->offsets + first, *slopes = pairs->slopes + j;
    vdouble terms[ROWS][VECTORS];
    UNROLLED(size_t i = 0; i < rows; i++) {
        UNROLLED(size_t v = 0; v < vectors; v++) {
            terms[i][v] = vd_load(pairs->column_exponents + j + v * DOUBLES) +
                          pairs->row_exponents[first + i];
        }
    }
    for (size_t d = 0; d < pairs->dimensions; d++, offsets += stride, slopes += stride) {
        UNROLLED(size_t i = 0; i < rows; i++) {
            UNROLLED(size_t v = 0; v < vectors; v++) {
                terms[i][v] =
                    vd_fma(vd_all(offsets[i]), vd_load(slopes + v * DOUBLES), terms[i][v]);
            }
        }
    }
    UNROLLED(size_t i = 0; i < rows; i++) {
        UNROLLED(size_t v = 0; v < vectors; v++) {
            terms[i][v] = vd_exp2(terms[i][v]);
        }
    }
    UNROLLED(size_t i = 0; i < rows; i++) {
        size_t row = first + i;
        vdouble sum = vd_load(band.row_sums + row * DOUBLES);
        UNROLLED(size_t v = 0; v < vectors; v++) {
            size_t column = j + v * DOUBLES;
            vdouble term = terms[i][v];
            if (triangular) {
                term *= vd_load(pairs->triangle + triangle_entry(pairs->count, row, column));
                sum += term;
            } else {
                term *= pairs->row_weights[row];
                sum = vd_fma(term, vd_load(pairs->column_weights + column), sum);
            }
            vd_store(band.terms + (row * VECTORS + v) * DOUBLES, term);
        }
        vd_store(band.row_sums + row * DOUBLES, sum);
    }
}

ALWAYS_INLINE void sum_terms(Band band, size_t rows, size_t vectors, size_t first,
                             size_t dimensions) {
    size_t stride = band.pairs.stride;
    const double *offsets = band.pairs.offsets + first * stride;
    vdouble totals[VECTORS] = {0}, sums[SUMMED][VECTORS] = {0};
    for (size_t i = 0; i < rows; i++)
        UNROLLED(size_t v = 0; v < vectors; v++) {
            vdouble term = vd_load(band.terms + (i * VECTORS + v) * DOUBLES);
            totals[v] += term;
            UNROLLED(size_t d = 0; d < dimensions; d++) {
                sums[d][v] = vd_fma(term, vd_all(offsets[d * stride + i]), sums[d][v]);
            }
        }
    UNROLLED(size_t v = 0; v < vectors; v++) {
        size_t j = band.column + v * DOUBLES;
        vdouble weight = band.pairs.triangle ? vd_all(1) : vd_load(band.pairs.column_weights + j);
        vd_store(band.pairs.bare_sums + j, totals[v]);
        vd_store(band.pairs.column_sums + j, totals[v] * weight);
        UNROLLED(size_t d = 0; d < dimensions; d++) {
            vd_store(band.pairs.moments + (first + d) * stride + j, sums[d][v] * weight);
        }
    }
}

ALWAYS_INLINE void sum_band(Band band, size_t vectors) {
    const PairSums *pairs = &band.pairs;
    size_t rows = pairs->count, i = 0;
    if (pairs->triangle) {
        rows = MIN(rows, band.column + vectors * DOUBLES);
        for (; i + ROWS <= rows; i += ROWS)
            find_terms(band, i, ROWS, vectors, true);
    } else {
        for (; i + ROWS <= rows; i += ROWS)
            find_terms(band, i, ROWS, vectors, false);
    }
    for (; i < rows; i++)
        find_terms(band, i, 1, vectors, pairs->triangle != NULL);

    for (size_t first = 0, count = 0; first < pairs->dimensions; first += count) {
        size_t left = pairs->dimensions - first;
        count = left <= SUMMED ? left : MIN(SUMMED, left / 2);
        UNROLLED(size_t constant = 1; constant <= SUMMED; constant++) {
            if (count == constant)
                sum_terms(band, rows, vectors, first, constant);
        }
    }
}

void KERNEL(pair_sums)(const PairSums *pairs) {
    Band band = {*pairs, 0, pairs->scratch, pairs->scratch + pairs->stride * DOUBLES};
    size_t vectors = round_up(pairs->count, DOUBLES) / DOUBLES;
    memset(band.row_sums, 0, pairs->stride * DOUBLES * sizeof(double));

    // What does not fill a band goes first, where a triangle is shortest.
    for (; band.column < vectors % VECTORS * DOUBLES; band.column += DOUBLES)
        sum_band(band, 1);
    for (; band.column < pairs->count; band.column += (size_t)VECTORS * DOUBLES)
        sum_band(band, VECTORS);
    for (size_t first = 0; first < pairs->stride; first += DOUBLES) {
        vdouble rows[DOUBLES];
        UNROLLED(size_t i = 0; i < DOUBLES; i++) {
            rows[i] = vd_load(band.row_sums + (first + i) * DOUBLES);
        }
        vd_store(pairs->row_sums + first, vd_sums(rows, DOUBLES));
    }
}

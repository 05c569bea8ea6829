// The sums over pairs of bumps that dominate moment matching. The terms of a few columns are worked
// out into the first cache, and then summed, so that each loop has registers enough.
#include "core/numeric.h"
#include "kernels/simd/simd.h"

#include <string.h>

// One exponential is a long chain of dependent steps, so VECTORS x ROWS of them are interleaved.
enum { VECTORS = REGISTERS > 16 ? 3 : 2, ROWS = 12 / VECTORS };

// A series needs two registers for each.
enum { NEAR_ROWS = REGISTERS > 16 ? 4 : 3 };

// Dimensions whose column sums are gathered in one pass.
enum { SUMMED = REGISTERS / 4 };

// A state is usually known to well within a lengthscale. Then the product x of offsets and slopes
// is small, and a term is 2^u 2^v times a few terms of the series of 2^x, which is as exact and
// faster. These are (ln 2)^k / k!, and the largest x for which those after the kth come to under
// 1e-16.
static const double SERIES[STRIP] = {1.0,
                                     0.6931471805599453,
                                     0.2402265069591007,
                                     0.05550410866482158,
                                     0.009618129107628477,
                                     0.0013333558146428443,
                                     0.0001540353039338161,
                                     1.525273380405984e-05};
static const double REACH[STRIP] = {0, 2e-8, 1.2e-5, 3.1e-4, 2.3e-3, 9.3e-3, 0.025, 0.054};

typedef struct {
    PairSums pairs;
    size_t column;    // the first
    size_t degree;    // of the series, or 0 if none will do
    double *row_sums; // [count][DOUBLES]
    double *terms;    // [count][VECTORS][DOUBLES]
    double *series;   // [count][STRIP]: SERIES times 2^u and any row weight

    // What the terms leave out: 2^v or 1, and that times any column weight.
    double *scales, *weights;
} Band;

typedef struct {
    vdouble at[ROWS][VECTORS];
} Terms;

#define EACH_TERM UNROLLED(size_t i = 0; i < rows; i++) UNROLLED(size_t v = 0; v < vectors; v++)

// terms += offsets . slopes
ALWAYS_INLINE void add_products(Band band, size_t first, size_t rows, size_t vectors,
                                Terms *terms) {
    size_t stride = band.pairs.stride;
    const double *offsets = band.pairs.offsets + first, *slopes = band.pairs.slopes + band.column;
    for (size_t d = 0; d < band.pairs.dimensions; d++, offsets += stride, slopes += stride)
        EACH_TERM {
            terms->at[i][v] =
                vd_fma(vd_all(offsets[i]), vd_load(slopes + v * DOUBLES), terms->at[i][v]);
        }
}

ALWAYS_INLINE void by_series(Band band, size_t first, size_t rows, size_t vectors, Terms *terms) {
    const double *series = band.series + first * STRIP;
    Terms x = {0};
    add_products(band, first, rows, vectors, &x);
    EACH_TERM {
        terms->at[i][v] = vd_all(series[i * STRIP + band.degree]);
    }
    for (size_t k = band.degree; k-- > 0;)
        EACH_TERM {
            terms->at[i][v] = vd_fma(terms->at[i][v], x.at[i][v], vd_all(series[i * STRIP + k]));
        }
}

ALWAYS_INLINE void by_powers(Band band, size_t first, size_t rows, size_t vectors, bool triangular,
                             Terms *terms) {
    const PairSums *pairs = &band.pairs;
    EACH_TERM {
        terms->at[i][v] = vd_load(pairs->column_exponents + band.column + v * DOUBLES) +
                          pairs->row_exponents[first + i];
    }
    add_products(band, first, rows, vectors, terms);
    EACH_TERM {
        terms->at[i][v] = vd_exp2(terms->at[i][v]);
        if (!triangular)
            terms->at[i][v] *= pairs->row_weights[first + i];
    }
}

ALWAYS_INLINE void find_terms(Band band, size_t first, size_t rows, size_t vectors, bool triangular,
                              bool near) {
    Terms terms;
    if (near)
        by_series(band, first, rows, vectors, &terms);
    else
        by_powers(band, first, rows, vectors, triangular, &terms);
    UNROLLED(size_t i = 0; i < rows; i++) {
        size_t row = first + i;
        vdouble sum = vd_load(band.row_sums + row * DOUBLES);
        UNROLLED(size_t v = 0; v < vectors; v++) {
            size_t column = band.column + v * DOUBLES;
            vdouble term = terms.at[i][v];
            if (triangular)
                term *=
                    vd_load(band.pairs.triangle + triangle_entry(band.pairs.count, row, column));
            if (triangular && !near)
                sum += term;
            else
                sum = vd_fma(term, vd_load(band.weights + column), sum);
            vd_store(band.terms + (row * VECTORS + v) * DOUBLES, term);
        }
        vd_store(band.row_sums + row * DOUBLES, sum);
    }
}

ALWAYS_INLINE void find_rows(Band band, size_t rows, size_t vectors, bool triangular) {
    size_t i = 0;
    if (band.degree)
        for (; i + NEAR_ROWS <= rows; i += NEAR_ROWS)
            find_terms(band, i, NEAR_ROWS, vectors, triangular, true);
    else
        for (; i + ROWS <= rows; i += ROWS)
            find_terms(band, i, ROWS, vectors, triangular, false);
    for (; i < rows; i++)
        find_terms(band, i, 1, vectors, triangular, band.degree > 0);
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
        vdouble weight = vd_load(band.weights + j);
        vd_store(band.pairs.bare_sums + j, totals[v] * vd_load(band.scales + j));
        vd_store(band.pairs.column_sums + j, totals[v] * weight);
        UNROLLED(size_t d = 0; d < dimensions; d++) {
            vd_store(band.pairs.moments + (first + d) * stride + j, sums[d][v] * weight);
        }
    }
}

ALWAYS_INLINE void sum_band(Band band, size_t vectors) {
    const PairSums *pairs = &band.pairs;
    size_t rows = pairs->count;
    if (pairs->triangle)
        find_rows(band, rows = MIN(rows, band.column + vectors * DOUBLES), vectors, true);
    else
        find_rows(band, rows, vectors, false);
    for (size_t first = 0, count = 0; first < pairs->dimensions; first += count) {
        size_t left = pairs->dimensions - first;
        count = left <= SUMMED ? left : MIN(SUMMED, left / 2);
        UNROLLED(size_t constant = 1; constant <= SUMMED; constant++) {
            if (count == constant)
                sum_terms(band, rows, vectors, first, constant);
        }
    }
}

static size_t choose_degree(const PairSums *pairs) {
    vdouble most = vd_all(0);
    for (size_t j = 0; j < pairs->stride; j += DOUBLES) {
        vdouble sum = vd_all(0);
        for (size_t d = 0; d < pairs->dimensions; d++)
            sum = vd_fma(vd_all(pairs->furthest[d]),
                         vd_abs(vd_load(pairs->slopes + d * pairs->stride + j)), sum);
        most = vd_max(most, sum);
    }
    double bound = 0;
    UNROLLED(size_t lane = 0; lane < DOUBLES; lane++) {
        bound = MAX(bound, most[lane]);
    }
    for (size_t degree = 1; degree < STRIP; degree++)
        if (bound <= REACH[degree])
            return degree;
    return 0;
}

ALWAYS_INLINE Band prepare(const PairSums *pairs) {
    size_t stride = pairs->stride;
    Band band = {*pairs, .degree = choose_degree(pairs), .row_sums = pairs->scratch};
    band.terms = band.row_sums + stride * DOUBLES;
    band.series = band.terms + stride * VECTORS * DOUBLES;
    band.scales = band.series + stride * STRIP;
    band.weights = band.scales + stride;
    for (size_t j = 0; j < stride; j += DOUBLES) {
        vdouble scale = vd_all(1);
        if (band.degree)
            scale = vd_exp2(vd_load(pairs->column_exponents + j));
        vd_store(band.scales + j, scale);
        if (!pairs->triangle)
            scale *= vd_load(pairs->column_weights + j);
        vd_store(band.weights + j, scale);
    }
    for (size_t first = 0; band.degree && first < stride; first += DOUBLES) {
        vdouble factors = vd_exp2(vd_load(pairs->row_exponents + first));
        if (!pairs->triangle)
            factors *= vd_load(pairs->row_weights + first);
        UNROLLED(size_t i = 0; i < DOUBLES; i++) {
            UNROLLED(size_t k = 0; k < STRIP; k += DOUBLES) {
                vd_store(band.series + (first + i) * STRIP + k, factors[i] * vd_load(SERIES + k));
            }
        }
    }
    return band;
}

void KERNEL(pair_sums)(const PairSums *pairs) {
    Band band = prepare(pairs);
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

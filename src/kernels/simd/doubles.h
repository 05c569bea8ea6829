// Vectors of doubles: parts of one, its sum, and powers of two.
#pragma once

#include "kernels/simd/vector.h"

#define vd_all INTRINSIC(set1_pd)
#define vd_min INTRINSIC(min_pd) // gives its second argument if either is NaN
#define vd_fma INTRINSIC(fmadd_pd)

// c[0] + c[1] x + ... + c[degree] x^degree
ALWAYS_INLINE vdouble vd_polynomial(vdouble x, const double *c, int degree) {
    vdouble sum = vd_all(c[degree]);
#pragma GCC unroll 16
    for (int k = degree - 1; k >= 0; k--)
        sum = vd_fma(sum, x, vd_all(c[k]));
    return sum;
}

#if defined(__AVX512F__)

typedef __mmask8 vmask;

// The first `count` lanes, or all of them.
ALWAYS_INLINE vmask vd_first(size_t count) {
    return count >= DOUBLES ? 0xff : (vmask)((1U << count) - 1);
}

// Other lanes are not touched in memory, and read as 0.
ALWAYS_INLINE vdouble vd_load_part(const double *values, vmask lanes) {
    return _mm512_maskz_loadu_pd(lanes, values);
}

ALWAYS_INLINE void vd_store_part(double *values, vmask lanes, vdouble x) {
    _mm512_mask_storeu_pd(values, lanes, x);
}

// The sums of neighbouring lanes: those of a, and then those of b.
ALWAYS_INLINE vdouble vd_add_neighbours(vdouble a, vdouble b) {
    return _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b) +
           _mm512_permutex2var_pd(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b);
}

// 2^x = 2^floor(x) 2^(k mod 16 / 16) 2^r, with k = floor(16 x) and r = x - k / 16. Within 2 ulp.
ALWAYS_INLINE vdouble vd_exp2(vdouble x) {
    enum { DOWNWARD = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC, FRACTION_BITS = 4 };
    static const double SERIES[] = {1.0,
                                    0.6931471805599448,
                                    0.24022650695962044,
                                    0.0555041085678426,
                                    0.009618135722740813,
                                    0.0013331520045529266,
                                    0.00015692444190046448};
    static const double SIXTEENTHS[] = {
        1.0000000000000000, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916,
        1.1892071150027210, 1.2418578120734840, 1.2968395546510096, 1.3542555469368927,
        1.4142135623730951, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
        1.6817928305074290, 1.7562521603732995, 1.8340080864093424, 1.9152065613971474};
    __m512i k = _mm512_castpd_si512(_mm512_add_round_pd(x, vd_all(0x1.8p48), DOWNWARD));
    vdouble power = _mm512_permutex2var_pd(vd_load(SIXTEENTHS), k, vd_load(SIXTEENTHS + DOUBLES));
    vdouble r = _mm512_reduce_pd(x, FRACTION_BITS << 4 | DOWNWARD);
    return _mm512_scalef_pd(power * vd_polynomial(r, SERIES, 6), x);
}

#else

typedef __m256i vmask;

ALWAYS_INLINE vmask vd_first(size_t count) {
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)count), _mm256_setr_epi64x(0, 1, 2, 3));
}

ALWAYS_INLINE vdouble vd_load_part(const double *values, vmask lanes) {
    return _mm256_maskload_pd(values, lanes);
}

ALWAYS_INLINE void vd_store_part(double *values, vmask lanes, vdouble x) {
    _mm256_maskstore_pd(values, lanes, x);
}

ALWAYS_INLINE vdouble vd_add_neighbours(vdouble a, vdouble b) {
    return _mm256_permute4x64_pd(_mm256_hadd_pd(a, b), _MM_SHUFFLE(3, 1, 2, 0));
}

// 2^x = 2^k 2^r, with k whole and |r| <= 1 / 2. The exponent's bits give 0 at k = -1023, and
// infinity at 1024.
ALWAYS_INLINE vdouble vd_exp2(vdouble x) {
    static const double SERIES[] = {1.0,
                                    0.6931471805599453,
                                    0.24022650695910158,
                                    0.0555041086648217,
                                    0.009618129107587253,
                                    0.001333355814639035,
                                    0.00015403530463727982,
                                    1.5252733856295574e-05,
                                    1.3215432534254118e-06,
                                    1.0178051192117847e-07,
                                    7.074194562613105e-09,
                                    4.456675463639861e-10};
    const double shift = 0x1.8p52 + 1023;
    x = vd_min(vd_all(1024), _mm256_max_pd(vd_all(-1023), x));
    vdouble shifted = x + shift;
    vdouble power = _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(shifted), 52));
    return power * vd_polynomial(x - (shifted - shift), SERIES, 11);
}

#endif

// Lane i is the sum of the lanes of x[i], for `count` vectors, which it spoils.
ALWAYS_INLINE vdouble vd_sums(vdouble *x, size_t count) {
    UNROLLED(size_t gap = 1; gap < DOUBLES; gap *= 2) {
        UNROLLED(size_t i = 0; i < count; i += 2 * gap) {
            x[i] = vd_add_neighbours(x[i], i + gap < count ? x[i + gap] : x[i]);
        }
    }
    return x[0];
}

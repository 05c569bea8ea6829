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

ALWAYS_INLINE double vd_sum(vdouble x) {
    return _mm512_reduce_add_pd(x);
}

// 2^x = 2^floor(k / 16) 2^(k mod 16 / 16) 2^r, with k whole and |r| <= 1 / 32. Within 2 ulp.
ALWAYS_INLINE vdouble vd_exp2(vdouble x) {
    static const double SERIES[] = {1.0,
                                    0.6931471805599468,
                                    0.24022650695910103,
                                    0.05550410865209356,
                                    0.009618129106053053,
                                    0.0013333818815449907,
                                    0.00015403788510250262};
    static const double SIXTEENTHS[] = {
        1.0000000000000000, 1.0442737824274138, 1.0905077326652577, 1.1387886347566916,
        1.1892071150027210, 1.2418578120734840, 1.2968395546510096, 1.3542555469368927,
        1.4142135623730951, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
        1.6817928305074290, 1.7562521603732995, 1.8340080864093424, 1.9152065613971474};
    vdouble shifted = x + 0x1.8p48, rounded = shifted - 0x1.8p48; // k is now in the lowest bits
    vdouble power = _mm512_permutex2var_pd(vd_load(SIXTEENTHS), _mm512_castpd_si512(shifted),
                                           vd_load(SIXTEENTHS + DOUBLES));
    return _mm512_scalef_pd(power * vd_polynomial(x - rounded, SERIES, 6), rounded);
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

ALWAYS_INLINE double vd_sum(vdouble x) {
    __m128d halves = _mm256_castpd256_pd128(x) + _mm256_extractf128_pd(x, 1);
    return halves[0] + halves[1];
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

// AVX-512, with or without VNNI. vector.h says what each operation does.
#pragma once

#include "kernels/simd/sets/x86.h"

#if defined(__AVX512VNNI__)
#define KERNEL_SET "avx512vnni"
#define KERNEL(name) name##_avx512vnni
#else
#define KERNEL_SET "avx512"
#define KERNEL(name) name##_avx512
#endif
#define HAS_SCALING
#define INTRINSIC(name) _mm512_##name
#define VF_MATH(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#define VD_MATH(name, accuracy) Sleef_##name##d8_##accuracy##avx512f
typedef Sleef___m512_2 vfloat_pair;
typedef Sleef___m512d_2 vdouble_pair;
enum { REGISTERS = 32, ROUNDING_PAYS = true };

ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    return _mm512_rcp14_ps(x);
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    return _mm512_rsqrt14_ps(x);
}

ALWAYS_INLINE vfloat vf_scale(vfloat x, vfloat n) {
    return _mm512_scalef_ps(x, n);
}

ALWAYS_INLINE bool vf_any_nonzero(vfloat x) {
    return _mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_NEQ_UQ) != 0;
}

ALWAYS_INLINE void vf_zip(vfloat a, vfloat b, vfloat *low, vfloat *high) {
    __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    *low = _mm512_permutex2var_ps(a, order, b);
    *high = _mm512_permutex2var_ps(a, _mm512_add_epi32(order, _mm512_set1_epi32(8)), b);
}

ALWAYS_INLINE vint vi_load_halves(const int16_t *halves) {
    return (vint)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)halves));
}

ALWAYS_INLINE vint vi_add_products(vint sum, vint a, vint b) {
#if defined(__AVX512VNNI__)
    return (vint)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
#else
    return sum + (vint)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#endif
}

typedef __mmask8 vmask;

ALWAYS_INLINE vmask vd_first(size_t count) {
    return count >= DOUBLES ? 0xff : (vmask)((1U << count) - 1);
}

ALWAYS_INLINE vdouble vd_load_part(const double *values, vmask lanes) {
    return _mm512_maskz_loadu_pd(lanes, values);
}

ALWAYS_INLINE void vd_store_part(double *values, vmask lanes, vdouble x) {
    _mm512_mask_storeu_pd(values, lanes, x);
}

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

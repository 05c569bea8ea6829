// The few vector operations that kernels need, for the instruction set being compiled. The
// operators + - * / work on these types as they stand.
#pragma once

#include <immintrin.h>
#include <sleef.h>
#include <stdbool.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32") for

#if defined(__AVX512F__)

#if defined(__AVX512VNNI__)
#define KERNEL_SET "avx512vnni"
#define KERNEL(name) name##_avx512vnni
#else
#define KERNEL_SET "avx512"
#define KERNEL(name) name##_avx512
#endif
#define INTRINSIC(name) _mm512_##name
#define SLEEF_FLOAT(name, accuracy) Sleef_##name##f16_##accuracy##avx512f
#define SLEEF_DOUBLE(name, accuracy) Sleef_##name##d8_##accuracy##avx512f
typedef __m512 vfloat;
typedef __m512d vdouble;
typedef Sleef___m512_2 vfloat_pair;
typedef Sleef___m512d_2 vdouble_pair;
enum { FLOATS = 16, DOUBLES = 8, REGISTERS = 32, ROUNDING_PAYS = true };
typedef int32_t vint __attribute__((vector_size(64), may_alias, aligned(4)));

// About 14 bits of 1 / x and of 1 / sqrt(x).
ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    return _mm512_rcp14_ps(x);
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    return _mm512_rsqrt14_ps(x);
}

// x 2^n, for a whole n whose power is a normal number.
ALWAYS_INLINE vfloat vf_scale(vfloat x, vfloat n) {
    return _mm512_scalef_ps(x, n);
}

// 1 where x > 0, else 0.
ALWAYS_INLINE vfloat vf_step(vfloat x) {
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_GT_OQ),
                               _mm512_set1_ps(1));
}

ALWAYS_INLINE bool vf_any_nonzero(vfloat x) {
    return _mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_NEQ_UQ) != 0;
}

// Interleaves a and b: their first halves into `low`, and the rest into `high`.
ALWAYS_INLINE void vf_zip(vfloat a, vfloat b, vfloat *low, vfloat *high) {
    __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    *low = _mm512_permutex2var_ps(a, order, b);
    *high = _mm512_permutex2var_ps(a, _mm512_add_epi32(order, _mm512_set1_epi32(8)), b);
}

// 16-bit numbers into the low halves of the lanes, whose high halves are 0.
ALWAYS_INLINE vint vi_load_halves(const int16_t *halves) {
    return (vint)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)halves));
}

// sum + a.low b.low + a.high b.high, for the signed 16-bit halves of each lane.
ALWAYS_INLINE vint vi_add_products(vint sum, vint a, vint b) {
#if defined(__AVX512VNNI__)
    return (vint)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
#else
    return sum + (vint)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#endif
}

#else

#define KERNEL_SET "avx2"
#define KERNEL(name) name##_avx2
#define INTRINSIC(name) _mm256_##name
#define SLEEF_FLOAT(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#define SLEEF_DOUBLE(name, accuracy) Sleef_##name##d4_##accuracy##avx2
typedef __m256 vfloat;
typedef __m256d vdouble;
typedef Sleef___m256_2 vfloat_pair;
typedef Sleef___m256d_2 vdouble_pair;
enum { FLOATS = 8, DOUBLES = 4, REGISTERS = 16, ROUNDING_PAYS = true };
typedef int32_t vint __attribute__((vector_size(32), may_alias, aligned(4)));

ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    return _mm256_rcp_ps(x);
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    return _mm256_rsqrt_ps(x);
}

ALWAYS_INLINE vfloat vf_scale(vfloat x, vfloat n) {
    __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
    return x * _mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23));
}

ALWAYS_INLINE vfloat vf_step(vfloat x) {
    return _mm256_and_ps(_mm256_cmp_ps(x, _mm256_setzero_ps(), _CMP_GT_OQ), _mm256_set1_ps(1));
}

ALWAYS_INLINE bool vf_any_nonzero(vfloat x) {
    return _mm256_movemask_ps(_mm256_cmp_ps(x, _mm256_setzero_ps(), _CMP_NEQ_UQ)) != 0;
}

ALWAYS_INLINE void vf_zip(vfloat a, vfloat b, vfloat *low, vfloat *high) {
    vfloat even = _mm256_unpacklo_ps(a, b), odd = _mm256_unpackhi_ps(a, b);
    *low = _mm256_permute2f128_ps(even, odd, 0x20);
    *high = _mm256_permute2f128_ps(even, odd, 0x31);
}

ALWAYS_INLINE vint vi_load_halves(const int16_t *halves) {
    return (vint)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)halves));
}

ALWAYS_INLINE vint vi_add_products(vint sum, vint a, vint b) {
    return sum + (vint)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

#endif

#define vf_load INTRINSIC(loadu_ps)
#define vf_store INTRINSIC(storeu_ps)
#define vf_all INTRINSIC(set1_ps)
#define vf_fma INTRINSIC(fmadd_ps) // a * b + c
#define vf_min INTRINSIC(min_ps)   // these two give their second argument if either is NaN
#define vf_max INTRINSIC(max_ps)
#define vf_sqrt INTRINSIC(sqrt_ps)
#define vf_or INTRINSIC(or_ps)

#define vi_nearest(x) ((vint)INTRINSIC(cvtps_epi32)(x))

#define vd_load INTRINSIC(loadu_pd)
#define vd_store INTRINSIC(storeu_pd)

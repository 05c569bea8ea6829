// AVX2 with FMA. vector.h says what each operation does.
#pragma once

#include "kernels/simd/sets/x86.h"

#define KERNEL_SET "avx2"
#define KERNEL(name) name##_avx2
#define INTRINSIC(name) _mm256_##name
#define VF_MATH(name, accuracy) Sleef_##name##f8_##accuracy##avx2
#define VD_MATH(name, accuracy) Sleef_##name##d4_##accuracy##avx2
typedef Sleef___m256_2 vfloat_pair;
typedef Sleef___m256d_2 vdouble_pair;
enum { REGISTERS = 16, ROUNDING_PAYS = true };

ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    return _mm256_rcp_ps(x);
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    return _mm256_rsqrt_ps(x);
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

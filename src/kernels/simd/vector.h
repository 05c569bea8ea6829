// The few vector operations that kernels need, for the instruction set being compiled. C's
// operators work on these types as they stand. The header of each set in sets/ gives the rest:
//
//   vf_all, vd_all            one number in every lane
//   vf_fma, vd_fma            a b + c
//   vf_min, vd_max, ...       NaN if their second argument is
//   vf_sqrt, vi_nearest       the second rounds to whole numbers, with ties to even
//   vf_rough_reciprocal       at least 11 bits of 1 / x, and vf_rough_rsqrt of 1 / sqrt(x)
//   vf_any_nonzero            whether any lane is other than 0
//   vf_zip                    interleaves a and b: their first halves into `low`, the rest `high`
//   vi_load_halves            16-bit numbers into the low halves of lanes, whose high halves are 0
//   vi_add_products           sum + a.low b.low + a.high b.high, for the signed halves of each lane
//   vd_first                  a vmask of the first `count` lanes, at least one, or of all of them
//   vd_load_part, _store_part other lanes than those are not touched in memory, and read as 0
//   vd_add_neighbours         the sums of neighbouring lanes: those of a, and then those of b
//   VF_MATH, VD_MATH          an elementary function, by SLEEF's name for it and its accuracy
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32") for

#if defined(SET_AVX512)
#define VECTOR_BYTES 64
#elif defined(SET_AVX2)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { FLOATS = VECTOR_BYTES / sizeof(float), DOUBLES = VECTOR_BYTES / sizeof(double) };

#define VECTOR __attribute__((vector_size(VECTOR_BYTES), may_alias))
typedef float vfloat VECTOR;
typedef double vdouble VECTOR;
typedef int32_t vint VECTOR;
typedef uint32_t vword VECTOR;
typedef uint64_t vlong VECTOR;

// Any address of the right kind of number will do.
#define UNALIGNED __attribute__((aligned(4)))
typedef vfloat stored_floats UNALIGNED;
typedef vdouble stored_doubles UNALIGNED;
typedef vint stored_ints UNALIGNED;
#define vf_load(from) ((vfloat) * (const stored_floats *)(from))
#define vd_load(from) ((vdouble) * (const stored_doubles *)(from))
#define vi_load(from) ((vint) * (const stored_ints *)(from))
#define vf_store(to, x) (*(stored_floats *)(to) = (x))
#define vd_store(to, x) (*(stored_doubles *)(to) = (x))
#define vi_store(to, x) (*(stored_ints *)(to) = (x))

// Added to a small number, this leaves the nearest whole one in the lowest bits.
#define FLOAT_ROUNDER 0x1.8p23F

// c[0] + c[1] x + ... + c[degree] x^degree
ALWAYS_INLINE vdouble vd_polynomial(vdouble x, const double *c, int degree);

#if defined(SET_AVX512)
#include "kernels/simd/sets/avx512.h"
#elif defined(SET_AVX2)
#include "kernels/simd/sets/avx2.h"
#elif defined(SET_NEON)
#include "kernels/simd/sets/neon.h"
#else
#include "kernels/simd/sets/portable.h"
#endif

ALWAYS_INLINE vdouble vd_polynomial(vdouble x, const double *c, int degree) {
    vdouble sum = vd_all(c[degree]);
    UNROLLED(int k = degree - 1; k >= 0; k--) {
        sum = vd_fma(sum, x, vd_all(c[k]));
    }
    return sum;
}

// 1 where x > 0, else 0.
ALWAYS_INLINE vfloat vf_step(vfloat x) {
    return (vfloat)((x > 0) & (vint)vf_all(1));
}

ALWAYS_INLINE vdouble vd_abs(vdouble x) {
    return (vdouble)((vlong)x & INT64_MAX);
}

ALWAYS_INLINE vfloat vf_or(vfloat a, vfloat b) {
    return (vfloat)((vint)a | (vint)b);
}

// Lane i is the sum of the lanes of x[i], for `count` vectors, which it spoils.
ALWAYS_INLINE vdouble vd_sums(vdouble *x, size_t count) {
    UNROLLED(size_t gap = 1; gap < DOUBLES; gap *= 2) {
        UNROLLED(size_t i = 0; i < count; i += 2 * gap) {
            x[i] = vd_add_neighbours(x[i], i + gap < count ? x[i + gap] : x[i]);
        }
    }
    return x[0];
}

// These two serve for sets with no instruction that scales by a power of two.
#if !defined(HAS_SCALING)

// x 2^n, for a whole n whose power is a normal number.
ALWAYS_INLINE vfloat vf_scale(vfloat x, vfloat n) {
    return x * (vfloat)((vword)(n + (FLOAT_ROUNDER + 127)) << 23);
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
    x = vd_min(vd_all(1024), vd_max(vd_all(-1023), x));
    vdouble shifted = x + shift;
    vdouble power = (vdouble)((vlong)shifted << 52);
    return power * vd_polynomial(x - (shifted - shift), SERIES, 11);
}

#endif

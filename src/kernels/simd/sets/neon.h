// NEON on 64-bit Arm. vector.h says what each operation does.
#pragma once

#include "kernels/simd/sets/narrow.h"

#include <arm_neon.h>
#include <sleef.h>

#define KERNEL_SET "neon"
#define KERNEL(name) name##_neon
#define VF_MATH(name, accuracy) Sleef_##name##f4_##accuracy##advsimd
#define VD_MATH(name, accuracy) Sleef_##name##d2_##accuracy##advsimd
typedef Sleef_float32x4_t_2 vfloat_pair;
typedef Sleef_float64x2_t_2 vdouble_pair;
enum { REGISTERS = 32 };

#define vf_fma(a, b, c) vfmaq_f32(c, a, b)
#define vf_min vminq_f32
#define vf_max vmaxq_f32
#define vf_sqrt(x) ((vfloat)vsqrtq_f32(x))
#define vi_nearest vcvtnq_s32_f32

#define vd_fma(a, b, c) vfmaq_f64(c, a, b)
#define vd_min vminq_f64
#define vd_max vmaxq_f64

// Each estimate has 8 bits, which one step of Newton's method doubles.
ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    vfloat estimate = vrecpeq_f32(x);
    return estimate * vrecpsq_f32(x, estimate);
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    vfloat estimate = vrsqrteq_f32(x);
    return estimate * vrsqrtsq_f32(x, estimate * estimate);
}

// For any processor: the compiler maps these vectors to what its baseline has, or to plain numbers.
// vector.h says what each operation does.
#pragma once

#include "kernels/simd/sets/narrow.h"

#include <math.h>

#define KERNEL_SET "portable"
#define KERNEL(name) name##_portable
enum { REGISTERS = 16 };

typedef struct {
    vfloat x, y;
} vfloat_pair;

typedef struct {
    vdouble x, y;
} vdouble_pair;

#define EACH_FLOAT(function, v)                                                                    \
    ((vfloat){function((v)[0]), function((v)[1]), function((v)[2]), function((v)[3])})
#define EACH_DOUBLE(function, v) ((vdouble){function((v)[0]), function((v)[1])})
#define EACH_PAIR(function, a, b) ((vdouble){function((a)[0], (b)[0]), function((a)[1], (b)[1])})

#define VF_MATH(name, accuracy) vf_##name
#define VD_MATH(name, accuracy) vd_##name
#define vf_log(v) EACH_FLOAT(logf, v)
#define vf_sqrt(v) EACH_FLOAT(sqrtf, v)
#define vd_sin(v) EACH_DOUBLE(sin, v)
#define vd_cos(v) EACH_DOUBLE(cos, v)
#define vd_tan(v) EACH_DOUBLE(tan, v)
#define vd_tanh(v) EACH_DOUBLE(tanh, v)
#define vd_exp(v) EACH_DOUBLE(exp, v)
#define vd_log(v) EACH_DOUBLE(log, v)
#define vd_atan2(a, b) EACH_PAIR(atan2, a, b)
#define vd_pow(a, b) EACH_PAIR(pow, a, b)

ALWAYS_INLINE vdouble_pair vd_sincos(vdouble angle) {
    return (vdouble_pair){vd_sin(angle), vd_cos(angle)};
}

ALWAYS_INLINE vfloat_pair vf_sincospi(vfloat half_turns) {
    vfloat angle = half_turns * (float)M_PI;
    return (vfloat_pair){EACH_FLOAT(sinf, angle), EACH_FLOAT(cosf, angle)};
}

// These round twice, since a fused one may be a slow call.
ALWAYS_INLINE vfloat vf_fma(vfloat a, vfloat b, vfloat c) {
    return a * b + c;
}

ALWAYS_INLINE vdouble vd_fma(vdouble a, vdouble b, vdouble c) {
    return a * b + c;
}

ALWAYS_INLINE vint vi_choose(vint first, vint a, vint b) {
    return (first & a) | (~first & b);
}

ALWAYS_INLINE vfloat vf_min(vfloat a, vfloat b) {
    return (vfloat)vi_choose(a < b, (vint)a, (vint)b);
}

ALWAYS_INLINE vfloat vf_max(vfloat a, vfloat b) {
    return (vfloat)vi_choose(a > b, (vint)a, (vint)b);
}

ALWAYS_INLINE vdouble vd_min(vdouble a, vdouble b) {
    return (vdouble)vi_choose((vint)(a < b), (vint)a, (vint)b);
}

ALWAYS_INLINE vdouble vd_max(vdouble a, vdouble b) {
    return (vdouble)vi_choose((vint)(a > b), (vint)a, (vint)b);
}

ALWAYS_INLINE vfloat vf_rough_reciprocal(vfloat x) {
    return 1.0F / x;
}

ALWAYS_INLINE vfloat vf_rough_rsqrt(vfloat x) {
    return 1.0F / vf_sqrt(x);
}

ALWAYS_INLINE vint vi_nearest(vfloat x) {
    return (vint)((vword)(x + FLOAT_ROUNDER) - (vword)vf_all(FLOAT_ROUNDER));
}

// The logistic function, inline because SiLU calls it for every unit.
#pragma once

#include "kernels/simd/vector.h"

// 1 / (1 + 2^t) with t = -x / ln 2, and 2^t = 2^n 2^f for the whole number n nearest t.
ALWAYS_INLINE vfloat vf_sigmoid(vfloat x) {
    vfloat t = vf_min(vf_all(100), vf_max(vf_all(-100), x * -1.44269504F));
    vfloat n = (t + FLOAT_ROUNDER) - FLOAT_ROUNDER, f = t - n;
    vfloat power = vf_fma(f, vf_all(1.3276472e-3F), vf_all(9.6755413e-3F));
    power = vf_fma(f, power, vf_all(5.5507133e-2F));
    power = vf_fma(f, power, vf_all(2.4022120e-1F));
    power = vf_fma(f, power, vf_all(6.9314697e-1F));
    power = vf_fma(f, power, vf_all(1.0000001F));
    vfloat denominator = 1.0F + vf_scale(power, n), rough = vf_rough_reciprocal(denominator);
    return rough * vf_fma(-denominator, rough, vf_all(2));
}

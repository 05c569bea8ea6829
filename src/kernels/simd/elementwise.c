// Elementary functions and normal draws.
#include "kernels/simd/simd.h"
#include "kernels/uniforms.h"

// These two touch nothing past the `left` values that remain.
ALWAYS_INLINE vdouble load_some(const double *values, size_t left) {
    return left >= DOUBLES ? vd_load(values) : vd_load_part(values, vd_first(left));
}

ALWAYS_INLINE void store_some(double *values, size_t left, vdouble vector) {
    if (left >= DOUBLES)
        vd_store(values, vector);
    else
        vd_store_part(values, vd_first(left), vector);
}

ALWAYS_INLINE vdouble apply(UnaryMath function, vdouble x) {
    switch (function) {
    case MATH_SIN: return VD_MATH(sin, u35)(x);
    case MATH_COS: return VD_MATH(cos, u35)(x);
    case MATH_TAN: return VD_MATH(tan, u35)(x);
    case MATH_TANH: return VD_MATH(tanh, u35)(x);
    case MATH_EXP: return VD_MATH(exp, u10)(x);
    default: return VD_MATH(log, u35)(x);
    }
}

void KERNEL(unary)(UnaryMath function, const double *x, size_t count, double *y) {
    for (size_t i = 0; i < count; i += DOUBLES)
        store_some(y + i, count - i, apply(function, load_some(x + i, count - i)));
}

void KERNEL(binary)(BinaryMath function, const double *a, const double *b, size_t count,
                    double *y) {
    for (size_t i = 0; i < count; i += DOUBLES) {
        vdouble first = load_some(a + i, count - i), second = load_some(b + i, count - i);
        store_some(y + i, count - i,
                   function == MATH_ATAN2 ? VD_MATH(atan2, u35)(first, second)
                                          : VD_MATH(pow, u10)(first, second));
    }
}

void KERNEL(sincos)(const double *angle, size_t count, double *sine, double *cosine) {
    for (size_t i = 0; i < count; i += DOUBLES) {
        vdouble_pair both = VD_MATH(sincos, u35)(load_some(angle + i, count - i));
        store_some(sine + i, count - i, both.x);
        store_some(cosine + i, count - i, both.y);
    }
}

// Box and Muller: the first half of a group gives the radii, and the second the angles.
void KERNEL(normals)(uint64_t key, uint64_t first, size_t groups, float *draws) {
    enum { HALF = NORMAL_GROUP / 2 };
    for (size_t group = 0; group < groups; group++, draws += NORMAL_GROUP) {
        uniform_group(key, first + group, draws);
        for (size_t i = 0; i < HALF; i += FLOATS) {
            vfloat radius = vf_sqrt(-2.0F * VF_MATH(log, u35)(vf_load(draws + i)));
            vfloat_pair turn = VF_MATH(sincospi, u35)(2.0F * vf_load(draws + HALF + i));
            vf_store(draws + i, radius * turn.x);
            vf_store(draws + HALF + i, radius * turn.y);
        }
    }
}

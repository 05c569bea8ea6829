// What NEON and the portable set share: vectors of four floats or two doubles, without masks.
#pragma once

enum { ROUNDING_PAYS = false };

ALWAYS_INLINE vfloat vf_all(float x) {
    return (vfloat){x, x, x, x};
}

ALWAYS_INLINE vdouble vd_all(double x) {
    return (vdouble){x, x};
}

ALWAYS_INLINE void vf_zip(vfloat a, vfloat b, vfloat *low, vfloat *high) {
    *low = (vfloat){a[0], b[0], a[1], b[1]};
    *high = (vfloat){a[2], b[2], a[3], b[3]};
}

ALWAYS_INLINE bool vf_any_nonzero(vfloat x) {
    vlong nonzero = (vlong)(x != 0);
    return (nonzero[0] | nonzero[1]) != 0;
}

ALWAYS_INLINE vint vi_load_halves(const int16_t *halves) {
    return (vint){halves[0], halves[1], halves[2], halves[3]} & 0xffff;
}

ALWAYS_INLINE vint vi_add_products(vint sum, vint a, vint b) {
    vint low_a = (vint)((vword)a << 16) >> 16, low_b = (vint)((vword)b << 16) >> 16;
    return sum + low_a * low_b + (a >> 16) * (b >> 16);
}

typedef size_t vmask;

ALWAYS_INLINE vmask vd_first(size_t count) {
    return count;
}

ALWAYS_INLINE vdouble vd_load_part(const double *values, vmask lanes) {
    return lanes >= DOUBLES ? vd_load(values) : (vdouble){values[0], 0};
}

ALWAYS_INLINE void vd_store_part(double *values, vmask lanes, vdouble x) {
    if (lanes >= DOUBLES)
        vd_store(values, x);
    else
        values[0] = x[0];
}

ALWAYS_INLINE vdouble vd_add_neighbours(vdouble a, vdouble b) {
    return (vdouble){a[0], b[0]} + (vdouble){a[1], b[1]};
}

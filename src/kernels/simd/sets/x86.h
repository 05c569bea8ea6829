// What differs between AVX2 and AVX-512 only in its prefix.
#pragma once

#include <immintrin.h>
#include <sleef.h>

#define vf_all INTRINSIC(set1_ps)
#define vf_fma INTRINSIC(fmadd_ps)
#define vf_min INTRINSIC(min_ps)
#define vf_max INTRINSIC(max_ps)
#define vf_sqrt INTRINSIC(sqrt_ps)
#define vi_nearest(x) ((vint)INTRINSIC(cvtps_epi32)(x))

#define vd_all INTRINSIC(set1_pd)
#define vd_fma INTRINSIC(fmadd_pd)
#define vd_min INTRINSIC(min_pd)
#define vd_max INTRINSIC(max_pd)

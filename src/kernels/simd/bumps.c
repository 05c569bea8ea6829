// Gaussian bumps.
#include "core/numeric.h"
#include "kernels/simd/simd.h"

// Centres that share each load of the points, and whose exponentials overlap.
enum { CENTRES_AT_ONCE = 8 };

ALWAYS_INLINE void bump_rows(Matrix heights, Matrix centres, Matrix points, const double *precision,
                             size_t first, size_t rows) {
    for (size_t j = 0; j < points.columns; j += DOUBLES) {
        vmask lanes = vd_first(points.columns - j);
        vdouble distances[CENTRES_AT_ONCE] = {0};
        for (size_t d = 0; d < points.rows; d++) {
            vdouble point = vd_load_part(points.at + d * points.stride + j, lanes);
            UNROLLED(size_t i = 0; i < rows; i++) {
                vdouble offset = point - centres.at[d * centres.stride + first + i];
                distances[i] = vd_fma(offset * precision[d], offset, distances[i]);
            }
        }
        UNROLLED(size_t i = 0; i < rows; i++) {
            vdouble distance = vd_min(vd_all(1e4), distances[i]); // it may have overflowed
            vd_store_part(heights.at + (first + i) * heights.stride + j, lanes,
                          vd_exp2(distance * (-M_LOG2E / 2)));
        }
    }
}

void KERNEL(bumps)(Matrix heights, Matrix centres, Matrix points, const double *precision) {
    size_t i = 0;
    for (; i + CENTRES_AT_ONCE <= centres.columns; i += CENTRES_AT_ONCE)
        bump_rows(heights, centres, points, precision, i, CENTRES_AT_ONCE);
    for (; i < centres.columns; i++)
        bump_rows(heights, centres, points, precision, i, 1);
}

// A layer's sums for ROWS units and up to WIDEST vectors of lanes, kept in registers. Each step
// adds one broadcast scalar times one loaded vector to each.
#pragma once

#include "kernels/simd/sigmoid.h"
#include "kernels/simd/simd.h"

enum { ROWS = REGISTERS / 4, WIDEST = 3 };

#define UNROLLED _Pragma("GCC unroll 16") for

typedef struct {
    vfloat at[ROWS][WIDEST];
} Tile;

// How many of the `left` vectors the next tile takes. One alone is slow, so four go as two pairs.
ALWAYS_INLINE size_t tile_width(size_t left) {
    return left == WIDEST + 1 ? 2 : MIN(left, WIDEST);
}

// Calls a function with its last argument, `width`, as a constant, so that its loops unroll.
#define WITH_CONSTANT_WIDTH(width, function, ...)                                                  \
    ((width) == 3   ? function(__VA_ARGS__, 3)                                                     \
     : (width) == 2 ? function(__VA_ARGS__, 2)                                                     \
                    : function(__VA_ARGS__, 1))

ALWAYS_INLINE void tile_start(Tile *tile, const float *row_values, size_t width) {
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            tile->at[r][v] = vf_all(row_values ? row_values[r] : 0);
        }
    }
}

// tile[r][v] += scalars[r * stride] * vectors[v]
ALWAYS_INLINE void tile_add(Tile *tile, const float *scalars, size_t stride, const float *vectors,
                            size_t width) {
    vfloat loaded[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        loaded[v] = vf_load(vectors + v * FLOATS);
    }
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        vfloat scalar = vf_all(scalars[r * stride]);
        UNROLLED(size_t v = 0; v < width; v++) {
            tile->at[r][v] = vf_fma(scalar, loaded[v], tile->at[r][v]);
        }
    }
}

ALWAYS_INLINE void tile_activate(const Tile *tile, Activation activation, size_t lanes,
                                 float *values, float *slope, size_t width) {
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat x = tile->at[r][v], y = x, derivative = vf_all(1);
            if (activation == ACTIVATION_RELU) {
                y = vf_max(vf_all(0), x);
                derivative = vf_step(x);
            } else if (activation == ACTIVATION_SILU) {
                vfloat gate = vf_sigmoid(x);
                y = x * gate;
                derivative = vf_fma(y, 1.0F - gate, gate);
            }
            vf_store(values + r * lanes + v * FLOATS, y);
            if (slope)
                vf_store(slope + r * lanes + v * FLOATS, derivative);
        }
    }
}

// The same without slopes, and with the choice of activation made once.
ALWAYS_INLINE void tile_finish(const Tile *tile, Activation activation, size_t lanes, float *values,
                               size_t width) {
    if (activation == ACTIVATION_RELU)
        tile_activate(tile, ACTIVATION_RELU, lanes, values, NULL, width);
    else if (activation == ACTIVATION_SILU)
        tile_activate(tile, ACTIVATION_SILU, lanes, values, NULL, width);
    else
        tile_activate(tile, ACTIVATION_NONE, lanes, values, NULL, width);
}

// Closes up the ROWS units just written after the first `count`, and returns the new count.
ALWAYS_INLINE size_t keep_live(Units *output, size_t count, size_t unit, size_t lanes) {
    const float *from = output->values + count * lanes;
    for (size_t r = 0; r < ROWS; r++, from += lanes) {
        float *to = output->values + count * lanes;
        vfloat any = vf_all(0);
        for (size_t lane = 0; lane < lanes; lane += FLOATS) {
            vfloat value = vf_load(from + lane);
            vf_store(to + lane, value);
            any = vf_or(any, value);
        }
        output->live[count] = (int)(unit + r);
        count += vf_any_nonzero(any);
    }
    return count;
}

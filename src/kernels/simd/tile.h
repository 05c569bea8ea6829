// A layer's sums for ROWS units and up to WIDEST vectors of lanes, kept in registers. Each step
// adds one broadcast scalar times one loaded vector to each.
#pragma once

#include "kernels/simd/sigmoid.h"
#include "kernels/simd/simd.h"

enum { ROWS = REGISTERS / 4, WIDEST = 3 };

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

// tile[r][v] += scalars[offsets[r]] * vectors[v]
ALWAYS_INLINE void tile_add(Tile *tile, const float *scalars, const size_t *offsets,
                            const float *vectors, size_t width) {
    vfloat loaded[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        loaded[v] = vf_load(vectors + v * FLOATS);
    }
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        vfloat scalar = vf_all(scalars[offsets[r]]);
        UNROLLED(size_t v = 0; v < width; v++) {
            tile->at[r][v] = vf_fma(scalar, loaded[v], tile->at[r][v]);
        }
    }
}

// Returns a bit for each row that may be other than 0.
ALWAYS_INLINE unsigned tile_activate(const Tile *tile, Activation activation, size_t lanes,
                                     float *values, float *slope, size_t width) {
    unsigned live = 0;
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        vfloat any = vf_all(0);
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat x = tile->at[r][v], y = x, derivative = vf_all(1);
            if (activation == ACTIVATION_RELU) {
                y = vf_max(vf_all(0), x);
                derivative = vf_step(x);
                any = vf_or(any, y);
            } else if (activation == ACTIVATION_SILU) {
                vfloat gate = vf_sigmoid(x);
                y = x * gate;
                derivative = vf_fma(y, 1.0F - gate, gate);
            }
            vf_store(values + r * lanes + v * FLOATS, y);
            if (slope)
                vf_store(slope + r * lanes + v * FLOATS, derivative);
        }
        live |= (unsigned)(activation != ACTIVATION_RELU || vf_any_nonzero(any)) << r;
    }
    return live;
}

// The same into the output's rows from `at`, with the choice of activation made once.
ALWAYS_INLINE unsigned tile_finish(const Tile *tile, Activation activation, size_t lanes,
                                   const Units *output, size_t at, size_t width) {
    float *values = output->values + at, *slope = output->slope ? output->slope + at : NULL;
    if (activation == ACTIVATION_RELU)
        return slope ? tile_activate(tile, ACTIVATION_RELU, lanes, values, slope, width)
                     : tile_activate(tile, ACTIVATION_RELU, lanes, values, NULL, width);
    if (activation == ACTIVATION_SILU)
        return slope ? tile_activate(tile, ACTIVATION_SILU, lanes, values, slope, width)
                     : tile_activate(tile, ACTIVATION_SILU, lanes, values, NULL, width);
    return tile_activate(tile, ACTIVATION_NONE, lanes, values, slope, width);
}

// Adds the ROWS units from `unit` to the output's list: live ones from the front, and dead ones
// from the back. Each goes in both places, since a branch here could not be predicted.
ALWAYS_INLINE void list_units(const Layer *layer, size_t unit, unsigned live, Units *output) {
    size_t front = unit ? output->count : 0;
    size_t back = round_up(layer->outputs, ROWS) - 1 - (unit - front);
    int *list = output->live;
    if (!list) {
        output->count = layer->outputs;
        return;
    }
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        size_t is_live = (live >> r & 1) & (unit + r < layer->outputs);
        list[front] = list[back] = (int)(unit + r);
        front += is_live;
        back -= 1 - is_live;
    }
    output->count = front;
}

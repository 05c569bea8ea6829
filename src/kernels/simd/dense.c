// A dense layer's three products, each fused with what follows it. Going forward and back the lanes
// are particles; for the weights' gradient they are outputs.
#include "kernels/simd/tile.h"

ALWAYS_INLINE void forward_tile(const Layer *layer, const float *parameters, const Units *input,
                                size_t lanes, size_t unit, size_t lane, float *values, float *slope,
                                size_t width) {
    const float *weights = parameters + layer_weight(layer, 0, unit), *x = input->values + lane;
    Tile tile;
    tile_start(&tile, parameters + layer_bias(layer, unit), width);
    if (input->live)
        for (size_t k = 0; k < input->count; k++, x += lanes)
            tile_add(&tile, weights + (size_t)input->live[k] * PANEL, 1, x, width);
    else
        for (size_t k = 0; k < input->count; k++, x += lanes)
            tile_add(&tile, weights + k * PANEL, 1, x, width);

    if (slope)
        tile_activate(&tile, layer->activation, lanes, values + lane, slope + lane, width);
    else
        tile_finish(&tile, layer->activation, lanes, values + lane, width);
}

void KERNEL(forward)(const Layer *layer, const float *parameters, const Units *input, size_t lanes,
                     Units *output) {
    size_t count = 0;
    for (size_t unit = 0; unit < layer->outputs; unit += ROWS) {
        float *values = output->values + count * lanes;
        float *slope = output->slope ? output->slope + count * lanes : NULL;
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            width = tile_width((lanes - lane) / FLOATS);
            WITH_CONSTANT_WIDTH(width, forward_tile, layer, parameters, input, lanes, unit, lane,
                                values, slope);
        }
        count = output->live ? keep_live(output, count, unit, lanes) : count + ROWS;
    }
    output->count = MIN(count, layer->outputs);
}

ALWAYS_INLINE void backward_tile(const Layer *layer, const float *weights, const float *delta,
                                 const float *slope, size_t lanes, float *input_delta,
                                 size_t width) {
    Tile tile;
    tile_start(&tile, NULL, width);
    for (size_t first = 0; first < layer->outputs; first += PANEL) {
        size_t count = MIN(PANEL, layer->outputs - first);
        for (size_t j = 0; j < count; j++, delta += lanes)
            tile_add(&tile, weights + j, PANEL, delta, width);
        weights += layer_panel_size(layer);
    }
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            size_t at = r * lanes + v * FLOATS;
            vf_store(input_delta + at, tile.at[r][v] * vf_load(slope + at));
        }
    }
}

void KERNEL(backward)(const Layer *layer, const float *parameters, const float *delta,
                      const float *input_slope, size_t lanes, float *input_delta) {
    for (size_t unit = 0; unit < layer->inputs; unit += ROWS)
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            size_t at = unit * lanes + lane;
            width = tile_width((lanes - lane) / FLOATS);
            WITH_CONSTANT_WIDTH(width, backward_tile, layer,
                                parameters + layer_weight(layer, unit, 0), delta + lane,
                                input_slope + at, lanes, input_delta + at);
        }
}

// Turns [width * FLOATS][lanes] into [lanes][width * FLOATS]. Zipping the two halves of a square,
// once for each bit of its side, transposes it.
static void transpose(const float *from, size_t lanes, size_t width, float *to) {
    for (size_t v = 0; v < width; v++)
        for (size_t lane = 0; lane < lanes; lane += FLOATS) {
            vfloat rows[FLOATS], zipped[FLOATS];
            UNROLLED(size_t r = 0; r < FLOATS; r++) {
                rows[r] = vf_load(from + (v * FLOATS + r) * lanes + lane);
            }
            UNROLLED(size_t side = 1; side < FLOATS; side *= 2) {
                UNROLLED(size_t r = 0; r < FLOATS / 2; r++) {
                    vf_zip(rows[r], rows[r + FLOATS / 2], &zipped[2 * r], &zipped[2 * r + 1]);
                }
                UNROLLED(size_t r = 0; r < FLOATS; r++) {
                    rows[r] = zipped[r];
                }
            }
            UNROLLED(size_t r = 0; r < FLOATS; r++) {
                vf_store(to + ((lane + r) * width + v) * FLOATS, rows[r]);
            }
        }
}

// The rough root changes a step's length by less than a thousandth.
ALWAYS_INLINE void adam_step(const Adam *adam, size_t at, vfloat gradient) {
    vfloat parameter = vf_load(adam->parameters + at);
    vfloat mean = vf_load(adam->mean + at), square = vf_load(adam->square + at);
    gradient = vf_fma(vf_all(adam->decay), parameter, gradient);
    mean = vf_fma(vf_all(ADAM_MEAN_RATE), gradient - mean, mean);
    square = vf_fma(vf_all(ADAM_SQUARE_RATE), vf_fma(gradient, gradient, -square), square);
    vf_store(adam->mean + at, mean);
    vf_store(adam->square + at, square);
    vf_store(adam->parameters + at,
             vf_fma(mean * -adam->rate, vf_rough_rsqrt(square + ADAM_EPSILON), parameter));
}

// Updates the biases of width * FLOATS outputs, and all of the weights that lead to them.
ALWAYS_INLINE void update_outputs(const Layer *layer, const float *input, const float *delta,
                                  size_t lanes, Adam adam, size_t output, size_t width) {
    size_t weights[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        vfloat sum = vf_all(0);
        for (size_t lane = 0; lane < lanes; lane++)
            sum += vf_load(delta + (lane * width + v) * FLOATS);
        adam_step(&adam, layer_bias(layer, output + v * FLOATS), sum);
        weights[v] = layer_weight(layer, 0, output + v * FLOATS);
    }
    for (size_t unit = 0; unit < layer->inputs; unit += ROWS) {
        Tile tile;
        tile_start(&tile, NULL, width);
        for (size_t lane = 0; lane < lanes; lane++)
            tile_add(&tile, input + unit * lanes + lane, lanes, delta + lane * width * FLOATS,
                     width);
        UNROLLED(size_t v = 0; v < width; v++) {
            UNROLLED(size_t r = 0; r < ROWS; r++) {
                adam_step(&adam, weights[v] + (unit + r) * PANEL, tile.at[r][v]);
            }
        }
    }
}

void KERNEL(update)(const Layer *layer, const float *input, const float *delta, size_t lanes,
                    const Adam *adam, float *scratch) {
    size_t outputs = round_up(layer->outputs, FLOATS);
    for (size_t output = 0, width = 0; output < outputs; output += width * FLOATS) {
        width = tile_width((outputs - output) / FLOATS);
        transpose(delta + output * lanes, lanes, width, scratch);
        WITH_CONSTANT_WIDTH(width, update_outputs, layer, input, scratch, lanes, *adam, output);
    }
}

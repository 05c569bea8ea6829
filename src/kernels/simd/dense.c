// A dense layer's three products, each fused with what follows it. Going forward and back the lanes
// are particles; for the weights' gradient they are outputs.
#include "kernels/simd/tile.h"

static const size_t ADJACENT[] = {0, 1, 2, 3, 4, 5, 6, 7};

ALWAYS_INLINE unsigned forward_tile(const Layer *layer, const float *parameters, const Units *input,
                                    size_t lanes, size_t unit, size_t lane, const Units *output,
                                    size_t width) {
    const float *weights = parameters + layer_weight(layer, 0, unit), *x = input->values + lane;
    Tile tile;
    tile_start(&tile, parameters + layer_bias(layer, unit), width);
    if (input->live)
        for (const int *k = input->live; k < input->live + input->count; k++)
            tile_add(&tile, weights + (size_t)*k * PANEL, ADJACENT, x + (size_t)*k * lanes, width);
    else
        for (size_t k = 0; k < input->count; k++, x += lanes)
            tile_add(&tile, weights + k * PANEL, ADJACENT, x, width);
    return tile_finish(&tile, layer->activation, lanes, output, unit * lanes + lane, width);
}

void KERNEL(forward)(const Layer *layer, const float *parameters, const Units *input, size_t lanes,
                     Units *output) {
    for (size_t unit = 0; unit < layer->outputs; unit += ROWS) {
        unsigned live = 0;
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            width = tile_width((lanes - lane) / FLOATS);
            live |= WITH_CONSTANT_WIDTH(width, forward_tile, layer, parameters, input, lanes, unit,
                                        lane, output);
        }
        list_units(layer, unit, live, output);
    }
}

// Where each of the ROWS units from the list's `first` starts, if units lie `stride` apart.
ALWAYS_INLINE void find_rows(const Units *units, size_t first, size_t stride, size_t *offsets) {
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        offsets[r] = unit_at(units, first + r) * stride;
    }
}

ALWAYS_INLINE void backward_tile(const Layer *layer, const float *parameters, Units delta,
                                 Units input, size_t lanes, size_t first, size_t lane,
                                 float *input_delta, size_t width) {
    size_t rows[ROWS];
    Tile tile;
    tile_start(&tile, NULL, width);
    find_rows(&input, first, PANEL, rows);
    for (size_t i = 0; first < input.count && i < delta.count; i++) {
        size_t j = unit_at(&delta, i);
        tile_add(&tile, parameters + layer_weight(layer, 0, j), rows,
                 delta.values + j * lanes + lane, width);
    }
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            size_t at = rows[r] / PANEL * lanes + lane + v * FLOATS;
            vf_store(input_delta + at, tile.at[r][v] * vf_load(input.slope + at));
        }
    }
}

void KERNEL(backward)(const Layer *layer, const float *parameters, const Units *delta,
                      const Units *input, size_t lanes, float *input_delta) {
    for (size_t first = 0; first < layer->inputs; first += ROWS)
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            width = tile_width((lanes - lane) / FLOATS);
            WITH_CONSTANT_WIDTH(width, backward_tile, layer, parameters, *delta, *input, lanes,
                                first, lane, input_delta);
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
ALWAYS_INLINE void update_outputs(const Layer *layer, Units input, const float *delta, size_t lanes,
                                  Adam adam, size_t output, size_t width) {
    size_t weights[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        vfloat sum = vf_all(0);
        for (size_t lane = 0; lane < lanes; lane++)
            sum += vf_load(delta + (lane * width + v) * FLOATS);
        adam_step(&adam, layer_bias(layer, output + v * FLOATS), sum);
        weights[v] = layer_weight(layer, 0, output + v * FLOATS);
    }
    for (size_t first = 0; first < layer->inputs; first += ROWS) {
        size_t rows[ROWS];
        Tile tile;
        tile_start(&tile, NULL, width);
        find_rows(&input, first, lanes, rows);
        for (size_t r = 0, lane = 0; first < input.count && r < ROWS; r++) {
            // A wide network's moments outgrow the second cache, so they are fetched meanwhile.
            UNROLLED(size_t v = 0; v < width; v++) {
                size_t at = weights[v] + unit_at(&input, first + r) * PANEL;
                __builtin_prefetch(adam.parameters + at);
                __builtin_prefetch(adam.mean + at);
                __builtin_prefetch(adam.square + at);
            }
            for (size_t end = lane + lanes / ROWS; lane < end; lane++)
                tile_add(&tile, input.values + lane, rows, delta + lane * width * FLOATS, width);
        }
        find_rows(&input, first, PANEL, rows);
        UNROLLED(size_t v = 0; v < width; v++) {
            UNROLLED(size_t r = 0; r < ROWS; r++) {
                adam_step(&adam, weights[v] + rows[r], tile.at[r][v]);
            }
        }
    }
}

void KERNEL(update)(const Layer *layer, const Units *input, const float *delta, size_t lanes,
                    const Adam *adam, float *scratch) {
    size_t outputs = round_up(layer->outputs, FLOATS);
    for (size_t output = 0, width = 0; output < outputs; output += width * FLOATS) {
        width = tile_width((outputs - output) / FLOATS);
        transpose(delta + output * lanes, lanes, width, scratch);
        WITH_CONSTANT_WIDTH(width, update_outputs, layer, *input, scratch, lanes, *adam, output);
    }
}

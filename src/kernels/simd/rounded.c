// A dense layer in 16-bit whole numbers, of which one instruction multiplies twice as many as of
// floats. Each 32-bit word holds a pair of inputs, or the pair of weights that they meet.
#include "kernels/simd/tile.h"

typedef uint32_t vword __attribute__((vector_size(sizeof(vint))));

typedef struct {
    size_t pairs;
    float *steps;     // [lanes]: what a 1 stands for in each particle's inputs
    int32_t *inputs;  // [pairs][lanes]
    int32_t *weights; // [pairs][PANEL], for the panel in hand
} Paired;

ALWAYS_INLINE vint pair_up(vint low, vint high) {
    return (vint)(((vword)low & 0xffff) | (vword)high << 16);
}

ALWAYS_INLINE void pair_inputs(const Units *input, size_t lanes, const Paired *paired, size_t lane,
                               size_t width) {
    const float *x = input->values + lane;
    size_t count = input->count;
    vfloat squares[WIDEST], scales[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        squares[v] = vf_all(LEAST_SQUARES);
    }
    for (size_t k = 0; k < count; k++)
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat value = vf_load(x + k * lanes + v * FLOATS);
            squares[v] = vf_fma(value, value, squares[v]);
        }
    UNROLLED(size_t v = 0; v < width; v++) {
        vfloat step = vf_sqrt(vf_min(vf_all(MOST_SQUARES), squares[v])) / INPUT_LENGTH;
        vf_store(paired->steps + lane + v * FLOATS, step);
        scales[v] = 1.0F / step;
    }
    int32_t *to = paired->inputs + lane;
    for (size_t k = 0; k < count; k += 2, x += 2 * lanes, to += lanes)
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat high = k + 1 < count ? vf_load(x + lanes + v * FLOATS) : vf_all(0);
            *(vint *)(to + v * FLOATS) = pair_up(vi_nearest(vf_load(x + v * FLOATS) * scales[v]),
                                                 vi_nearest(high * scales[v]));
        }
}

// Which inputs are live changes from call to call, so their weights are paired as they are needed.
ALWAYS_INLINE void pair_weights(const int16_t *panel, Units input, int32_t *to) {
    for (size_t k = 0; k < input.count; k += 2, to += PANEL) {
        const int16_t *low = panel + unit_at(&input, k) * PANEL;
        const int16_t *high = panel + unit_at(&input, MIN(k + 1, input.count - 1)) * PANEL;
        UNROLLED(size_t j = 0; j < PANEL; j += FLOATS) {
            *(vint *)(to + j) = pair_up(vi_load_halves(low + j), vi_load_halves(high + j));
        }
    }
}

ALWAYS_INLINE void rounded_tile(const Layer *layer, const float *biases, const float *steps,
                                const Paired *paired, size_t lanes, size_t unit, size_t lane,
                                float *values, size_t width) {
    const int32_t *weights = paired->weights + unit % PANEL, *x = paired->inputs + lane;
    vint sums[ROWS][WIDEST] = {0};
    for (size_t k = 0; k < paired->pairs; k++, weights += PANEL, x += lanes)
        UNROLLED(size_t r = 0; r < ROWS; r++) {
            vint weight = (vint){0} + weights[r];
            UNROLLED(size_t v = 0; v < width; v++) {
                sums[r][v] = vi_add_products(sums[r][v], weight, *(const vint *)(x + v * FLOATS));
            }
        }
    Tile tile;
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat sum = __builtin_convertvector(sums[r][v], vfloat);
            tile.at[r][v] = vf_fma(sum * vf_load(paired->steps + lane + v * FLOATS),
                                   vf_all(steps[unit + r]), vf_all(biases[unit + r]));
        }
    }
    tile_finish(&tile, layer->activation, lanes, values + lane, width);
}

void KERNEL(forward_rounded)(const Layer *layer, const float *parameters, Rounded rounded,
                             const Units *input, size_t lanes, Units *output, void *scratch) {
    size_t pairs = (input->count + 1) / 2, count = 0;
    int32_t *words = (int32_t *)scratch + lanes;
    const Paired paired = {pairs, scratch, words, words + pairs * lanes};
    for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
        width = tile_width((lanes - lane) / FLOATS);
        WITH_CONSTANT_WIDTH(width, pair_inputs, input, lanes, &paired, lane);
    }
    for (size_t unit = 0; unit < layer->outputs; unit += ROWS) {
        if (unit % PANEL == 0)
            pair_weights(rounded.weights + layer_weight(layer, 0, unit), *input, paired.weights);
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            width = tile_width((lanes - lane) / FLOATS);
            WITH_CONSTANT_WIDTH(width, rounded_tile, layer, parameters + layer_bias(layer, 0),
                                rounded.steps, &paired, lanes, unit, lane,
                                output->values + count * lanes);
        }
        count = output->live ? keep_live(output, count, unit, lanes) : count + ROWS;
    }
    output->count = MIN(count, layer->outputs);
}

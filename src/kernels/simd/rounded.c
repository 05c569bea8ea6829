// A dense layer in 16-bit whole numbers, of which one instruction multiplies twice as many as of
// floats. Each 32-bit word holds a pair of inputs, or the pair of weights that they meet.
#include "kernels/simd/tile.h"

typedef struct {
    size_t pairs;
    float *steps;    // [lanes]: what a 1 stands for in each particle's inputs
    int32_t *inputs; // [pairs][lanes]
    uint32_t *units; // [pairs][2]: the live inputs, with the last repeated if they are odd

    // Which inputs are live changes from call to call, so their weights are paired as they are
    // needed, [pairs][PANEL]: the next panel's while the multipliers are busy with this one.
    int32_t *weights, *next_weights;
    const int16_t *next_panel; // NULL if there is none, or it is done
} Paired;

ALWAYS_INLINE vint pair_up(vint low, vint high) {
    return (vint)(((vword)low & 0xffff) | (vword)high << 16);
}

ALWAYS_INLINE void pair_inputs(const float *values, size_t count, size_t lanes, Paired paired,
                               size_t lane, size_t width) {
    const float *x = values + lane;
    vfloat squares[WIDEST], scales[WIDEST];
    UNROLLED(size_t v = 0; v < width; v++) {
        squares[v] = vf_all(LEAST_SQUARES);
    }
    for (size_t k = 0; k < count; k++)
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat value = vf_load(x + paired.units[k] * lanes + v * FLOATS);
            squares[v] += value * value;
        }
    UNROLLED(size_t v = 0; v < width; v++) {
        vfloat step = vf_sqrt(vf_min(vf_all(MOST_SQUARES), squares[v])) / INPUT_LENGTH;
        vf_store(paired.steps + lane + v * FLOATS, step);
        scales[v] = 1.0F / step;
    }
    int32_t *to = paired.inputs + lane;
    for (size_t k = 0; k < count; k += 2, to += lanes) {
        const float *low = x + paired.units[k] * lanes, *high = x + paired.units[k + 1] * lanes;
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat second = k + 1 < count ? vf_load(high + v * FLOATS) : vf_all(0);
            vi_store(to + v * FLOATS, pair_up(vi_nearest(vf_load(low + v * FLOATS) * scales[v]),
                                              vi_nearest(second * scales[v])));
        }
    }
}

ALWAYS_INLINE void pair_next_weights(Paired paired, size_t k) {
    const int16_t *low = paired.next_panel + (size_t)paired.units[2 * k] * PANEL;
    const int16_t *high = paired.next_panel + (size_t)paired.units[2 * k + 1] * PANEL;
    UNROLLED(size_t j = 0; j < PANEL; j += FLOATS) {
        vi_store(paired.next_weights + k * PANEL + j,
                 pair_up(vi_load_halves(low + j), vi_load_halves(high + j)));
    }
}

ALWAYS_INLINE void add_pair(vint sums[ROWS][WIDEST], const int32_t *weights, const int32_t *x,
                            size_t width) {
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        vint weight = (vint){0} + weights[r];
        UNROLLED(size_t v = 0; v < width; v++) {
            sums[r][v] = vi_add_products(sums[r][v], weight, vi_load(x + v * FLOATS));
        }
    }
}

ALWAYS_INLINE unsigned rounded_tile(const Layer *layer, const float *biases, const float *steps,
                                    Paired paired, size_t lanes, size_t unit, size_t lane,
                                    const Units *output, size_t width) {
    const int32_t *weights = paired.weights + unit % PANEL, *x = paired.inputs + lane;
    vint sums[ROWS][WIDEST] = {0};
    if (paired.next_panel)
        for (size_t k = 0; k < paired.pairs; k++) {
            add_pair(sums, weights + k * PANEL, x + k * lanes, width);
            pair_next_weights(paired, k);
        }
    else
        for (size_t k = 0; k < paired.pairs; k++)
            add_pair(sums, weights + k * PANEL, x + k * lanes, width);
    Tile tile;
    UNROLLED(size_t r = 0; r < ROWS; r++) {
        UNROLLED(size_t v = 0; v < width; v++) {
            vfloat sum = __builtin_convertvector(sums[r][v], vfloat);
            tile.at[r][v] = vf_fma(sum * vf_load(paired.steps + lane + v * FLOATS),
                                   vf_all(steps[unit + r]), vf_all(biases[unit + r]));
        }
    }
    Units plain = {.values = output->values};
    return tile_finish(&tile, layer->activation, lanes, &plain, unit * lanes + lane, width);
}

static Paired pair_first(const Layer *layer, Rounded rounded, const Units *input, size_t lanes,
                         void *scratch) {
    Paired paired = {.pairs = (input->count + 1) / 2, .steps = scratch};
    paired.inputs = (int32_t *)scratch + lanes;
    paired.weights = paired.inputs + paired.pairs * lanes;
    paired.next_weights = paired.weights + paired.pairs * PANEL;
    paired.units = (uint32_t *)paired.next_weights + paired.pairs * PANEL;
    paired.next_panel = rounded.weights + layer_weight(layer, 0, 0);
    for (size_t k = 0; k < 2 * paired.pairs; k++)
        paired.units[k] = (uint32_t)unit_at(input, MIN(k, input->count - 1));
    for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
        width = tile_width((lanes - lane) / FLOATS);
        WITH_CONSTANT_WIDTH(width, pair_inputs, input->values, input->count, lanes, paired, lane);
    }
    for (size_t k = 0; k < paired.pairs; k++)
        pair_next_weights(paired, k);
    return paired;
}

void KERNEL(forward_rounded)(const Layer *layer, const float *parameters, Rounded rounded,
                             const Units *input, size_t lanes, Units *output, void *scratch) {
    const float *biases = parameters + layer_bias(layer, 0);
    Paired paired = pair_first(layer, rounded, input, lanes, scratch);
    for (size_t unit = 0; unit < layer->outputs; unit += ROWS) {
        if (unit % PANEL == 0) {
            int32_t *spent = paired.weights;
            paired.weights = paired.next_weights;
            paired.next_weights = spent;
            paired.next_panel = unit + PANEL < layer->outputs
                                    ? rounded.weights + layer_weight(layer, 0, unit + PANEL)
                                    : NULL;
        }
        unsigned live = 0;
        for (size_t lane = 0, width = 0; lane < lanes; lane += width * FLOATS) {
            // With 16 registers, the widest tile leaves none for a product on its way to a sum.
            width = REGISTERS > 16 ? tile_width((lanes - lane) / FLOATS) : 2;
            live |= WITH_CONSTANT_WIDTH(width, rounded_tile, layer, biases, rounded.steps, paired,
                                        lanes, unit, lane, output);
            paired.next_panel = NULL;
        }
        list_units(layer, unit, live, output);
    }
}

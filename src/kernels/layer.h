// How the layers of a network and their values lie in memory.
#pragma once

#include "core/numeric.h"

#include <stdint.h>

typedef enum { ACTIVATION_SILU, ACTIVATION_RELU, ACTIVATION_NONE } Activation;

// Weights lie in panels of this many outputs, so that each input's share is one cache line.
enum { PANEL = 16 };

// Kernels work on up to this many units at once, so inputs are padded to a multiple of it.
enum { UNIT_GROUP = 8 };

// A layer's parameters are its weights, [outputs / PANEL][inputs][PANEL], then its biases. The
// padding holds zeros, and training leaves it so.
typedef struct {
    size_t inputs, outputs;
    Activation activation;
    size_t offset; // of its parameters among the network's
} Layer;

static inline size_t layer_panel_size(const Layer *layer) {
    return round_up(layer->inputs, UNIT_GROUP) * PANEL;
}

static inline size_t layer_weight(const Layer *layer, size_t input, size_t output) {
    return layer->offset + output / PANEL * layer_panel_size(layer) + input * PANEL +
           output % PANEL;
}

static inline size_t layer_bias(const Layer *layer, size_t output) {
    return layer_weight(layer, 0, round_up(layer->outputs, PANEL)) + output;
}

// Where the next layer's parameters start.
static inline size_t layer_end(const Layer *layer) {
    return layer_bias(layer, round_up(layer->outputs, PANEL));
}

// The values of a layer's units for several particles, with room for whole panels.
typedef struct {
    float *values; // [units][lanes]
    float *slope;  // if not NULL, the activation's derivative at each value
    // If not NULL, the units in an order of which only the first `count` can be other than 0 in any
    // lane. Kernels skip the rest, which changes no result. It goes on to a whole UNIT_GROUP.
    int *live;
    size_t count;
} Units;

static inline size_t unit_at(const Units *units, size_t k) {
    return units->live ? (size_t)units->live[k] : k;
}

// A layer's weights as 16-bit whole numbers, with the same indices as its parameters. Each output's
// weights have a length of at most WEIGHT_LENGTH, and each particle's inputs are scaled to a length
// of INPUT_LENGTH, so by Cauchy and Schwarz no sum of products overflows 32 bits.
typedef struct {
    const int16_t *weights;
    const float *steps; // what a 1 stands for in each output's weights; padded to whole panels
} Rounded;

#define WEIGHT_LENGTH 65000.0F
#define INPUT_LENGTH 32000.0F

// A particle's squared length is kept between these, so that its scale is finite.
#define LEAST_SQUARES 1e-30F
#define MOST_SQUARES 1e38F

// The 32-bit words that a rounded layer works in.
static inline size_t rounded_scratch(size_t inputs, size_t lanes) {
    return (inputs + 1) / 2 * (lanes + 2UL * PANEL + 2) + lanes;
}

// With g the gradient + decay * parameter:  m += (1 - 0.9)(g - m),  v += (1 - 0.999)(g^2 - v),
// parameter -= rate * m / sqrt(v + epsilon). The rate includes the correction for bias.
typedef struct {
    float *parameters, *mean, *square;
    float rate, decay;
} Adam;

#define ADAM_MEAN_RATE 0.1F
#define ADAM_SQUARE_RATE 0.001F
#define ADAM_EPSILON 1e-16F

// PETS bounds a log variance with two softplus functions, which comes to
// variance = e^min + e^max sigmoid(raw - max), with min = -10 and max = 0.5.
#define MAX_LOG_VARIANCE 0.5F
#define MIN_VARIANCE 4.539993e-5F
#define VARIANCE_SPAN 1.6487213F

// With z = (mean - target) / SD, the loss is weight * (z^2 + ln variance). A `balanced` one is that
// of Student's t with 6 degrees, times the SD held constant:
// weight * SD * (7 ln(1 + z^2 / 4.6) + ln variance). With 4.6, normal noise gets its true SD.
#define TAIL_POWER 7.0F
#define TAIL_WIDTH 4.6F

typedef struct {
    const float *mean, *raw, *target, *weight;
    bool balanced;
    float *mean_delta, *raw_delta;
} LossRow;

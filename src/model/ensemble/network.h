// One member of the ensemble: a network from scaled features to the mean and raw variance of each
// state's scaled change.
#pragma once

#include "core/arena.h"
#include "core/random.h"
#include "kernels/kernels.h"

enum { MAX_LAYERS = 9 };

typedef struct {
    Layer layers[MAX_LAYERS];
    Layer shortcut; // straight from the features to the means; it has no outputs if it is not used
    size_t depth;   // layers, with the output layer
    size_t states;
    size_t size;   // parameters, with padding
    size_t widest; // units in any layer, with padding
} Network;

Network network_layout(size_t inputs, const size_t *hidden, size_t hidden_count, size_t states,
                       Activation activation, bool shortcut);

// Weights with an SD of 1 / (2 sqrt(inputs)), and biases of 0. The shortcut is left as it is.
void network_initialise(const Network *network, Random *random, float *parameters);

// Makes the layers add nothing to the shortcut, and predict a variance of 1.
void network_silence(const Network *network, float *parameters);

// Memory for one batch on its way through the network and back. Index 0 is the input, and l + 1
// the output of layer l.
typedef struct {
    size_t lanes;
    float *values[MAX_LAYERS + 1], *slopes[MAX_LAYERS + 1], *deltas[MAX_LAYERS + 1];
    int *live[MAX_LAYERS + 1]; // as in Units; NULL except after a ReLU
    size_t counts[MAX_LAYERS + 1];
    float *target, *weight; // [states][lanes] and [lanes]
    float *shortcut;        // its output going forward, and its delta going back
    float *scratch;
} Batch;

Batch batch_allocate(const Network *network, size_t lanes, Arena *arena);

// Puts an example, which is its features and then its targets, into one lane.
void batch_load(const Network *network, const float *example, size_t lane, Batch *batch);

// Copies what an update needs into the lanes of a wider batch, from `first` on.
void batch_gather(const Network *network, const Batch *batch, size_t first, Batch *wide);

// Takes [features][lanes] through all layers while they stay in the first cache, and returns the
// means and then the raw variances, which lie in `scratch`. `rounded` is NULL, or has one for each
// layer.
float *network_predict(const Network *network, const float *parameters, const Rounded *rounded,
                       const float *features, size_t lanes, void *scratch);
size_t network_scratch_bytes(const Network *network, size_t lanes);

// Fills in `values` from the first.
void network_forward(const Network *network, const float *parameters, Batch *batch);

// Sets the last `deltas` to the gradient of the mean Gaussian loss over the first `count` lanes.
void network_loss(const Network *network, bool balanced, size_t count, Batch *batch);

// Fills in `deltas` from the last; the input's only if asked.
void network_backward(const Network *network, const float *parameters, bool to_input, Batch *batch);

// The rate for an Adam at `step`, from 0, with its correction for bias.
float adam_rate(double rate, size_t step);
// One Adam step, from `values` and `deltas`.
void network_update(const Network *network, const Adam *adam, Batch *batch);

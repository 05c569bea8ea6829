// One member of the ensemble: a network from scaled features to the mean and raw variance of each
// state's scaled change.
#pragma once

#include "core/arena.h"
#include "core/random.h"
#include "kernels/kernels.h"

enum { MAX_LAYERS = 9 };

typedef struct {
    Layer layers[MAX_LAYERS];
    size_t depth;  // layers, with the output layer
    size_t size;   // parameters, with padding
    size_t widest; // units in any layer, with padding
} Network;

Network network_layout(size_t inputs, const size_t *hidden, size_t hidden_count, size_t outputs,
                       Activation activation);

// Weights with an SD of 1 / (2 sqrt(inputs)), and biases of 0.
void network_initialise(const Network *network, Random *random, float *parameters);

// Memory for one batch on its way through the network and back.
typedef struct {
    size_t lanes;
    float *values[MAX_LAYERS + 1]; // the input, then each layer's output
    float *slopes[MAX_LAYERS + 1];
    float *target, *weight; // [states][lanes] and [lanes]
    float *delta, *input_delta, *scratch;
} Batch;

Batch batch_allocate(const Network *network, size_t lanes, Arena *arena);

// Fills in `values` from the first.
void network_forward(const Network *network, const float *parameters, Batch *batch);

// One Adam step on the batch's loss.
void network_train(const Network *network, bool balanced, const Adam *adam, Batch *batch);

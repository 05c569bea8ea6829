#include "model/ensemble/network.h"

Network network_layout(size_t inputs, const size_t *hidden, size_t hidden_count, size_t outputs,
                       Activation activation) {
    Network network = {.depth = hidden_count + 1, .widest = round_up(inputs, PANEL)};
    for (size_t l = 0; l < network.depth; l++) {
        bool last = l == hidden_count;
        Layer layer = {inputs, last ? outputs : hidden[l], last ? ACTIVATION_NONE : activation,
                       network.size};
        network.layers[l] = layer;
        network.size = layer_end(&layer);
        network.widest = MAX(network.widest, round_up(layer.outputs, PANEL));
        inputs = layer.outputs;
    }
    return network;
}

void network_initialise(const Network *network, Random *random, float *parameters) {
    for (const Layer *layer = network->layers; layer < network->layers + network->depth; layer++)
        for (size_t k = 0; k < layer->inputs; k++)
            for (size_t j = 0; j < layer->outputs; j++)
                parameters[layer_weight(layer, k, j)] =
                    (float)(random_truncated_normal(random) / (2 * sqrt((double)layer->inputs)));
}

Batch batch_allocate(const Network *network, size_t lanes, Arena *arena) {
    size_t size = network->widest * lanes;
    Batch batch = {
        .lanes = lanes,
        .target = ALLOCATE(arena, float, size),
        .weight = ALLOCATE(arena, float, lanes),
        .delta = ALLOCATE(arena, float, size),
        .input_delta = ALLOCATE(arena, float, size),
        .scratch = ALLOCATE(arena, float, size),
    };
    for (size_t l = 0; l <= network->depth; l++) {
        batch.values[l] = ALLOCATE(arena, float, size);
        batch.slopes[l] = ALLOCATE(arena, float, size);
    }
    return batch;
}

void network_forward(const Network *network, const float *parameters, Batch *batch) {
    for (size_t l = 0; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        Units input = {.values = batch->values[l], .count = layer->inputs};
        Units output = {.values = batch->values[l + 1], .slope = batch->slopes[l + 1]};
        kernels()->forward(layer, parameters, &input, batch->lanes, &output);
    }
}

void network_train(const Network *network, bool balanced, const Adam *adam, Batch *batch) {
    const Kernels *fast = kernels();
    size_t lanes = batch->lanes, states = network->layers[network->depth - 1].outputs / 2;
    float *delta = batch->delta, *input_delta = batch->input_delta;
    network_forward(network, adam->parameters, batch);

    const float *output = batch->values[network->depth];
    for (size_t s = 0; s < states; s++)
        fast->loss_gradient(&(LossRow){output + s * lanes, output + (states + s) * lanes,
                                       batch->target + s * lanes, batch->weight, balanced,
                                       delta + s * lanes, delta + (states + s) * lanes},
                            lanes);

    for (size_t l = network->depth; l-- > 0;) {
        const Layer *layer = &network->layers[l];
        if (l > 0)
            fast->backward(layer, adam->parameters, delta, batch->slopes[l], lanes, input_delta);

        // The padding of a layer learns nothing only while its deltas are 0.
        for (size_t i = layer->outputs * lanes; i < round_up(layer->outputs, PANEL) * lanes; i++)
            delta[i] = 0;
        fast->update(layer, batch->values[l], delta, lanes, adam, batch->scratch);
        float *used = delta;
        delta = input_delta;
        input_delta = used;
    }
}

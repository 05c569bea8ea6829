#include "model/ensemble/network.h"

#include <string.h>

Network network_layout(size_t inputs, const size_t *hidden, size_t hidden_count, size_t states,
                       Activation activation, bool shortcut) {
    Network network = {.shortcut = {inputs, shortcut ? states : 0, ACTIVATION_NONE, 0},
                       .depth = hidden_count + 1,
                       .states = states,
                       .widest = round_up(inputs, PANEL)};
    network.size = layer_end(&network.shortcut);
    for (size_t l = 0; l < network.depth; l++) {
        bool last = l == hidden_count;
        Layer layer = {inputs, last ? 2 * states : hidden[l], last ? ACTIVATION_NONE : activation,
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

void network_silence(const Network *network, float *parameters) {
    const Layer *last = &network->layers[network->depth - 1];
    memset(parameters + last->offset, 0, (layer_end(last) - last->offset) * sizeof *parameters);
    for (size_t s = 0; s < network->states; s++)
        parameters[layer_bias(last, network->states + s)] =
            MAX_LOG_VARIANCE - logf(VARIANCE_SPAN - 1);
}

Batch batch_allocate(const Network *network, size_t lanes, Arena *arena) {
    size_t size = network->widest * lanes;
    Batch batch = {
        .lanes = lanes,
        .target = ALLOCATE(arena, float, size),
        .weight = ALLOCATE(arena, float, lanes),
        .shortcut = ALLOCATE(arena, float, size),
        .scratch = ALLOCATE(arena, float, size),
    };
    for (size_t l = 0; l <= network->depth; l++) {
        batch.values[l] = ALLOCATE(arena, float, size);
        batch.slopes[l] = ALLOCATE(arena, float, size);
        batch.deltas[l] = ALLOCATE(arena, float, size);
        batch.counts[l] = l ? network->layers[l - 1].outputs : network->shortcut.inputs;
        if (l && network->layers[l - 1].activation == ACTIVATION_RELU)
            batch.live[l] = ALLOCATE(arena, int, network->widest);
        for (size_t j = 0; batch.live[l] && j < network->widest; j++)
            batch.live[l][j] = (int)j;
    }
    for (size_t i = 0; batch.slopes[0] && i < size; i++)
        batch.slopes[0][i] = 1;
    return batch;
}

void batch_load(const Network *network, const float *example, size_t lane, Batch *batch) {
    size_t features = network->layers[0].inputs;
    for (size_t f = 0; f < features; f++)
        batch->values[0][f * batch->lanes + lane] = example[f];
    for (size_t s = 0; s < network->states; s++)
        batch->target[s * batch->lanes + lane] = example[features + s];
}

static void copy_rows(const float *from, size_t rows, size_t lanes, size_t stride, float *to) {
    for (size_t r = 0; r < rows; r++)
        memcpy(to + r * stride, from + r * lanes, lanes * sizeof *to);
}

void batch_gather(const Network *network, const Batch *batch, size_t first, Batch *wide) {
    for (size_t l = 0; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        copy_rows(batch->values[l], layer->inputs, batch->lanes, wide->lanes,
                  wide->values[l] + first);
        copy_rows(batch->deltas[l + 1], layer->outputs, batch->lanes, wide->lanes,
                  wide->deltas[l + 1] + first);
    }
}

VECTORISED static void add_to(float *restrict sum, const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += values[i];
}

// `spare` holds a panel for each 16 states.
static void add_shortcut(const Network *network, const float *parameters, const Units *features,
                         size_t lanes, float *spare, float *means) {
    kernels()->forward(&network->shortcut, parameters, features, lanes, &(Units){.values = spare});
    add_to(means, spare, network->shortcut.outputs * lanes);
}

size_t network_scratch_bytes(const Network *network, size_t lanes) {
    return 2 * network->widest * (lanes * sizeof(float) + sizeof(int)) +
           rounded_scratch(network->widest, lanes) * sizeof(int32_t);
}

float *network_predict(const Network *network, const float *parameters, const Rounded *rounded,
                       const float *features, size_t lanes, void *scratch) {
    const Kernels *fast = kernels();
    float *values = scratch;
    int *live = (int *)(values + 2 * network->widest * lanes);
    Units input = {.values = (float *)features, .count = network->shortcut.inputs}, units = input;
    size_t half = 0;
    for (size_t l = 0; l < network->depth; l++) {
        const Layer *layer = &network->layers[l];
        Units output = {.values = values + half * lanes,
                        .live = layer->activation == ACTIVATION_RELU ? live + half : NULL};
        if (rounded && rounded[l].weights)
            fast->forward_rounded(layer, parameters, rounded[l], &units, lanes, &output,
                                  live + 2 * network->widest);
        else
            fast->forward(layer, parameters, &units, lanes, &output);
        units = output;
        half = network->widest - half;
    }
    add_shortcut(network, parameters, &input, lanes, values + half * lanes, units.values);
    return units.values;
}

static Units units_at(const Batch *batch, size_t l) {
    return (Units){batch->values[l], batch->slopes[l], batch->live[l], batch->counts[l]};
}

void network_forward(const Network *network, const float *parameters, Batch *batch) {
    for (size_t l = 0; l < network->depth; l++) {
        Units input = units_at(batch, l), output = units_at(batch, l + 1);
        kernels()->forward(&network->layers[l], parameters, &input, batch->lanes, &output);
        batch->counts[l + 1] = output.count;
    }
    Units features = units_at(batch, 0);
    add_shortcut(network, parameters, &features, batch->lanes, batch->shortcut,
                 batch->values[network->depth]);
}

void network_loss(const Network *network, bool balanced, size_t count, Batch *batch) {
    size_t lanes = batch->lanes, states = network->states;
    const float *output = batch->values[network->depth];
    float *delta = batch->deltas[network->depth];
    for (size_t i = 0; i < lanes; i++)
        batch->weight[i] = i < count ? 1 / (float)(count * states) : 0;
    for (size_t s = 0; s < states; s++)
        kernels()->loss_gradient(&(LossRow){output + s * lanes, output + (states + s) * lanes,
                                            batch->target + s * lanes, batch->weight, balanced,
                                            delta + s * lanes, delta + (states + s) * lanes},
                                 lanes);
}

// The padding's deltas stay 0, since its weights are, and so it learns nothing.
void network_backward(const Network *network, const float *parameters, bool to_input,
                      Batch *batch) {
    for (size_t l = network->depth; l-- > !to_input;) {
        Units input = units_at(batch, l), delta = units_at(batch, l + 1);
        delta.values = batch->deltas[l + 1];
        kernels()->backward(&network->layers[l], parameters, &delta, &input, batch->lanes,
                            batch->deltas[l]);
    }
    if (!to_input)
        return;
    Units features = units_at(batch, 0);
    Units means = {.values = batch->deltas[network->depth], .count = network->shortcut.outputs};
    kernels()->backward(&network->shortcut, parameters, &means, &features, batch->lanes,
                        batch->scratch);
    add_to(batch->deltas[0], batch->scratch, network->shortcut.inputs * batch->lanes);
}

float adam_rate(double rate, size_t step) {
    double count = (double)step + 1;
    return (float)(rate * sqrt(1 - pow(1 - ADAM_SQUARE_RATE, count)) /
                   (1 - pow(1 - ADAM_MEAN_RATE, count)));
}

// The shortcut does not decay, so that decay draws the network toward a linear model.
void network_update(const Network *network, const Adam *adam, Batch *batch) {
    size_t lanes = batch->lanes, means = network->shortcut.outputs;
    for (size_t l = 0; l < network->depth; l++) {
        Units input = units_at(batch, l);
        kernels()->update(&network->layers[l], &input, batch->deltas[l + 1], lanes, adam,
                          batch->scratch);
    }
    Units features = units_at(batch, 0);
    Adam undecayed = *adam;
    undecayed.decay = 0;
    memset(batch->shortcut, 0, round_up(means, PANEL) * lanes * sizeof(float));
    memcpy(batch->shortcut, batch->deltas[network->depth], means * lanes * sizeof(float));
    kernels()->update(&network->shortcut, &features, batch->shortcut, lanes, &undecayed,
                      batch->scratch);
}

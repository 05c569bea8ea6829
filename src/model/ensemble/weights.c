// The ensemble's layout and its stored weights.
#include "data/observer.h"
#include "model/ensemble/ensemble.h"

#include <string.h>

Network ensemble_network(const Task *task, const Scaling *scaling) {
    const EnsembleSettings *settings = &task->model.ensemble;
    size_t past = history_size(task),
           width = MIN(256, round_up(MAX(32, 6 * (scaling->features - past) + past), PANEL));
    const size_t automatic[] = {width, width};
    bool given = settings->hidden.count > 0;
    bool linear =
        settings->linear ? settings->linear == SWITCH_ON : settings->loss != LOSS_ONE_STEP;
    return network_layout(scaling->features, given ? settings->hidden.items : automatic,
                          given ? settings->hidden.count : COUNT_OF(automatic), scaling->states,
                          (Activation)settings->activation, linear);
}

// The shortcut is stored as if it came after the last layer.
static const Layer *layer_at(const Network *network, size_t index) {
    return index < network->depth ? &network->layers[index] : &network->shortcut;
}

prudent_status ensemble_store(const Network *network, size_t members, const float *parameters,
                              Arrays *arrays, prudent_error *error) {
    for (size_t l = 0; l <= network->depth; l++) {
        const Layer *layer = layer_at(network, l);
        float *weights = arrays_add(arrays, array_name("model/weights", l).text, ARRAY_FLOAT,
                                    SHAPE(members, layer->inputs, layer->outputs));
        float *biases = arrays_add(arrays, array_name("model/biases", l).text, ARRAY_FLOAT,
                                   SHAPE(members, layer->outputs));
        TRY(arena_status(&arrays->arena, error));
        for (const float *member = parameters; member < parameters + members * network->size;
             member += network->size) {
            for (size_t k = 0; k < layer->inputs; k++)
                for (size_t j = 0; j < layer->outputs; j++)
                    *weights++ = member[layer_weight(layer, k, j)];
            for (size_t j = 0; j < layer->outputs; j++)
                *biases++ = member[layer_bias(layer, j)];
        }
    }
    return PRUDENT_OK;
}

prudent_status ensemble_restore(const Network *network, size_t members, const Arrays *arrays,
                                float *parameters, prudent_error *error) {
    for (size_t l = 0; l <= network->depth; l++) {
        const Layer *layer = layer_at(network, l);
        const Array *weights = NULL, *biases = NULL;
        TRY(arrays_get(arrays, array_name("model/weights", l).text, ARRAY_FLOAT,
                       SHAPE(members, layer->inputs, layer->outputs), &weights, error));
        TRY(arrays_get(arrays, array_name("model/biases", l).text, ARRAY_FLOAT,
                       SHAPE(members, layer->outputs), &biases, error));
        const float *weight = weights->data, *bias = biases->data;
        for (size_t m = 0; m < members; m++) {
            float *member = parameters + m * network->size;
            for (size_t k = 0; k < layer->inputs; k++, weight += layer->outputs)
                for (size_t j = 0; j < layer->outputs; j += PANEL)
                    memcpy(member + layer_weight(layer, k, j), weight + j,
                           MIN(PANEL, layer->outputs - j) * sizeof *weight);
            for (size_t j = 0; j < layer->outputs; j++)
                member[layer_bias(layer, j)] = *bias++;
        }
    }
    return PRUDENT_OK;
}

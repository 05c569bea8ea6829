// Takes a tile of one member's particles through all layers while it stays in the first cache.
#include "model/ensemble/ensemble.h"

typedef struct {
    Scaling scaling;
    Network network;
    const float *parameters;
} Ensemble;

enum { TILE = SCALING_BLOCK };

VECTORISED static void unscale(const float *rows, const double *mean, const double *sd,
                               size_t states, size_t lanes, size_t stride, double *restrict out) {
    for (size_t s = 0; s < states; s++) {
        double offset = mean ? mean[s] : 0, scale = sd[s];
        for (size_t i = 0; i < lanes; i++)
            out[s * stride + i] = offset + scale * rows[s * lanes + i];
    }
}

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    const Ensemble *ensemble = model->self;
    const Network *network = &ensemble->network;
    const Scaling *scaling = &ensemble->scaling;
    const Kernels *fast = kernels();
    const float *parameters = ensemble->parameters + member * network->size;
    float *values = scratch, *features = values + 2 * network->widest * TILE;
    int *live = (int *)(features + network->widest * TILE);

    for (size_t first = 0, lanes = 0; first < rows->count; first += lanes) {
        size_t left = rows->count - first;
        lanes = left == TILE + LANES ? left / 2 : MIN(left, TILE);
        scaling_features(scaling, rows->state + first, rows->action + first, rows->stride, lanes,
                         features);
        Units input = {.values = features, .count = scaling->features}, units = input;
        for (size_t l = 0; l < network->depth; l++) {
            const Layer *layer = &network->layers[l];
            size_t half = l % 2 * network->widest;
            Units output = {.values = values + half * TILE,
                            .live = layer->activation == ACTIVATION_RELU ? live + half : NULL};
            fast->forward(layer, parameters, &units, lanes, &output);
            units = output;
        }
        network_add_shortcut(network, parameters, &input, lanes,
                             values + network->depth % 2 * network->widest * TILE, units.values);
        unscale(units.values, scaling->change_mean, scaling->change_sd, model->states, lanes,
                rows->stride, rows->change + first);
        if (rows->noise_sd) {
            float *raw = units.values + model->states * lanes;
            fast->noise_sd(raw, model->states * lanes, raw);
            unscale(raw, NULL, scaling->change_sd, model->states, lanes, rows->stride,
                    rows->noise_sd + first);
        }
    }
}

static prudent_status ensemble_open(const Task *task, const Arrays *arrays, Arena *arena,
                                    Model *model, prudent_error *error) {
    Ensemble *ensemble = ALLOCATE(arena, Ensemble, 1);
    TRY(arena_status(arena, error));
    TRY(scaling_open(task, arrays, &ensemble->scaling, error));
    ensemble->network = ensemble_network(task, &ensemble->scaling);
    model->members = task->model.ensemble.members;
    float *parameters = ALLOCATE(arena, float, model->members * ensemble->network.size);
    TRY(arena_status(arena, error));
    TRY(ensemble_restore(&ensemble->network, model->members, arrays, parameters, error));

    ensemble->parameters = parameters;
    model->predict = predict;
    model->scratch_bytes = ensemble->network.widest * (3 * sizeof(float) * TILE + 2 * sizeof(int));
    model->self = ensemble;
    return PRUDENT_OK;
}

const ModelMethods ensemble_methods = {ensemble_fit, ensemble_open};

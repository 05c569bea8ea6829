// An open ensemble's predictions and their derivatives, a tile of particles at a time.
#include "model/ensemble/ensemble.h"
#include "model/ensemble/rounding.h"

typedef struct {
    Scaling scaling;
    Network network;
    const float *parameters;
    const Rounded *rounded; // [members][depth], or NULL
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

static void predict_with(const Model *model, size_t member, const Rounded *rounded,
                         const Prediction *rows, float *features) {
    const Ensemble *ensemble = model->self;
    const Network *network = &ensemble->network;
    const Scaling *scaling = &ensemble->scaling;
    const float *parameters = ensemble->parameters + member * network->size;
    for (size_t first = 0, lanes = 0; first < rows->count; first += lanes) {
        size_t left = rows->count - first;
        lanes = left == TILE + LANES ? left / 2 : MIN(left, TILE);
        scaling_features(scaling, rows->state + first, rows->action + first, rows->stride, lanes,
                         features);
        float *means = network_predict(network, parameters, rounded, features, lanes,
                                       features + scaling->features * TILE);
        unscale(means, scaling->change_mean, scaling->change_sd, model->states, lanes, rows->stride,
                rows->change + first);
        if (rows->noise_sd) {
            float *raw = means + model->states * lanes;
            kernels()->noise_sd(raw, model->states * lanes, raw);
            unscale(raw, NULL, scaling->change_sd, model->states, lanes, rows->stride,
                    rows->noise_sd + first);
        }
    }
}

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    predict_with(model, member, NULL, rows, scratch);
}

static void predict_rounded(const Model *model, size_t member, const Prediction *rows,
                            void *scratch) {
    const Ensemble *ensemble = model->self;
    predict_with(model, member, ensemble->rounded + member * ensemble->network.depth, rows,
                 scratch);
}

static void *pull_back_work(const Model *model, Arena *arena) {
    const Ensemble *ensemble = model->self;
    Batch batch = batch_allocate(&ensemble->network, LANES, arena);
    return arena_copy(arena, &batch, 1, sizeof batch);
}

// Sets the derivatives by the network's outputs, in units of `scale`, which keeps each particle's
// within single precision. With v = sd^2 - MIN_VARIANCE, an SD's slope is v (1 - v / SPAN) / 2 sd.
VECTORISED static void seed_deltas(const Ensemble *ensemble, const Sensitivity *by, size_t first,
                                   size_t stride, Batch *batch, double *restrict scale) {
    size_t states = ensemble->scaling.states, depth = ensemble->network.depth;
    float *sd = batch->values[depth] + states * LANES, *restrict deltas = batch->deltas[depth];
    const double *units = ensemble->scaling.change_sd;
    double inverse[LANES];
    for (size_t i = 0; i < LANES; i++)
        scale[i] = 1e-200;
    for (size_t s = 0; s < states; s++)
        for (size_t i = 0; i < LANES; i++)
            scale[i] += units[s] * fabs(by->change[s * stride + first + i]);
    for (size_t s = 0; by->noise_sd && s < states; s++)
        for (size_t i = 0; i < LANES; i++)
            scale[i] += units[s] * fabs(by->noise_sd[s * stride + first + i]);
    for (size_t i = 0; i < LANES; i++)
        inverse[i] = 1 / scale[i];
    kernels()->noise_sd(sd, states * LANES, sd);
    for (size_t s = 0; s < states; s++, sd += LANES)
        for (size_t i = 0; i < LANES; i++) {
            size_t at = s * stride + first + i;
            float v = sd[i] * sd[i] - MIN_VARIANCE,
                  slope = v * (1 - v / VARIANCE_SPAN) / (2 * sd[i]);
            deltas[s * LANES + i] = (float)(units[s] * by->change[at] * inverse[i]);
            deltas[(states + s) * LANES + i] =
                by->noise_sd ? slope * (float)(units[s] * by->noise_sd[at] * inverse[i]) : 0;
        }
}

// The forward pass is made again, which is cheaper than keeping every step's out of the cache.
static void pull_back(const Model *model, size_t member, const Prediction *rows,
                      const Sensitivity *by, void *work) {
    const Ensemble *ensemble = model->self;
    const Network *network = &ensemble->network;
    const float *parameters = ensemble->parameters + member * network->size;
    Batch *batch = work;
    for (size_t first = 0; first < rows->count; first += LANES) {
        double scale[LANES];
        scaling_features(&ensemble->scaling, rows->state + first, rows->action + first,
                         rows->stride, LANES, batch->values[0]);
        network_forward(network, parameters, batch);
        seed_deltas(ensemble, by, first, rows->stride, batch, scale);
        network_backward(network, parameters, true, batch);
        scaling_pull_back(&ensemble->scaling, batch->values[0], batch->deltas[0], scale,
                          rows->stride, LANES, by->state + first, by->action + first);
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
    if (kernels()->rounding_pays && rounding_is_harmless(arrays))
        ensemble->rounded = rounding_create(&ensemble->network, model->members, parameters, arena);
    model->predict = predict;
    model->predict_rounded = ensemble->rounded ? predict_rounded : NULL;
    model->scratch_bytes = ensemble->scaling.features * TILE * sizeof(float) +
                           network_scratch_bytes(&ensemble->network, TILE);
    model->pull_back = pull_back;
    model->pull_back_work = pull_back_work;
    model->self = ensemble;
    return arena_status(arena, error);
}

const ModelMethods ensemble_methods = {ensemble_fit, ensemble_open};

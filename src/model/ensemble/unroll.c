#include "model/ensemble/unroll.h"

#include "data/observer.h"

#include <string.h>

Unroll unroll_create(const Task *task, const Network *network, const Scaling *scaling,
                     const float *examples, size_t steps, size_t lanes, Arena *arena) {
    size_t rows = scaling->states * lanes;
    Unroll unroll = {task,
                     network,
                     scaling,
                     examples,
                     steps,
                     lanes,
                     .batches = ALLOCATE(arena, Batch, steps),
                     .wide = batch_allocate(network, steps > 1 ? steps * lanes : 0, arena),
                     .errors = ALLOCATE(arena, float, steps *rows),
                     .adjoints = ALLOCATE(arena, float, steps *rows),
                     .carried = ALLOCATE(arena, float, rows),
                     .usual = ALLOCATE(arena, double, steps * scaling->states),
                     .angles = ALLOCATE(arena, double, 3 * lanes)};
    for (size_t t = 0; unroll.batches && t < steps; t++)
        unroll.batches[t] = batch_allocate(network, lanes, arena);
    return unroll;
}

static float *row_of(const Unroll *unroll, float *values, size_t t, size_t state) {
    return values + (t * unroll->scaling->states + state) * unroll->lanes;
}

// The feature that holds a state's change `lag` decisions ago.
static size_t lagged_feature(const Unroll *unroll, size_t lag, size_t state) {
    return action_feature(unroll->task, 0, lag) + unroll->task->action.count + state;
}

// How much a feature moves for each unit of a state's error.
static float gain(const Unroll *unroll, size_t feature, size_t state) {
    return (float)(unroll->scaling->feature_scale[feature] * unroll->scaling->change_sd[state]);
}

VECTORISED static void add_scaled(float *restrict sum, float scale, const float *values,
                                  size_t count) {
    for (size_t i = 0; i < count; i++)
        sum[i] += scale * values[i];
}

static double unscaled(const Scaling *scaling, size_t feature, float value) {
    double scale = scaling->feature_scale[feature];
    return scaling->feature_mean[feature] + (scale > 0 ? value / scale : 0);
}

// Turns the logged sine and cosine, in `feature` and the next, by a state's error.
static void turn_angle(const Unroll *unroll, size_t feature, size_t state, const float *errors,
                       float *features) {
    const Scaling *scaling = unroll->scaling;
    size_t lanes = unroll->lanes;
    double *turn = unroll->angles, *turn_sin = turn + lanes, *turn_cos = turn_sin + lanes;
    float *sines = features + feature * lanes, *cosines = sines + lanes;
    for (size_t i = 0; i < lanes; i++)
        turn[i] = errors[i] * scaling->change_sd[state];
    kernels()->sincos(turn, lanes, turn_sin, turn_cos);
    for (size_t i = 0; i < lanes; i++) {
        double sine = unscaled(scaling, feature, sines[i]),
               cosine = unscaled(scaling, feature + 1, cosines[i]);
        sines[i] += (float)((sine * (turn_cos[i] - 1) + cosine * turn_sin[i]) *
                            scaling->feature_scale[feature]);
        cosines[i] += (float)((cosine * (turn_cos[i] - 1) - sine * turn_sin[i]) *
                              scaling->feature_scale[feature + 1]);
    }
}

// Moves the logged features of step t to where the errors so far have led.
static void add_errors(const Unroll *unroll, size_t t) {
    const Task *task = unroll->task;
    size_t lanes = unroll->lanes;
    float *features = unroll->batches[t].values[0];
    for (size_t s = 0, f = 0; s < task->state.count; f += 1 + task->is_angle[s++]) {
        const float *errors = row_of(unroll, unroll->errors, t - 1, s);
        if (task->is_angle[s])
            turn_angle(unroll, f, s, errors, features);
        else
            add_scaled(features + f * lanes, gain(unroll, f, s), errors, lanes);
        for (size_t lag = 1; s < task->measured.count && lag <= MIN(t, task->data.history); lag++) {
            size_t lagged = lagged_feature(unroll, lag, s);
            float scale = gain(unroll, lagged, s), *row = features + lagged * lanes;
            add_scaled(row, scale, row_of(unroll, unroll->errors, t - lag, s), lanes);
            if (lag < t)
                add_scaled(row, -scale, row_of(unroll, unroll->errors, t - lag - 1, s), lanes);
        }
    }
}

void unroll_forward(Unroll *unroll, const float *parameters, const size_t *starts, size_t count,
                    const uint8_t *reach) {
    size_t features = unroll->scaling->features, states = unroll->scaling->states,
           lanes = unroll->lanes;
    for (size_t t = 0; t < unroll->steps; t++) {
        Batch *batch = &unroll->batches[t];
        for (size_t i = 0; i < lanes; i++) {
            size_t start = starts[i < count ? i : 0];
            batch->weight[i] = i < count && t < reach[start] ? 1 : 0;
            batch_load(unroll->network,
                       unroll->examples + (start + MIN(t, reach[start] - 1U)) * (features + states),
                       i, batch);
        }
        if (t > 0)
            add_errors(unroll, t);
        network_forward(unroll->network, parameters, batch);

        // An input follows the log, and a state that never moves cannot go wrong.
        for (size_t s = 0; s < states; s++) {
            const float *mean = batch->values[unroll->network->depth] + s * lanes;
            float *errors = row_of(unroll, unroll->errors, t, s);
            for (size_t i = 0; unroll->scaling->change_sd[s] > 0 && i < lanes; i++) {
                float before = t ? (errors - states * lanes)[i] : 0;
                errors[i] =
                    batch->weight[i] *
                    (float)clamp(before + mean[i] - batch->target[s * lanes + i], -1e8, 1e8);
            }
        }
    }
}

// The loss grows only as a logarithm, so a push that the log does not explain teaches little.
static void add_loss_gradient(Unroll *unroll, size_t t, size_t count) {
    size_t states = unroll->scaling->states, lanes = unroll->lanes;
    float share = 1 / (float)(count * states * unroll->steps), going = 0;
    for (size_t i = 0; i < lanes; i++)
        going += unroll->batches[t].weight[i];
    for (size_t s = 0; going > 0 && s < states; s++) {
        const float *errors = row_of(unroll, unroll->errors, t, s);
        float squares = 0;
        for (size_t i = 0; i < lanes; i++)
            squares += errors[i] * errors[i];
        double *usual = &unroll->usual[t * states + s];
        *usual += (*usual > 0 ? 0.02 : 1) * (squares / going + 1e-6 - *usual);
        for (size_t i = 0; i < lanes; i++)
            unroll->carried[s * lanes + i] +=
                share * 2 * errors[i] / ((float)*usual + errors[i] * errors[i]);
    }
}

// The reverse of add_errors: from the gradient of step t's features to those of earlier errors.
static void pass_back(const Unroll *unroll, size_t t) {
    const Task *task = unroll->task;
    const Batch *batch = &unroll->batches[t];
    const float *gradient = batch->deltas[0], *features = batch->values[0];
    size_t lanes = unroll->lanes;
    for (size_t s = 0, f = 0; s < task->state.count; f += 1 + task->is_angle[s++]) {
        float *carried = unroll->carried + s * lanes;
        if (!task->is_angle[s])
            add_scaled(carried, gain(unroll, f, s), gradient + f * lanes, lanes);
        for (size_t i = 0, at = f * lanes; task->is_angle[s] && i < lanes; i++, at++)
            carried[i] += gradient[at] * gain(unroll, f, s) *
                              (float)unscaled(unroll->scaling, f + 1, features[at + lanes]) -
                          gradient[at + lanes] * gain(unroll, f + 1, s) *
                              (float)unscaled(unroll->scaling, f, features[at]);
        for (size_t lag = 1; s < task->measured.count && lag <= MIN(t, task->data.history); lag++) {
            size_t lagged = lagged_feature(unroll, lag, s);
            add_scaled(row_of(unroll, unroll->adjoints, t - lag, s), gain(unroll, lagged, s),
                       gradient + lagged * lanes, lanes);
        }
    }
}

void unroll_train(Unroll *unroll, const Adam *adam, size_t count) {
    const Network *network = unroll->network;
    size_t states = unroll->scaling->states, size = states * unroll->lanes;
    memset(unroll->carried, 0, size * sizeof(float));
    memset(unroll->adjoints, 0, unroll->steps * size * sizeof(float));
    for (size_t t = unroll->steps; t-- > 0;) {
        Batch *batch = &unroll->batches[t];
        float *delta = batch->deltas[network->depth];
        add_loss_gradient(unroll, t, count);
        if (t == 0)
            network_loss(network, true, count, batch);
        for (size_t i = 0; i < size; i++)
            delta[i] = unroll->carried[i] + unroll->adjoints[t * size + i];
        network_backward(network, adam->parameters, t > 0, batch);
        if (t > 0)
            pass_back(unroll, t);
        batch_gather(network, batch, t * unroll->lanes, &unroll->wide);
    }
    network_update(network, adam, &unroll->wide);
}

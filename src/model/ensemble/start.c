#include "model/ensemble/start.h"

#include "model/ensemble/ensemble.h"
#include "model/linear.h"

#include <string.h>

prudent_status start_rescale_changes(Training *training, Arena *arena, prudent_error *error) {
    const Scaling *scaling = &training->scaling;
    const Transitions *data = training->data;
    Matrix weights = training->unseen = matrix_allocate(arena, scaling->features + 1, data->states);
    float *features = ALLOCATE(arena, float, scaling->features);
    double *squares = ALLOCATE(arena, double, data->states);
    TRY(arena_status(arena, error));
    TRY(linear_fit(scaling, data, NULL, data->count, true, weights, error));
    for (size_t row = 0; row < data->count; row++) {
        const double *state = transition_state(data, row);
        scaling_features(scaling, state, transition_action(data, row), 1, 1, features);
        for (size_t s = 0; s < data->states; s++) {
            double miss =
                transition_next(data, row)[s] - state[s] - AT(weights, scaling->features, s);
            for (size_t f = 0; f < scaling->features; f++)
                miss -= AT(weights, f, s) * features[f];
            squares[s] += miss * miss;
        }
    }

    // Much less than a thousandth would be lost to the rounding of the shortcut's floats.
    double *sd = (double *)scaling->change_sd;
    for (size_t s = 0; s < data->states; s++)
        sd[s] = clamp(sqrt(squares[s] / (double)data->count), 1e-3 * sd[s], sd[s]);
    return PRUDENT_OK;
}

// Adds weights in the user's units to a shortcut.
static void add_linear(const Training *training, Matrix weights, float *parameters) {
    const Scaling *scaling = &training->scaling;
    const Layer *shortcut = &training->network.shortcut;
    for (size_t s = 0; s < scaling->states; s++)
        for (size_t f = 0; scaling->change_sd[s] > 0 && f <= scaling->features; f++)
            parameters[f < scaling->features ? layer_weight(shortcut, f, s)
                                             : layer_bias(shortcut, s)] +=
                (float)(AT(weights, f, s) / scaling->change_sd[s]);
}

prudent_status start_linear(const Training *training, Member *member, Arena *arena,
                            prudent_error *error) {
    const Scaling *scaling = &training->scaling;
    Matrix weights = matrix_allocate(arena, scaling->features + 1, scaling->states);
    TRY(arena_status(arena, error));
    TRY(linear_fit(scaling, training->data, member->trained_on, member->training_count, true,
                   weights, error));
    vector_add(training->unseen.at, -1 / (double)training->task->model.ensemble.members, weights.at,
               weights.rows * weights.stride);
    vector_add(matrix_row(weights, scaling->features), -1, scaling->change_mean, scaling->states);
    network_silence(&training->network, member->kept);
    add_linear(training, weights, member->kept);
    for (size_t a = 0; a < training->task->action.count; a++)
        member_effects(training, member, member->kept, a,
                       member->linear_effects + a * scaling->states);
    return PRUDENT_OK;
}

void start_add_unseen(const Training *training, Member *member) {
    add_linear(training, training->unseen, member->kept);
}

// These two rewrite a layer so that under a new scaling it does what it did under the old.
static void rescale_inputs(const Layer *layer, const Scaling *old, const Scaling *new,
                           float *parameters) {
    for (size_t k = 0; k < layer->inputs; k++)
        for (size_t j = 0; j < layer->outputs; j++) {
            float *weight = &parameters[layer_weight(layer, k, j)];
            double slope = *weight * old->feature_scale[k];
            parameters[layer_bias(layer, j)] +=
                (float)(slope * (new->feature_mean[k] - old->feature_mean[k]));
            *weight = new->feature_scale[k] > 0 ? (float)(slope / new->feature_scale[k]) : 0;
        }
}

static void rescale_outputs(const Layer *layer, const Scaling *old, const Scaling *new, bool shift,
                            float *parameters) {
    for (size_t s = 0; s < MIN(new->states, layer->outputs); s++) {
        double inverse = new->change_sd[s] > 0 ? 1 / new->change_sd[s] : 0;
        for (size_t k = 0; k < layer->inputs; k++)
            parameters[layer_weight(layer, k, s)] *= (float)(old->change_sd[s] * inverse);
        float *bias = &parameters[layer_bias(layer, s)];
        *bias = (float)((*bias * old->change_sd[s] +
                         (shift ? old->change_mean[s] - new->change_mean[s] : 0)) *
                        inverse);
    }
}

prudent_status start_from_previous(const Training *training, const Arrays *previous,
                                   Member *members, Arena *arena, prudent_error *error) {
    const Network *network = &training->network;
    const Scaling *new = &training->scaling;
    size_t count = training->task->model.ensemble.members;
    bool linear = network->shortcut.outputs > 0;
    float *parameters = ALLOCATE(arena, float, count * network->size);
    TRY(arena_status(arena, error));
    Scaling old;
    if (scaling_open(training->task, previous, &old, NULL) ||
        ensemble_restore(network, count, previous, parameters, NULL))
        return PRUDENT_OK;

    for (Member *member = members; member < members + count;
         member++, parameters += network->size) {
        rescale_inputs(&network->layers[0], &old, new, parameters);
        rescale_inputs(&network->shortcut, &old, new, parameters);
        rescale_outputs(&network->layers[network->depth - 1], &old, new, !linear, parameters);
        rescale_outputs(&network->shortcut, &old, new, true, parameters);
        if (member_score(training, member, parameters) <
            member_score(training, member, member->kept))
            memcpy(member->kept, parameters, network->size * sizeof *parameters);
    }
    return PRUDENT_OK;
}

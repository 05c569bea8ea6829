#include "model/ensemble/ensemble.h"
#include "model/ensemble/member.h"

// Members are trained side by side in rounds, with a check on held-out data after each.
enum { ROUNDS = 50, MOST_CHECKED = 2048 };

typedef struct {
    Training training;
    Member *members;
    size_t last_step;
} Ensemble;

static void make_examples(const Scaling *scaling, const Transitions *data, float *example) {
    for (size_t row = 0; row < data->count; row++) {
        const double *state = transition_state(data, row), *next = transition_next(data, row);
        scaling_features(scaling, state, transition_action(data, row), 1, 1, example);
        example += scaling->features;
        for (size_t s = 0; s < scaling->states; s++) {
            double change = next[s] - state[s] - scaling->change_mean[s];
            *example++ = scaling->change_sd[s] > 0 ? (float)(change / scaling->change_sd[s]) : 0;
        }
    }
}

static void choose_settings(Task *task, Training *training) {
    EnsembleSettings *settings = &task->model.ensemble;
    size_t widest = 0;
    for (size_t l = 1; l < training->network.depth; l++)
        widest = MAX(widest, training->network.layers[l].inputs);
    if (isnan(settings->learning_rate))
        settings->learning_rate = 0.01 * MIN(1, 32 / (double)widest);
    if (!settings->steps && !settings->epochs)
        settings->steps = 12000;

    size_t batches = (training->training_count + settings->batch - 1) / settings->batch;
    training->batch = MIN(settings->batch, training->training_count);
    training->steps = settings->epochs ? settings->epochs * batches : settings->steps;
    training->learning_rate = settings->learning_rate;
    training->weight_decay = settings->weight_decay;
    training->balanced = settings->loss == LOSS_BALANCED;
    training->early_stopping = !settings->epochs;
}

// Rewrites a network so that under a new scaling it predicts what it did under the old.
static void rescale(const Network *network, const Scaling *old, const Scaling *new,
                    float *parameters) {
    const Layer *first = &network->layers[0], *last = &network->layers[network->depth - 1];
    for (size_t k = 0; k < first->inputs; k++)
        for (size_t j = 0; j < first->outputs; j++) {
            float *weight = &parameters[layer_weight(first, k, j)];
            double slope = *weight * old->feature_scale[k];
            parameters[layer_bias(first, j)] +=
                (float)(slope * (new->feature_mean[k] - old->feature_mean[k]));
            *weight = new->feature_scale[k] > 0 ? (float)(slope / new->feature_scale[k]) : 0;
        }
    for (size_t s = 0; s < new->states; s++) {
        double inverse = new->change_sd[s] > 0 ? 1 / new->change_sd[s] : 0;
        for (size_t k = 0; k < last->inputs; k++)
            parameters[layer_weight(last, k, s)] *= (float)(old->change_sd[s] * inverse);
        float *bias = &parameters[layer_bias(last, s)];
        *bias = (float)((*bias * old->change_sd[s] + old->change_mean[s] - new->change_mean[s]) *
                        inverse);
    }
}

// An earlier fit of another shape is of no use, and the members then keep their new weights.
static void start_from(const FitInput *input, const Scaling *scaling, float *parameters,
                       Ensemble *ensemble) {
    const Network *network = &ensemble->training.network;
    size_t members = input->task->model.ensemble.members;
    Scaling old;
    if (scaling_open(input->task, input->previous, &old, NULL) ||
        ensemble_restore(network, members, input->previous, parameters, NULL))
        return;
    for (Member *member = ensemble->members; member < ensemble->members + members; member++) {
        rescale(network, &old, scaling, member->kept);
        for (size_t i = 0; i < network->size; i++)
            member->adam.parameters[i] = member->kept[i];
    }
}

static void train_member(void *context, size_t member, int worker) {
    (void)worker;
    Ensemble *ensemble = context;
    member_train(&ensemble->training, &ensemble->members[member], ensemble->last_step);
}

static prudent_status train(const FitInput *input, Ensemble *ensemble, prudent_error *error) {
    size_t members = input->task->model.ensemble.members, steps = ensemble->training.steps;
    size_t rounds = ensemble->training.early_stopping ? ROUNDS : MAX(ROUNDS, steps / 1000);
    for (size_t round = 0; round < rounds; round++) {
        TRY(work_progress(input->options, "fitting the model", (double)round / (double)rounds,
                          error));
        ensemble->last_step = round + 1 == rounds ? steps : steps / rounds * (round + 1);
        work_parallel(input->options->threads, members, train_member, ensemble);
    }
    for (size_t m = 0; m < members; m++)
        if (!isfinite(ensemble->members[m].best_score))
            return FAIL_AT(error, task_place(input->task, "model.learning_rate"),
                           "training diverged; lower model.learning_rate");
    return PRUDENT_OK;
}

static prudent_status fit(const FitInput *input, Arrays *arrays, Arena *arena,
                          prudent_error *error) {
    const Transitions *data = input->data;
    const EnsembleSettings *settings = &input->task->model.ensemble;
    Scaling scaling;
    TRY(scaling_fit(input->task, data, arrays, error));
    TRY(scaling_open(input->task, arrays, &scaling, error));

    Ensemble ensemble = {.training.network = ensemble_network(input->task, &scaling),
                         .members = ALLOCATE(arena, Member, settings->members)};
    Training *training = &ensemble.training;
    float *examples = ALLOCATE(arena, float, data->count *(scaling.features + scaling.states));
    float *parameters = ALLOCATE(arena, float, settings->members * training->network.size);
    size_t *trained_on = ALLOCATE(arena, size_t, data->count);
    size_t *held_out = ALLOCATE(arena, size_t, MOST_CHECKED);
    TRY(arena_status(arena, error));

    make_examples(&scaling, data, examples);
    training->examples = examples;
    training->held_out = held_out;
    training->held_out_count =
        transitions_held_out(data, settings->holdout, MOST_CHECKED, held_out);
    for (size_t row = 0; row < data->count; row++)
        if (!transition_held_out(data, row, settings->holdout))
            trained_on[training->training_count++] = row;
    choose_settings(input->task, training);

    for (size_t m = 0; m < settings->members; m++)
        ensemble.members[m] =
            member_create(training, trained_on, random_stream(input->task->seed, RANDOM_MEMBER, m),
                          parameters + m * training->network.size, arena);
    TRY(arena_status(arena, error));
    if (input->previous)
        start_from(input, &scaling, parameters, &ensemble);
    TRY(train(input, &ensemble, error));
    return ensemble_store(&training->network, settings->members, parameters, arrays, error);
}

prudent_status ensemble_fit(const FitInput *input, Arrays *arrays, prudent_error *error) {
    Arena arena = {0};
    prudent_status status = fit(input, arrays, &arena, error);
    arena_free(&arena);
    return status;
}

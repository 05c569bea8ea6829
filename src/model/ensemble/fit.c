#include "model/ensemble/ensemble.h"
#include "model/ensemble/rounding.h"
#include "model/ensemble/start.h"

// Members are trained side by side in rounds, with a check on held-out data after each.
enum { ROUNDS = 30, USUAL_STEPS = 10000, UNROLLED_STEPS = 10 };

typedef struct {
    Training training;
    Member *members;
    Phase phase;
    size_t round, rounds;
    double *curve; // [ROUNDS][1 + members]: the step, and the held-out error of each member's best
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
        settings->steps = USUAL_STEPS;
    training->batch = MIN(settings->batch, training->data->count);
    training->unrolled = settings->loss == LOSS_MULTI_STEP ? UNROLLED_STEPS : 1;
    training->learning_rate = settings->learning_rate;
    training->weight_decay =
        isnan(settings->weight_decay) ? 1 / (double)training->data->count : settings->weight_decay;
    training->balanced = settings->loss != LOSS_ONE_STEP;
    training->early_stopping = !settings->epochs;
}

// With early stopping the first checks come soon, since little data is overfitted quickly.
static void train_member(void *context, size_t index, int worker) {
    (void)worker;
    const Ensemble *ensemble = context;
    const Training *training = &ensemble->training;
    double done = (double)(ensemble->round + 1) / (double)ensemble->rounds;
    if (ensemble->round == 0)
        member_begin(training, &ensemble->members[index]);
    member_train(
        training, &ensemble->phase, &ensemble->members[index],
        (size_t)((double)ensemble->phase.steps * (training->early_stopping ? done * done : done)));
}

static void record_round(const Ensemble *ensemble, size_t members) {
    double *row = ensemble->curve + ensemble->round * (1 + members);
    for (size_t m = 0; m < members; m++) {
        row[0] = MAX(row[0], (double)ensemble->members[m].step);
        row[1 + m] = fmin(exp(ensemble->members[m].best_score), 1e30);
    }
}

static prudent_status train(const FitInput *input, const char *stage, Phase phase,
                            Ensemble *ensemble, prudent_error *error) {
    size_t members = input->task->model.ensemble.members;
    ensemble->phase = phase;
    ensemble->rounds = ensemble->training.early_stopping ? ROUNDS : MAX(ROUNDS, phase.steps / 1000);
    for (ensemble->round = 0; ensemble->round < ensemble->rounds; ensemble->round++) {
        double done = (double)ensemble->members[0].step / (double)phase.steps;
        TRY(work_progress(input->options, stage, ensemble->round ? done : 0, error));
        work_parallel(input->options->threads, members, train_member, ensemble);
        if (ensemble->curve && !phase.unrolled)
            record_round(ensemble, members);
    }
    for (size_t m = 0; m < members; m++)
        if (!isfinite(ensemble->members[m].best_score))
            return FAIL_AT(error, task_place(input->task, "model.learning_rate"),
                           "training diverged; lower model.learning_rate");
    return PRUDENT_OK;
}

static prudent_status prepare(const FitInput *input, Arrays *arrays, Arena *arena,
                              Ensemble *ensemble, prudent_error *error) {
    const Transitions *data = input->data;
    size_t members = input->task->model.ensemble.members;
    Training *training = &ensemble->training;
    TRY(scaling_fit(input->task, data, arrays, error));
    TRY(scaling_open(input->task, arrays, &training->scaling, error));
    training->network = ensemble_network(input->task, &training->scaling);
    choose_settings(input->task, training);
    bool linear = training->network.shortcut.outputs > 0;
    if (linear)
        TRY(start_rescale_changes(training, arena, error));

    float *examples =
        ALLOCATE(arena, float, data->count *(training->scaling.features + data->states));
    float *parameters = ALLOCATE(arena, float, members * training->network.size);
    ensemble->members = ALLOCATE(arena, Member, members);
    TRY(arena_status(arena, error));
    make_examples(&training->scaling, data, examples);
    training->examples = examples;
    for (size_t m = 0; m < members; m++) {
        ensemble->members[m] = member_create(training, task_holdout(input->task, m),
                                             random_stream(input->task->seed, RANDOM_MEMBER, m),
                                             parameters + m * training->network.size, arena);
        TRY(arena_status(arena, error));
        if (linear)
            TRY(start_linear(training, &ensemble->members[m], arena, error));
    }
    return input->previous
               ? start_from_previous(training, input->previous, ensemble->members, arena, error)
               : PRUDENT_OK;
}

// A tenth as many unrolled steps take about as long as the plain ones.
static prudent_status fit(const FitInput *input, Arrays *arrays, Arena *arena,
                          prudent_error *error) {
    const EnsembleSettings *settings = &input->task->model.ensemble;
    Ensemble ensemble = {.training = {.task = input->task, .data = input->data}};
    const Training *training = &ensemble.training;
    TRY(prepare(input, arrays, arena, &ensemble, error));
    if (training->early_stopping)
        ensemble.curve =
            arrays_add(arrays, "model/curve", ARRAY_DOUBLE, SHAPE(ROUNDS, 1 + settings->members));

    size_t batches = (ensemble.members[0].training_count + training->batch - 1) / training->batch;
    size_t steps = settings->epochs ? settings->epochs * batches : settings->steps;
    TRY(train(input, "fitting the model", (Phase){steps, 1, false}, &ensemble, error));
    if (training->unrolled > 1)
        TRY(train(input, "fitting it over several steps", (Phase){steps / 10 + 1, 0.3, true},
                  &ensemble, error));
    TRY(ensemble_store(&training->network, settings->members, ensemble.members[0].kept, arrays,
                       error));
    TRY(model_assess(input, arrays, error));

    // Once they have been judged, the held-out rows need not go to waste. A refit has that from the
    // last fit.
    bool adds_unseen = training->network.shortcut.outputs && !input->previous;
    for (size_t m = 0; adds_unseen && m < settings->members; m++)
        start_add_unseen(training, &ensemble.members[m]);
    TRY(rounding_judge(training, ensemble.members[0].kept, arena, arrays, error));
    return ensemble_store(&training->network, settings->members, ensemble.members[0].kept, arrays,
                          error);
}

prudent_status ensemble_fit(const FitInput *input, Arrays *arrays, prudent_error *error) {
    Arena arena = {0};
    prudent_status status = fit(input, arrays, &arena, error);
    arena_free(&arena);
    return status;
}

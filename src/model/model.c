#include "model/model.h"

#include "data/observer.h"
#include "kernels/kernels.h"
#include "model/circles.h"
#include "model/ensemble/ensemble.h"
#include "model/gp/gp.h"
#include "model/scores.h"

static const ModelMethods *const METHODS[] = {
    [MODEL_ENSEMBLE] = &ensemble_methods,
    [MODEL_GP] = &gp_methods,
};

enum { FORECAST_BLOCK = 3 * LANES };

Model model_outline(const Task *task) {
    return (Model){
        .states = task->state.count, .actions = task->action.count, .history = history_size(task)};
}

static prudent_status open_kind(const Task *task, const Arrays *arrays, Arena *arena, Model *model,
                                prudent_error *error) {
    *model = model_outline(task);
    bool angular = circles_are_stored(task, arrays);
    return (angular ? &circle_methods : METHODS[task->model.kind])
        ->open(task, arrays, arena, model, error);
}

prudent_status model_open(const Task *task, const Arrays *arrays, Arena *arena, Model *model,
                          prudent_error *error) {
    TRY(open_kind(task, arrays, arena, model, error));
    return arrays_doubles(arrays, "model/rmse", SHAPE(model->states), &model->rmse, error);
}

prudent_status model_assess(const FitInput *input, Arrays *arrays, prudent_error *error) {
    Arena arena = {0};
    Model model;
    prudent_status status = open_kind(input->task, arrays, &arena, &model, error);
    if (!status)
        status = scores_hold_out(input->task, &model, input->data, arrays, error);
    arena_free(&arena);
    return status;
}

// Squares of larger numbers would overflow.
static prudent_status check_magnitudes(const Task *task, const Transitions *data,
                                       prudent_error *error) {
    for (size_t row = 0; row < data->count; row++)
        for (size_t i = 0; i < transition_width(data); i++) {
            double value = transition_state(data, row)[i];
            size_t state = i < data->states ? i : i - next_slot(task) - data->history;
            bool in_history = i >= next_slot(task) && state >= data->states;
            if (fabs(value) > 1e100 && !in_history)
                return FAIL_AT(error, task_place(task, "data"),
                               "the data has %g for '%s', which is too large to model", value,
                               state < data->states
                                   ? task->state.items[state].text
                                   : task->action.items[i - data->states].name.text);
        }
    return PRUDENT_OK;
}

prudent_status model_fit(const FitInput *input, Arrays *arrays, prudent_error *error) {
    if (input->data->count < FEWEST_TRANSITIONS)
        return FAIL_AT(error, task_place(input->task, "data"),
                       "the data gives %zu transitions, and a model needs at least %d; check dt, "
                       "data.history, "
                       "data.keep and the logs' gaps",
                       input->data->count, FEWEST_TRANSITIONS);
    TRY(check_magnitudes(input->task, input->data, error));
    bool angular = circles_apply(input->task, input->data);
    TRY((angular ? &circle_methods : METHODS[input->task->model.kind])->fit(input, arrays, error));
    return arrays_find(arrays, "model/rmse") ? PRUDENT_OK : model_assess(input, arrays, error);
}

struct Forecaster {
    const Model *model;
    const Forecast *forecast;
    double *inputs, *changes, *noise_sds; // the last two are [members][states][FORECAST_BLOCK]
    void *scratch;
};

static void forecast_block(void *context, size_t block, int worker) {
    (void)worker;
    const Forecaster *forecaster = context;
    const Forecast *forecast = forecaster->forecast;
    const Model *model = forecaster->model;
    size_t first = block * FORECAST_BLOCK, count = MIN(FORECAST_BLOCK, forecast->count - first);
    size_t member_stride = model->states * FORECAST_BLOCK;
    double *state = forecaster->inputs, *action = state + member_stride;
    for (size_t i = 0; i < count; i++) {
        for (size_t s = 0; s < model->states; s++)
            state[s * FORECAST_BLOCK + i] =
                forecast->state[(first + i) * forecast->state_stride + s];
        for (size_t a = 0; a < model->actions + model->history; a++)
            action[a * FORECAST_BLOCK + i] =
                forecast->action[(first + i) * forecast->action_stride + a];
    }
    for (size_t m = 0; m < model->members; m++)
        model->predict(model, m,
                       &(Prediction){round_up(count, LANES), FORECAST_BLOCK, state, action,
                                     forecaster->changes + m * member_stride,
                                     forecaster->noise_sds + m * member_stride},
                       forecaster->scratch);

    for (size_t i = 0; i < count; i++)
        for (size_t s = 0; s < model->states; s++) {
            size_t from = s * FORECAST_BLOCK + i, to = (first + i) * model->states + s;
            Summary change = summarise(forecaster->changes + from, model->members, member_stride);
            Summary noise = summarise(forecaster->noise_sds + from, model->members, member_stride);
            forecast->next[to] = state[from] + change.mean;
            if (forecast->epistemic_variance)
                forecast->epistemic_variance[to] = square(change.sd);
            if (forecast->aleatoric_variance)
                forecast->aleatoric_variance[to] = square(noise.mean) + square(noise.sd);
        }
}

Forecaster *forecaster_create(const Model *model, Arena *arena) {
    size_t outputs = model->members * model->states * FORECAST_BLOCK;
    Forecaster forecaster = {
        model,
        NULL,
        ALLOCATE(arena, double, (model->states + model->actions + model->history) * FORECAST_BLOCK),
        ALLOCATE(arena, double, outputs),
        ALLOCATE(arena, double, outputs),
        ALLOCATE(arena, char, model->scratch_bytes),
    };
    return arena_copy(arena, &forecaster, 1, sizeof forecaster);
}

void forecaster_run(Forecaster *forecaster, const Forecast *forecast) {
    forecaster->forecast = forecast;
    work_parallel(1, (forecast->count + FORECAST_BLOCK - 1) / FORECAST_BLOCK, forecast_block,
                  forecaster);
}

prudent_status model_forecast(const Model *model, const Forecast *forecast, prudent_error *error) {
    Arena arena = {0};
    Forecaster *forecaster = forecaster_create(model, &arena);
    prudent_status status = arena_status(&arena, error);
    if (!status)
        forecaster_run(forecaster, forecast);
    arena_free(&arena);
    return status;
}

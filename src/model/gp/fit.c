// From a task's transitions to a GP: standardises them, trains, and returns to the task's units.
#include "core/numeric.h"
#include "model/gp/gp.h"
#include "model/gp/select.h"
#include "model/gp/train.h"
#include "model/scaling.h"

// An exact GP's memory grows with the square of the rows, and its time with the cube.
enum { MOST_EXACT_ROWS = 2000 };

enum { USUAL_INDUCING = 100 };

// Stands for no precision at all, for an input that never moved, but can be divided by.
static const double LEAST_PRECISION = 1e-280;

typedef struct {
    const FitInput *input;
    const GpSettings *settings;
    Arrays *arrays;
    Arena arena;
    prudent_error *error;
    Scaling scaling;
    Training training;
} Fitter;

static double noise_floor(const Fitter *self, size_t state) {
    return task_state_number(self->input->task, &self->settings->min_noise_sd, state, 0);
}

static void standardise(double *values, size_t count, double mean, double scale) {
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] - mean) * scale;
}

static prudent_status gather_rows(Fitter *self) {
    const Transitions *data = self->input->data;
    const Scaling *scaling = &self->scaling;
    size_t features = scaling->features - scaling->actions;
    Matrix inputs = matrix_allocate(&self->arena, scaling->features, data->count);
    Matrix targets = matrix_allocate(&self->arena, data->states, data->count);
    double *floors = ALLOCATE(&self->arena, double, data->states);
    TRY(arena_status(&self->arena, self->error));

    Matrix rows = matrix_of(transition_state(data, 0), data->count, transition_width(data));
    matrix_transpose(targets, matrix_columns(rows, 0, data->states));
    fill_features(scaling->is_angle, targets, inputs);
    matrix_transpose(matrix_rows(inputs, features, scaling->actions),
                     matrix_columns(rows, data->states, scaling->actions));
    for (size_t d = 0; d < inputs.rows; d++)
        standardise(matrix_row(inputs, d), data->count, scaling->feature_mean[d],
                    scaling->feature_scale[d]);
    for (size_t s = 0; s < data->states; s++) {
        double scale = scaling->change_sd[s] > 0 ? 1 / scaling->change_sd[s] : 0;
        for (size_t row = 0; row < data->count; row++)
            AT(targets, s, row) = transition_next(data, row)[s] - AT(targets, s, row);
        standardise(matrix_row(targets, s), data->count, scaling->change_mean[s], scale);
        floors[s] = noise_floor(self, s) * scale;
    }
    self->training.inputs = inputs;
    self->training.targets = targets;
    self->training.noise_floor = floors;
    return PRUDENT_OK;
}

// A scale that was or is degenerate starts afresh.
static double log_or(double value, double otherwise) {
    return value > 1e-4 && value < 1e4 ? log(value) : otherwise;
}

// An earlier fit of another kind or shape is of no use.
static prudent_status start_from_previous(Fitter *self) {
    Gp last;
    if (gp_read(self->input->task, self->input->previous, &self->arena, &last, NULL))
        return arena_status(&self->arena, self->error);
    const Scaling *scaling = &self->scaling;
    for (size_t s = 0; s < scaling->states; s++) {
        double *numbers = matrix_row(self->training.hyper, s), sd = scaling->change_sd[s];
        for (size_t d = 0; d < scaling->features; d++)
            numbers[d] =
                log_or(scaling->feature_scale[d] / sqrt(AT(last.posterior.precision, s, d)), 1);
        numbers[scaling->features] = log_or(sqrt(last.posterior.prior_variance[s]) / sd, 0);
        numbers[scaling->features + 1] = hyper_raw_noise(
            exp(log_or(sqrt(last.noise_variance[s]) / sd, -4)), self->training.noise_floor[s]);
    }
    self->training.warm = true;
    return PRUDENT_OK;
}

static void restore_units(const Fitter *self, const Gp *gp) {
    const Scaling *scaling = &self->scaling;
    const Expansion *posterior = &gp->posterior;
    for (size_t d = 0; d < posterior->inputs; d++) {
        double scale = scaling->feature_scale[d];
        for (size_t i = 0; i < posterior->count; i++)
            AT(posterior->centres, d, i) =
                scaling->feature_mean[d] + (scale > 0 ? AT(posterior->centres, d, i) / scale : 0);
        for (size_t s = 0; s < posterior->outputs; s++)
            AT(posterior->precision, s, d) =
                fmax(AT(posterior->precision, s, d) * square(scale), LEAST_PRECISION);
    }
    for (size_t s = 0; s < posterior->outputs; s++) {
        double sd = scaling->change_sd[s];
        double noise_sd = sd * hyper_noise_sd(matrix_row(self->training.hyper, s),
                                              posterior->inputs, self->training.noise_floor[s]);
        Matrix explained = expansion_explained(posterior, s);
        vector_scale(explained.at, square(sd), explained.rows * explained.stride);
        vector_scale(matrix_row(posterior->weights, s), sd, posterior->count);
        posterior->bias[s] = scaling->change_mean[s];
        posterior->prior_variance[s] *= square(sd);
        gp->noise_variance[s] = square(fmax(noise_sd, noise_floor(self, s)));
    }
}

static prudent_status write_posterior(Fitter *self, const Training *training) {
    Gp gp = {.noise_variance = ALLOCATE(&self->arena, double, training->targets.rows)};
    TRY(gp_condition(training, self->input->options, &self->arena, &gp.posterior, self->error));
    restore_units(self, &gp);
    gp_write(&gp, self->arrays);
    return arena_status(&self->arrays->arena, self->error);
}

// With so little data none can be spared, so the error is measured on a posterior that lacks the
// held-out rows, and the one that is kept has them all.
static prudent_status assess_without_held_out(Fitter *self) {
    const Transitions *data = self->input->data;
    size_t *kept = ALLOCATE(&self->arena, size_t, data->count), count = 0;
    for (size_t row = 0; kept && row < data->count; row++)
        if (!transition_held_out(data, row, task_holdout(self->input->task, 0)))
            kept[count++] = row;
    Training partial = self->training;
    partial.inputs = matrix_allocate(&self->arena, partial.inputs.rows, count);
    partial.targets = matrix_allocate(&self->arena, partial.targets.rows, count);
    TRY(arena_status(&self->arena, self->error));
    take_columns(partial.inputs, self->training.inputs, kept);
    take_columns(partial.targets, self->training.targets, kept);
    TRY(write_posterior(self, &partial));
    return model_assess(self->input, self->arrays, self->error);
}

static prudent_status fit(Fitter *self) {
    const Task *task = self->input->task;
    const GpSettings *settings = self->settings;
    size_t rows = self->input->data->count;
    if (settings->approximation == APPROXIMATION_EXACT && rows > MOST_EXACT_ROWS)
        return FAIL_AT(self->error, task_place(task, "model.approximation"),
                       "an exact GP takes at most %d transitions, and there are %zu; use fitc",
                       MOST_EXACT_ROWS, rows);
    TRY(scaling_fit(task, self->input->data, self->arrays, self->error));
    TRY(scaling_open(task, self->arrays, &self->scaling, self->error));

    size_t inputs = self->scaling.features;
    size_t inducing = settings->inducing ? settings->inducing : USUAL_INDUCING;
    self->training = (Training){
        .approximation = (Approximation)settings->approximation,
        .prune_inducing = !settings->inducing,
        .learn_inducing = settings->learn_inducing,
        .optimizer = settings->optimizer == GP_OPTIMIZER_ADAM ? OPTIMIZER_ADAM : OPTIMIZER_LBFGS,
        .epochs = settings->epochs,
        .learning_rate = settings->learning_rate,
        .hyper = matrix_allocate(&self->arena, task->state.count, hyper_count(inputs)),
        .inducing = matrix_allocate(&self->arena, inputs, MIN(inducing, rows)),
    };
    TRY(gather_rows(self));
    if (self->input->previous)
        TRY(start_from_previous(self));
    TRY(gp_train(&self->training, self->input->options, self->error));
    TRY(assess_without_held_out(self));
    return write_posterior(self, &self->training);
}

prudent_status gp_fit(const FitInput *input, Arrays *arrays, prudent_error *error) {
    GpSettings *settings = &input->task->model.gp;
    if (settings->optimizer == GP_OPTIMIZER_AUTO)
        settings->optimizer = input->task->controller.policy.optimizer == OPTIMIZER_ADAM
                                  ? GP_OPTIMIZER_ADAM
                                  : GP_OPTIMIZER_LBFGS;
    Fitter fitter = {input, settings, arrays, .error = error};
    prudent_status status = fit(&fitter);
    arena_free(&fitter.arena);
    return status;
}

// The hyperparameters come from the exact likelihood of a few well-spread rows, which is quick and
// has none of the sparse likelihoods' bias about the noise. Only the posterior reads every row.
#include "model/gp/train.h"

#include "core/numeric.h"
#include "model/gp/select.h"

#include <string.h>

enum {
    SUBSET = 200,        // rows for the hyperparameters
    POOL = 2000,         // rows that those and the inducing points are chosen from and tuned on
    FEW_ROWS = 400,      // up to here, a warm start may have been misled, so cold ones run too
    INDUCING_EPOCHS = 30 // of L-BFGS; the greedy choice is already close
};

// In nats.
static const double TOLERANCE = 0.01;

static const double COLD_LENGTHSCALES[] = {2, 8};

typedef struct {
    Evidence *evidence;
    Minimiser *minimiser;
    double *precision, *trial;
} Worker;

typedef struct {
    Training *training;
    const prudent_options *options;
    Arena *arena;
    prudent_error *error;
    Worker *workers;
    Matrix pool_inputs, pool_targets;

    // The step in progress: its regression, but for each output's targets.
    Regression regression;
    Matrix targets;
    bool cold;
    double *losses;     // [outputs]
    Matrix by_inducing; // [outputs * inputs][count]
    const double *numbers;
    double *gradient;
    Expansion *posterior;
} Trainer;

static int worker_count(const Trainer *self) {
    return (int)MIN((size_t)self->options->threads, self->training->targets.rows);
}

static prudent_status begin_step(Trainer *self, Approximation approximation, Matrix inputs,
                                 Matrix targets, Matrix inducing) {
    self->regression = (Regression){approximation, inputs, .inducing = inducing, .jitter = JITTER};
    self->targets = targets;
    for (int k = 0; k < worker_count(self); k++)
        self->workers[k] = (Worker){evidence_create(self->arena, inputs.rows, inducing.columns),
                                    minimiser_create(self->arena, hyper_count(inputs.rows)),
                                    ALLOCATE(self->arena, double, inputs.rows),
                                    ALLOCATE(self->arena, double, hyper_count(inputs.rows))};
    return arena_status(self->arena, self->error);
}

static void for_each_output(Trainer *self, WorkItem *do_output) {
    work_parallel(worker_count(self), self->targets.rows, do_output, self);
}

static HyperLoss output_loss(const Trainer *self, size_t output, int worker) {
    HyperLoss loss = {self->workers[worker].evidence, self->regression,
                      self->training->noise_floor[output],
                      .precision = self->workers[worker].precision};
    loss.regression.targets = matrix_row(self->targets, output);
    return loss;
}

static Descent descent_of(const Training *training, SmoothFunction *loss, void *context) {
    return (Descent){loss,
                     context,
                     training->optimizer,
                     training->epochs,
                     training->learning_rate,
                     .tolerance = TOLERANCE};
}

static void fit_output(void *context, size_t output, int worker) {
    const Trainer *self = context;
    const Worker *own = &self->workers[worker];
    Matrix hyper = matrix_rows(self->training->hyper, output, 1);
    HyperLoss loss = output_loss(self, output, worker);
    Descent descent = descent_of(self->training, hyper_loss, &loss);
    double best = minimise(own->minimiser, &descent, hyper.at);
    for (size_t k = 0; k < COUNT_OF(COLD_LENGTHSCALES) && (self->cold || isinf(best)); k++) {
        hyper_start(own->trial, self->regression.inputs.rows, COLD_LENGTHSCALES[k],
                    loss.noise_floor);
        double value = minimise(own->minimiser, &descent, own->trial);
        if (value < best)
            memcpy(hyper.at, own->trial, hyper.columns * sizeof(double));
        best = fmin(best, value);
    }
}

// Copies out up to `count` rows of the pool that best cover it, under the present lengthscales.
static prudent_status choose_rows(Trainer *self, size_t count, double enough, Matrix *inputs,
                                  Matrix *targets) {
    Matrix hyper = self->training->hyper;
    Matrix precision = matrix_allocate(self->arena, hyper.rows, self->pool_inputs.rows);
    size_t *chosen = ALLOCATE(self->arena, size_t, count);
    *inputs = matrix_allocate(self->arena, self->pool_inputs.rows, count);
    *targets = matrix_allocate(self->arena, hyper.rows, count);
    TRY(arena_status(self->arena, self->error));
    for (size_t a = 0; a < hyper.rows; a++)
        hyper_precision(matrix_row(hyper, a), precision.columns, matrix_row(precision, a));
    TRY(select_points(self->pool_inputs, precision, enough, &count, chosen, self->error));
    inputs->columns = targets->columns = count;
    take_columns(*inputs, self->pool_inputs, chosen);
    take_columns(*targets, self->pool_targets, chosen);
    return PRUDENT_OK;
}

static prudent_status fit_hyperparameters(Trainer *self, bool cold) {
    Matrix inputs = self->pool_inputs, targets = self->pool_targets;
    if (inputs.columns > SUBSET)
        TRY(choose_rows(self, SUBSET, -INFINITY, &inputs, &targets));
    TRY(begin_step(self, APPROXIMATION_EXACT, inputs, targets, inputs));
    self->cold = cold && self->training->optimizer == OPTIMIZER_LBFGS;
    for_each_output(self, fit_output);
    return PRUDENT_OK;
}

static void sparse_output(void *context, size_t output, int worker) {
    Trainer *self = context;
    size_t inputs = self->regression.inputs.rows, first = output * hyper_count(inputs);
    HyperLoss loss = output_loss(self, output, worker);
    loss.by_inducing = matrix_rows(self->by_inducing, output * inputs, inputs);
    self->losses[output] = hyper_loss(&loss, self->numbers + first, self->gradient + first);
}

// The numbers are every output's hyperparameters, then the inducing points.
static double sparse_loss(void *context, const double *numbers, double *gradient) {
    Trainer *self = context;
    size_t inputs = self->regression.inputs.rows, count = self->by_inducing.columns;
    size_t first = self->targets.rows * hyper_count(inputs);
    self->numbers = numbers;
    self->gradient = gradient;
    self->regression.inducing = matrix_of(numbers + first, inputs, count);
    for_each_output(self, sparse_output);

    double sum = 0;
    memset(gradient + first, 0, inputs * count * sizeof *gradient);
    for (size_t a = 0; a < self->targets.rows; a++) {
        sum += self->losses[a];
        for (size_t d = 0; d < inputs; d++)
            vector_add(gradient + first + d * count, 1,
                       matrix_row(self->by_inducing, a * inputs + d), count);
    }
    return sum;
}

static prudent_status learn_inducing(Trainer *self, Matrix inducing) {
    const Training *training = self->training;
    Matrix hyper = training->hyper;
    size_t first = hyper.rows * hyper.columns, size = first + inducing.rows * inducing.columns;
    double *numbers = ALLOCATE(self->arena, double, size);
    Minimiser *minimiser = minimiser_create(self->arena, size);
    self->by_inducing = matrix_allocate(self->arena, hyper.rows * inducing.rows, inducing.columns);
    TRY(begin_step(self, training->approximation, self->pool_inputs, self->pool_targets, inducing));

    Matrix free_hyper = matrix_of(numbers, hyper.rows, hyper.columns);
    Matrix free_inducing = matrix_of(numbers + first, inducing.rows, inducing.columns);
    matrix_copy(free_hyper, hyper);
    matrix_copy(free_inducing, inducing);
    Descent descent = descent_of(training, sparse_loss, self);
    if (descent.optimizer == OPTIMIZER_LBFGS)
        descent.evaluations = MIN(descent.evaluations, INDUCING_EPOCHS);
    minimise(minimiser, &descent, numbers);
    matrix_copy(hyper, free_hyper);
    matrix_copy(inducing, free_inducing);
    return PRUDENT_OK;
}

// Of the signal's: what is far below every output's noise, or no more than the jitter adds.
static double negligible_variance(const Training *training) {
    size_t inputs = training->inputs.rows;
    double least = INFINITY;
    for (size_t a = 0; a < training->hyper.rows; a++) {
        const double *numbers = matrix_row(training->hyper, a);
        least = fmin(least, square(hyper_noise_sd(numbers, inputs, training->noise_floor[a]) /
                                   exp(numbers[inputs])));
    }
    return fmax(0.01 * least, 2 * JITTER * (double)training->hyper.rows);
}

static prudent_status place_inducing(Trainer *self) {
    Training *training = self->training;
    Matrix chosen, unused;
    TRY(choose_rows(self, training->inducing.columns,
                    training->prune_inducing ? negligible_variance(training) : -INFINITY, &chosen,
                    &unused));
    training->inducing.columns = chosen.columns;
    matrix_copy(training->inducing, chosen);
    if (chosen.columns == training->inputs.columns)
        training->approximation = APPROXIMATION_EXACT;
    else if (training->learn_inducing)
        TRY(learn_inducing(self, training->inducing));
    return PRUDENT_OK;
}

// Should a factorisation fail, more noise and jitter always mend it.
static void condition_output(void *context, size_t output, int worker) {
    enum { ATTEMPTS = 8 };
    Trainer *self = context;
    HyperLoss loss = output_loss(self, output, worker);
    hyper_apply(&loss, matrix_row(self->training->hyper, output));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        self->losses[output] = evidence_loss(loss.evidence, &loss.regression);
        if (isfinite(self->losses[output])) {
            evidence_posterior(loss.evidence, &loss.regression, self->posterior, output);
            return;
        }
        loss.regression.noise_variance *= 10;
        loss.regression.jitter *= 10;
    }
}

static prudent_status report(const Trainer *self, double fraction) {
    return work_progress(self->options, "fitting the model", fraction, self->error);
}

static prudent_status train(Trainer *self) {
    const Training *training = self->training;
    size_t inputs = training->inputs.rows, rows = training->inputs.columns;
    size_t pool = MIN(rows, MAX(POOL, 2 * training->inducing.columns));
    self->pool_inputs = matrix_allocate(self->arena, inputs, pool);
    self->pool_targets = matrix_allocate(self->arena, training->targets.rows, pool);
    TRY(arena_status(self->arena, self->error));
    take_columns(self->pool_inputs, training->inputs, NULL);
    take_columns(self->pool_targets, training->targets, NULL);
    for (size_t a = 0; !training->warm && a < training->hyper.rows; a++)
        hyper_start(matrix_row(training->hyper, a), inputs, 1, training->noise_floor[a]);

    TRY(report(self, 0));
    TRY(fit_hyperparameters(self, !training->warm || rows <= FEW_ROWS));
    TRY(report(self, 0.4));
    if (!training->warm && rows > SUBSET) // those rows were chosen under guessed lengthscales
        TRY(fit_hyperparameters(self, false));
    TRY(report(self, 0.6));
    if (training->approximation != APPROXIMATION_EXACT)
        TRY(place_inducing(self));
    return report(self, 1);
}

static prudent_status condition(Trainer *self) {
    const Training *training = self->training;
    TRY(begin_step(self, training->approximation, training->inputs, training->targets,
                   self->posterior->centres));
    for_each_output(self, condition_output);
    if (!all_finite(self->losses, training->targets.rows))
        return FAIL(self->error, PRUDENT_FAILED, "the GP's kernel matrix could not be factorised");
    return PRUDENT_OK;
}

static prudent_status with_scratch(Trainer trainer, prudent_status (*work)(Trainer *)) {
    Arena scratch = {0};
    trainer.arena = &scratch;
    trainer.workers = ALLOCATE(&scratch, Worker, trainer.training->targets.rows);
    trainer.losses = ALLOCATE(&scratch, double, trainer.training->targets.rows);
    prudent_status status = arena_status(&scratch, trainer.error);
    if (status == PRUDENT_OK)
        status = work(&trainer);
    arena_free(&scratch);
    return status;
}

prudent_status gp_train(Training *training, const prudent_options *options, prudent_error *error) {
    return with_scratch((Trainer){training, options, .error = error}, train);
}

prudent_status gp_condition(const Training *training, const prudent_options *options, Arena *arena,
                            Expansion *posterior, prudent_error *error) {
    bool exact = training->approximation == APPROXIMATION_EXACT;
    Matrix centres = exact ? training->inputs : training->inducing;
    *posterior =
        expansion_allocate(arena, centres.rows, training->targets.rows, centres.columns, true);
    TRY(arena_status(arena, error));
    matrix_copy(posterior->centres, centres);
    Training given = *training;
    return with_scratch((Trainer){&given, options, .error = error, .posterior = posterior},
                        condition);
}

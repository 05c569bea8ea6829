#include "model/scores.h"

#include "kernels/matrix.h"
#include "model/linear.h"
#include "model/open_loop.h"

enum { HELD_OUT_STEPS = 20, MOST_HELD_OUT = 4096, MOST_RATIOS = 1 << 21, FEWEST_WINDOWS = 8 };
#define ALL_MEMBERS SIZE_MAX

typedef struct {
    const Transitions *data;
    Model least_squares;
    OpenLoop model, linear;
    Scores scores; // sums, until they are finished
    size_t *counts;
    size_t starts[WINDOWS], lengths[WINDOWS], waiting;

    Scores bands;   // to judge by, or else...
    double *ratios; // ...[steps][states][capacity] errors in SDs, to make them from
    size_t capacity;
} Scorer;

static prudent_status scorer_open(const Task *task, const Model *model, const Arrays *arrays,
                                  const Transitions *data, size_t steps, Arena *arena, Scorer *self,
                                  prudent_error *error) {
    *self = (Scorer){.data = data,
                     .scores = {steps, data->states, 0,
                                ALLOCATE(arena, double, steps *SCORE_KINDS * data->states)},
                     .counts = ALLOCATE(arena, size_t, steps)};
    TRY(least_squares_open(task, arrays, arena, &self->least_squares, error));
    self->model = open_loop_create(task, model, data, steps, arena);
    self->linear = open_loop_create(task, &self->least_squares, data, steps, arena);
    return arena_status(arena, error);
}

static void tally(Scorer *self, size_t window, const double *errors) {
    const Scores *scores = &self->scores;
    double moved[MAX_STATES] = {0};
    for (size_t t = 0; t < self->lengths[window]; self->counts[t++]++)
        for (size_t s = 0; s < scores->states; s++) {
            size_t at = (t * scores->states + s) * WINDOWS + window, row = self->starts[window] + t;
            moved[s] += transition_next(self->data, row)[s] - transition_state(self->data, row)[s];
            scores_at(scores, t + 1, SCORE_RMSE)[s] += square(errors[at]);
            scores_at(scores, t + 1, SCORE_HOLD_RMSE)[s] += square(moved[s]);
            scores_at(scores, t + 1, SCORE_LINEAR_RMSE)[s] += square(self->linear.mean_error[at]);

            scores_at(scores, t + 1, SCORE_MAE)[s] += fabs(errors[at]);
            scores_at(scores, t + 1, SCORE_HOLD_MAE)[s] += fabs(moved[s]);

            double ratio =
                errors[at] == 0 ? 0 : MIN(fabs(errors[at]) / sqrt(self->model.variance[at]), 1e100);
            if (self->ratios)
                self->ratios[(t * scores->states + s) * self->capacity + self->counts[t]] = ratio;
            else
                scores_at(scores, t + 1, SCORE_COVERAGE)[s] +=
                    ratio <= scores_at(&self->bands, MIN(t + 1, self->bands.steps), SCORE_BAND)[s];
        }
}

static void flush(Scorer *self, size_t member) {
    if (!self->waiting)
        return;
    open_loop_run(&self->model, self->starts, self->lengths, self->waiting);
    open_loop_run(&self->linear, self->starts, self->lengths, self->waiting);
    size_t cells = self->scores.steps * self->scores.states * WINDOWS;
    for (size_t window = 0; window < self->waiting; window++)
        tally(self, window,
              member == ALL_MEMBERS ? self->model.mean_error : self->model.errors + member * cells);
    self->waiting = 0;
}

static void add_window(Scorer *self, size_t start, size_t length, size_t member) {
    self->starts[self->waiting] = start;
    self->lengths[self->waiting++] = length;
    if (self->waiting == WINDOWS)
        flush(self, member);
}

// Drops the steps that too few windows reached, and turns the sums into means.
static void finish(Scorer *self, size_t fewest) {
    Scores *scores = &self->scores;
    while (scores->steps > 1 && self->counts[scores->steps - 1] < fewest)
        scores->steps--;
    scores->windows = self->counts[scores->steps - 1];
    for (size_t t = 0; t < scores->steps; t++)
        for (ScoreKind kind = 0; kind < SCORE_BAND; kind++)
            for (size_t s = 0; s < scores->states; s++) {
                double *value = &scores_at(scores, t + 1, kind)[s];
                *value = MIN(*value / (double)self->counts[t], 1e300);
                *value = kind < SCORE_COVERAGE ? sqrt(*value) : *value;
            }
}

// Overlapping windows are few independent ones, and few samples understate a tail.
static void calibrate(const Scorer *self) {
    const Scores *scores = &self->scores;
    for (size_t t = 0; t < scores->steps; t++)
        for (size_t s = 0; s < scores->states; s++) {
            size_t count = self->counts[t], inside = 0;
            double *ratios = self->ratios + (t * scores->states + s) * self->capacity;
            double band = quantile(ratios, count, 0.95) * (1 + (double)(t + 1) / (double)count);

            for (size_t i = 0; i < count; i++)
                inside += ratios[i] <= band;
            scores_at(scores, t + 1, SCORE_BAND)[s] = band;
            scores_at(scores, t + 1, SCORE_COVERAGE)[s] = (double)inside / (double)count;
        }
}

// Where each member held out a part of its own, each is judged alone on that part.
static prudent_status hold_out(const Task *task, const Model *model, const Transitions *data,
                               Arrays *arrays, Arena *arena, prudent_error *error) {
    Scorer self;
    TRY(scorer_open(task, model, arrays, data, HELD_OUT_STEPS, arena, &self, error));
    size_t folds = task_folds(task), cells = HELD_OUT_STEPS * data->states;
    size_t most = MIN(MIN(MOST_HELD_OUT, MOST_RATIOS / cells) / folds, data->count);
    size_t *rows = ALLOCATE(arena, size_t, most);
    self.capacity = most * folds;
    self.ratios = ALLOCATE(arena, double, cells *self.capacity);
    TRY(arena_status(arena, error));
    for (size_t fold = 0; fold < folds; fold++) {
        Holdout holdout = task_holdout(task, fold);
        size_t count = transitions_held_out(data, holdout, most, rows),
               member = folds > 1 ? fold : ALL_MEMBERS;
        for (size_t i = 0; i < count; i++)
            add_window(&self, rows[i], transitions_reach(data, rows[i], &holdout, HELD_OUT_STEPS),
                       member);
        flush(&self, member);
    }
    finish(&self, MAX(FEWEST_WINDOWS, self.counts[0] / 20));
    calibrate(&self);
    arrays_put(arrays, "model/scores", ARRAY_DOUBLE,
               SHAPE(self.scores.steps, SCORE_KINDS, data->states), self.scores.values);
    arrays_put(arrays, "model/rmse", ARRAY_DOUBLE, SHAPE(data->states),
               scores_at(&self.scores, 1, SCORE_RMSE));
    return arena_status(&arrays->arena, error);
}

prudent_status scores_hold_out(const Task *task, const Model *model, const Transitions *data,
                               Arrays *arrays, prudent_error *error) {
    TRY(least_squares_fit(task, data, arrays, error));
    Arena arena = {0};
    prudent_status status = hold_out(task, model, data, arrays, &arena, error);
    arena_free(&arena);
    return status;
}

prudent_status scores_open(const Task *task, const Arrays *arrays, Scores *scores,
                           prudent_error *error) {
    const Array *array = NULL;
    TRY(arrays_get(arrays, "model/scores", ARRAY_DOUBLE,
                   SHAPE(ANY_SIZE, SCORE_KINDS, task->state.count), &array, error));
    *scores = (Scores){array->shape.size[0], task->state.count, 0, array->data};
    return scores->steps ? PRUDENT_OK
                         : FAIL_AT(error, (Place){.file = arrays->file}, "it holds no scores");
}

// Of a very long log, an even sample of windows says as much. They are scored in a fixed number of
// parts, whose sums are then added in order, so that threads do not change them.
enum { MOST_WINDOWS = 200000, PARTS = 32, PART_WINDOWS = 4 * WINDOWS };

typedef struct {
    Scorer *workers;
    Scores sums[PARTS];
    size_t *counts; // [PARTS][steps]
    size_t first_row, row_step;
} Survey;

static void score_part(void *context, size_t part, int worker) {
    const Survey *survey = context;
    Scorer *self = &survey->workers[worker];
    size_t steps = survey->sums[part].steps;
    size_t row = survey->first_row + part * PART_WINDOWS * survey->row_step;
    self->scores = survey->sums[part];
    self->counts = survey->counts + part * steps;
    for (size_t i = 0; i < PART_WINDOWS && row < self->data->count; i++, row += survey->row_step)
        add_window(self, row, transitions_reach(self->data, row, NULL, steps), ALL_MEMBERS);
    flush(self, ALL_MEMBERS);
}

prudent_status scores_measure(const Task *task, const Model *model, const Arrays *arrays,
                              const Transitions *data, size_t steps, const prudent_options *options,
                              Arena *arena, Scores *scores, prudent_error *error) {
    Survey survey = {.row_step = data->count / MOST_WINDOWS + 1};
    size_t part_rows = PART_WINDOWS * survey.row_step, cells = steps * SCORE_KINDS * data->states;
    size_t parts = MIN(PARTS, data->count / part_rows + 1);
    int threads = (int)MIN((size_t)options->threads, parts);
    survey.workers = ALLOCATE(arena, Scorer, (size_t)threads);
    survey.counts = ALLOCATE(arena, size_t, parts * steps);
    for (size_t part = 0; part < parts; part++)
        survey.sums[part] = (Scores){steps, data->states, 0, ALLOCATE(arena, double, cells)};
    TRY(arena_status(arena, error));
    for (Scorer *each = survey.workers; each < survey.workers + threads; each++) {
        TRY(scorer_open(task, model, arrays, data, steps, arena, each, error));
        TRY(scores_open(task, arrays, &each->bands, error));
    }
    for (; survey.first_row < data->count; survey.first_row += parts * part_rows) {
        TRY(work_progress(options, "checking", (double)survey.first_row / (double)data->count,
                          error));
        work_parallel(threads, parts, score_part, &survey);
    }

    Scorer total = {.scores = survey.sums[0], .counts = survey.counts};
    for (size_t part = 1; part < parts; part++) {
        vector_add(total.scores.values, 1, survey.sums[part].values, cells);
        for (size_t t = 0; t < steps; t++)
            total.counts[t] += survey.counts[part * steps + t];
    }
    finish(&total, 1);
    *scores = total.scores;
    return PRUDENT_OK;
}

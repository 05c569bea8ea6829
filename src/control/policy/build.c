// From a task, its data and its model to a search, and from the search's result to stored arrays.
#include "control/policy/costs.h"
#include "control/policy/particles/particles.h"
#include "control/policy/policy.h"
#include "control/policy/rollout.h"
#include "control/policy/search.h"
#include "control/policy/starts.h"
#include "control/response.h"
#include "model/gp/gp.h"
#include "model/scaling.h"

#include <string.h>

// Logged rows that stand for them all.
enum { SAMPLE = 1024 };

// A policy cannot plan again, so it must see further than a planner: where it is known, to the end
// of an episode.
enum { SHORTEST_HORIZON = 60, LONGEST_EPISODE = 200 };

enum { LBFGS_EPOCHS = 150, ADAM_EPOCHS = 100 };

// Of search: between episodes, for the last of a series of fits, and from nothing.
enum { PROVISIONAL_ROUNDS = 1, LAST_ROUNDS = 3, ONLY_ROUNDS = 6 };

typedef struct {
    const BuildInput *input;
    Fitted *fitted;
    Task *task;
    Arena arena;
    prudent_error *error;
    Matrix sample; // [rows][slots]
    Costs costs;
    Starts starts;
    double low[MAX_ACTIONS], high[MAX_ACTIONS];
    bool steered[MAX_STATES];
    Affine mirror;
    PolicySearch search;
    SearchResult result;
} Builder;

// Resolves the horizon, and which states the guard steers.
static prudent_status measure_response(Builder *self) {
    Task *task = self->task;
    if (!task->controller.horizon && task_has_plant(task))
        task->controller.horizon = MIN(task_decisions(task), LONGEST_EPISODE);
    if (task->controller.horizon && !task_is_guarded(task))
        return PRUDENT_OK;
    size_t horizon = 0;
    uint8_t steered[MAX_STATES];
    TRY(response_measure(self->fitted, self->input->data, &self->arena, &horizon, steered,
                         self->error));
    for (size_t s = 0; s < task->state.count; s++)
        self->steered[s] = steered[s];
    if (!task->controller.horizon)
        task->controller.horizon = MAX(horizon, SHORTEST_HORIZON);
    return PRUDENT_OK;
}

static prudent_status take_sample(Builder *self) {
    const Transitions *data = self->input->data;
    self->sample = matrix_allocate(&self->arena, MIN(data->count, SAMPLE), transition_width(data));
    TRY(arena_status(&self->arena, self->error));
    for (size_t i = 0; i < self->sample.rows; i++)
        memcpy(matrix_row(self->sample, i),
               transition_state(data, i * data->count / self->sample.rows),
               self->sample.columns * sizeof(double));
    return PRUDENT_OK;
}

// Sines and cosines keep their natural scale, however little of the circle the data has seen.
static prudent_status frame_features(Builder *self) {
    const Task *task = self->task;
    Matrix states = matrix_allocate(&self->arena, task->state.count, self->sample.rows);
    Matrix visited = matrix_allocate(&self->arena, feature_count(task), self->sample.rows);
    double *centre = ALLOCATE(&self->arena, double, visited.rows);
    double *scale = ALLOCATE(&self->arena, double, visited.rows);
    TRY(arena_status(&self->arena, self->error));
    matrix_transpose(states, matrix_columns(self->sample, 0, states.rows));
    fill_features(task->is_angle, states, visited);
    for (size_t s = 0, d = 0; s < states.rows; s++)
        for (int part = 0; part <= task->is_angle[s]; part++, d++) {
            Summary feature = summarise(matrix_row(visited, d), visited.columns, 1);
            bool moves = feature.sd > 1e-13 * fabs(feature.mean);
            centre[d] = feature.mean;
            scale[d] = task->is_angle[s] ? M_SQRT1_2 : moves ? feature.sd : 1 + fabs(feature.mean);
        }
    self->search.visited = visited;
    self->search.improvement.frame = (Frame){centre, scale};
    return PRUDENT_OK;
}

// Each state x goes to 2 start - x.
static prudent_status mirror_features(Builder *self) {
    const Task *task = self->task;
    Matrix gain = matrix_allocate(&self->arena, feature_count(task), feature_count(task));
    self->mirror = (Affine){gain, ALLOCATE(&self->arena, double, gain.rows), NULL};
    TRY(arena_status(&self->arena, self->error));
    for (size_t s = 0, d = 0; s < task->state.count; d += 1 + task->is_angle[s++]) {
        double twice = 2 * self->starts.centre[s];
        if (task->is_angle[s]) {
            AT(gain, d, d) = -cos(twice);
            AT(gain, d + 1, d + 1) = cos(twice);
            AT(gain, d, d + 1) = AT(gain, d + 1, d) = sin(twice);
        } else {
            AT(gain, d, d) = -1;
            self->mirror.bias[d] = twice;
        }
    }
    return PRUDENT_OK;
}

// As long as the horizon again, but not past the end of an episode.
static size_t guarded_tail(const Task *task) {
    size_t horizon = task->controller.horizon;
    size_t end = task_has_plant(task) ? MAX(task_decisions(task), horizon) : SIZE_MAX;
    return task_is_guarded(task) ? MIN(horizon, end - horizon) : 0;
}

// A Gaussian over the state cannot say how a rate limit will hold an action back.
static bool has_moments(const Task *task) {
    bool limited = false;
    for (size_t a = 0; a < task->action.count; a++)
        limited |= task_max_change(task, a) < task->action.items[a].max - task->action.items[a].min;
    return task->model.kind == MODEL_GP && !limited;
}

static Objective *match_moments(Builder *self) {
    const Task *task = self->task;
    const Gp *gp = self->fitted->model.self;
    size_t states = task->state.count, actions = task->action.count, risks = budget_count(task);
    size_t *features = ALLOCATE(&self->arena, size_t, feature_count(task));
    Term **terms = costs_terms(&self->costs, &self->arena);
    if (self->arena.exhausted)
        return NULL;
    for (size_t s = 0, d = 0, wave = states; s < states; s++)
        for (int part = 0; part <= task->is_angle[s]; part++)
            features[d++] = task->is_angle[s] ? wave++ : s;
    RolloutProblem problem = {
        .states = states,
        .actions = actions,
        .basis = self->result.law.basis.count,
        .horizon = task->controller.horizon,
        .is_angle = task->is_angle,
        .features = features,
        .low = self->low,
        .high = self->high,
        .model = &gp->posterior,
        .noise_variance = task->controller.policy.propagate_noise ? gp->noise_variance : NULL,
        .start_count = self->starts.count,
        .starts = self->starts.items,
        .risks = risks,
        .terms = terms,
        .ending = terms[1 + risks],
        .ended_cost = self->costs.ended_cost,
        .guard = task_is_guarded(task) ? guard_term(&self->arena, &self->costs,
                                                    &self->fitted->coverage, self->steered)
                                       : NULL,
        .tail = guarded_tail(task),
    };
    return self->arena.exhausted ? NULL : rollout_create(&self->arena, &problem);
}

static Objective *follow_particles(Builder *self) {
    const Task *task = self->task;
    ParticleProblem problem = {
        .costs = &self->costs,
        .model = &self->fitted->model,
        .starts = &self->starts,
        .low = self->low,
        .high = self->high,
        .basis = self->result.law.basis.count,
        .horizon = task->controller.horizon,
        .particles = task->controller.policy.particles,
        .noisy = task->controller.policy.propagate_noise,
        .key = random_key(task->seed, RANDOM_PARTICLES, self->input->data->count),
        .guard = task_is_guarded(task) ? &self->fitted->coverage : NULL,
        .steered = self->steered,
        .tail = guarded_tail(task),
    };
    return particles_create(&self->arena, &problem);
}

// An earlier policy of another shape, or an earlier planner, is simply not resumed.
static prudent_status start_result(Builder *self) {
    const Arrays *previous = self->input->previous;
    size_t risks = budget_count(self->task);
    SearchResult *result = &self->result;
    *result = (SearchResult){policy_law(self->task, &self->arena),
                             .multipliers = ALLOCATE(&self->arena, double, risks),
                             .values = ALLOCATE(&self->arena, double, 1 + risks)};
    TRY(arena_status(&self->arena, self->error));
    for (size_t k = 0; k < risks; k++)
        result->multipliers[k] = fmax(self->task->controller.policy.lambda, 0);
    result->resumed = previous && !law_read(previous, &result->law, NULL);
    if (result->resumed)
        matrix_read(previous, "controller/multipliers", matrix_of(result->multipliers, 1, risks),
                    NULL);
    return PRUDENT_OK;
}

static prudent_status pose_search(Builder *self) {
    const PolicySettings *settings = &self->task->controller.policy;
    const BuildInput *input = self->input;
    size_t threads = MIN((size_t)input->options->threads, search_width(settings->restarts));
    Objective **objectives = ALLOCATE(&self->arena, Objective *, threads);
    for (size_t k = 0; objectives && k < threads; k++)
        objectives[k] = has_moments(self->task) ? match_moments(self) : follow_particles(self);
    double staying = 0;
    for (size_t k = 0; k < self->starts.count; k++)
        staying += costs_of_staying(&self->costs, self->starts.items[k].mean, &self->arena);
    size_t rounds = !isnan(settings->lambda) && self->task->learn.episodes ? 1
                    : input->provisional                                   ? PROVISIONAL_ROUNDS
                    : self->result.resumed                                 ? LAST_ROUNDS
                                                                           : ONLY_ROUNDS;
    self->search = (PolicySearch){
        .improvement = {objectives, (int)threads, .optimizer = settings->optimizer,
                        .learning_rate = settings->learning_rate,
                        .step_cost = self->costs.step_cost},
        .rounds = settings->rounds ? settings->rounds : rounds,
        .restarts = settings->restarts,
        .epochs = settings->epochs,
        .key = random_key(self->task->seed, RANDOM_POLICY, input->data->count),
        .mirror = &self->mirror,
        .budgets = self->costs.budgets,
        .capped = isnan(settings->lambda),
        .idle_cost = staying / (double)self->starts.count * (double)self->task->controller.horizon,
        .last = !input->provisional,
    };
    TRY(frame_features(self));
    return mirror_features(self);
}

// The median over the data, against which `act` reports its uncertainty.
static prudent_status store_usual_variance(Builder *self) {
    Matrix sample = self->sample;
    size_t states = self->task->state.count, count = sample.rows;
    double *next = ALLOCATE(&self->arena, double, count *states);
    double *variance = ALLOCATE(&self->arena, double, count *states);
    double *usual =
        arrays_add(&self->fitted->arrays, "controller/usual_variance", ARRAY_DOUBLE, SHAPE(states));
    TRY(arena_status(&self->arena, self->error));
    TRY(arena_status(&self->fitted->arrays.arena, self->error));
    TRY(model_forecast(&self->fitted->model,
                       &(Forecast){count, sample.at, sample.at + states, sample.stride,
                                   sample.stride, next, variance, NULL},
                       self->error));
    Matrix by_state = matrix_of(next, states, count);
    matrix_transpose(by_state, matrix_of(variance, count, states));
    for (size_t s = 0; s < states; s++)
        usual[s] = quantile(matrix_row(by_state, s), count, 0.5);
    return PRUDENT_OK;
}

static prudent_status build(Builder *self) {
    const Task *task = self->task;
    const Transitions *data = self->input->data;
    PolicySettings *settings = &self->task->controller.policy;
    if (!settings->epochs)
        settings->epochs = settings->optimizer == OPTIMIZER_ADAM ? ADAM_EPOCHS : LBFGS_EPOCHS;
    for (size_t a = 0; a < task->action.count; a++)
        fitted_action_range(self->fitted, a, &self->low[a], &self->high[a]);
    TRY(measure_response(self));
    TRY(take_sample(self));
    TRY(costs_open(task, data, &self->arena, &self->costs, self->error));
    TRY(starts_choose(task, data, &self->arena, &self->starts, self->error));
    TRY(start_result(self));
    TRY(pose_search(self));
    TRY(policy_search(&self->search, self->input->options, &self->result, self->error));
    *self->input->gradient_evaluations += self->result.evaluations;

    Arrays *arrays = &self->fitted->arrays;
    size_t risks = budget_count(task);
    law_write(&self->result.law, arrays);
    matrix_write(matrix_of(self->result.values, 1, 1 + risks), "controller/outlook", arrays);
    matrix_write(matrix_of(self->result.multipliers, 1, risks), "controller/multipliers", arrays);
    matrix_write(matrix_of(self->costs.parameters, 1, task->parameters.count),
                 "controller/parameters", arrays);
    return store_usual_variance(self);
}

prudent_status policy_build(const BuildInput *input, Fitted *fitted, prudent_error *error) {
    Builder builder = {input, fitted, &fitted->task, .error = error};
    prudent_status status = build(&builder);
    arena_free(&builder.arena);
    return status;
}

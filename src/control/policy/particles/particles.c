#include "control/policy/particles/particles.h"

#include "control/policy/particles/actor.h"
#include "model/scaling.h"

#include <string.h>

// What a gauge adds to: the cost, a risk, or nothing.
typedef struct {
    Gauge *gauge;
    size_t total;
} Reader;

// Matrices have a column for each particle, and one member's particles lie together.
typedef struct {
    Objective objective;
    ParticleProblem problem;
    size_t states, actions, count;
    Actor actor;
    Reader *readers;
    size_t reader_count;
    Gauge *ending; // or NULL

    Matrix path;     // each step's state and then its action, so that a step's slots are adjacent
    Matrix draws;    // [steps * states]
    Matrix readings; // [steps * reader_count]
    Matrix alive;    // [steps + 1]: the chance that the episode reaches each step

    Matrix adjoint, slopes; // by one step's slots: of the whole loss, and of one gauge
    Matrix carried;         // by the step's actions, through the next ones that a rate limit held
    Matrix noise;           // its SD going forward, and the derivative by that going back
    double *weights, *to_go;
    const double **inputs;
    double **slope_rows;
    void *scratch, *pull_back_work;
} Particles;

// Points `inputs` at the step's slots, and returns them.
static Matrix visit(const Particles *self, size_t step) {
    Matrix slots =
        matrix_rows(self->path, step * (self->states + self->actions), self->adjoint.rows);
    for (size_t slot = 0; slot < slots.rows; slot++)
        self->inputs[slot] = matrix_row(slots, slot);
    return slots;
}

static Matrix state_rows(const Particles *self, Matrix slots) {
    return matrix_rows(slots, 0, self->states);
}

static Matrix action_rows(const Particles *self, Matrix slots) {
    return matrix_rows(slots, self->states, self->actions);
}

static Matrix next_rows(const Particles *self, Matrix slots) {
    return matrix_rows(slots, self->states + self->actions, self->states);
}

// One member's columns of the slots, or of derivatives by them, with the change in the next state.
static Prediction member_rows(const Particles *self, Matrix slots, size_t member) {
    size_t share = self->count / self->problem.model->members, first = member * share;
    return (Prediction){share,
                        slots.stride,
                        slots.at + first,
                        action_rows(self, slots).at + first,
                        next_rows(self, slots).at + first,
                        self->problem.noisy ? self->noise.at + first : NULL};
}

static double action_before(const Particles *self, size_t step, size_t action, size_t particle) {
    return step ? AT(self->path,
                     (step - 1) * (self->states + self->actions) + self->states + action, particle)
                : task_rest_action(self->problem.costs->task, action);
}

static void limit_rates(const Particles *self, size_t step, Matrix actions) {
    for (size_t a = 0; a < self->actions; a++) {
        double most = task_max_change(self->problem.costs->task, a);
        for (size_t i = 0; isfinite(most) && i < self->count; i++) {
            double last = action_before(self, step, a, i);
            AT(actions, a, i) = clamp(AT(actions, a, i), last - most, last + most);
        }
    }
}

// An action that was held back follows the one before it, and not the law.
static void carry_back(const Particles *self, size_t step, Matrix actions, Matrix by_actions) {
    for (size_t a = 0; a < self->actions; a++) {
        double most = task_max_change(self->problem.costs->task, a);
        for (size_t i = 0; isfinite(most) && i < self->count; i++) {
            double last = action_before(self, step, a, i);
            double slope = AT(by_actions, a, i) + AT(self->carried, a, i);
            bool held = AT(actions, a, i) == last - most || AT(actions, a, i) == last + most;
            AT(self->carried, a, i) = held ? slope : 0;
            AT(by_actions, a, i) = held ? 0 : slope;
        }
    }
}

static void predict_changes(const Particles *self, Matrix slots) {
    const Model *model = self->problem.model;
    for (size_t member = 0; member < model->members; member++) {
        Prediction rows = member_rows(self, slots, member);
        model->predict(model, member, &rows, self->scratch);
    }
}

// next = state + change + noise_sd draw
VECTORISED static void advance(const Particles *self, size_t step, Matrix slots) {
    actor_act(&self->actor, state_rows(self, slots), action_rows(self, slots));
    limit_rates(self, step, action_rows(self, slots));
    predict_changes(self, slots);
    double *restrict next = next_rows(self, slots).at;
    const double *draws = matrix_row(self->draws, step * self->states);
    for (size_t i = 0; i < self->states * self->count; i++)
        next[i] += slots.at[i] + self->noise.at[i] * draws[i];
}

static double *reading(const Particles *self, size_t step, size_t reader) {
    return matrix_row(self->readings, step * self->reader_count + reader);
}

// In the tail only the last reader, which is the guard, is read. The others' readings stay 0.
static size_t first_reader(const Particles *self, size_t step) {
    return step < self->problem.horizon ? 0 : self->reader_count - 1;
}

static double ended_cost(const Particles *self, size_t step) {
    return step < self->problem.horizon ? self->problem.costs->ended_cost : 0;
}

// The step that ends an episode still has its cost and risks. Later ones have only `ended_cost`. A
// particle has ended as far as it has ever gone toward that: a product of the softened chances
// would end one that only lingers nearby.
static void predict(Objective *objective, double *values) {
    Particles *self = (Particles *)objective;
    size_t count = self->count, steps = steps_with_tail(objective, self->problem.tail);
    memset(values, 0, (1 + objective->risks) * sizeof *values);
    for (size_t step = 0; step < steps; step++) {
        const double *alive = matrix_row(self->alive, step);
        advance(self, step, visit(self, step));
        for (size_t k = first_reader(self, step); k < self->reader_count; k++) {
            Gauge *gauge = self->readers[k].gauge;
            gauge->measure(gauge, self->inputs, reading(self, step, k));
            values[self->readers[k].total] += vector_dot(alive, reading(self, step, k), count);
        }
        if (!self->ending)
            continue;
        double *next = matrix_row(self->alive, step + 1);
        self->ending->measure(self->ending, self->inputs, next);
        for (size_t i = 0; i < count; i++) {
            values[0] += (1 - alive[i]) * ended_cost(self, step);
            next[i] = MIN(alive[i], 1 - next[i]);
        }
    }
    vector_scale(values, 1 / (double)count, 1 + objective->risks);

    // A gauge stands in for what is not finite, which would hide a model that has run away.
    if (!all_finite(visit(self, steps - 1).at, self->adjoint.rows * count))
        values[0] = NAN;
}

// adjoint += the derivatives of scale mean(shares gauge)
static void add_gauge(const Particles *self, Gauge *gauge, double scale, const double *shares) {
    memmove(self->weights, shares, self->count * sizeof *shares);
    vector_scale(self->weights, scale / (double)self->count, self->count);
    matrix_clear(self->slopes);
    gauge->pull_back(gauge, self->inputs, self->weights, self->slope_rows);
    vector_add(self->adjoint.at, 1, self->slopes.at, self->slopes.rows * self->count);
}

// `to_go` is the derivative by the chance of reaching the next step, and becomes that for this one.
static void add_ending(const Particles *self, size_t step, const double *weights) {
    for (size_t i = 0; i < self->count; i++) {
        bool furthest = AT(self->alive, step + 1, i) < AT(self->alive, step, i);
        self->weights[i] = furthest ? self->to_go[i] : 0;
        self->to_go[i] -= self->weights[i] + weights[0] * ended_cost(self, step);
    }
    add_gauge(self, self->ending, -1, self->weights);
    for (size_t k = 0; k < self->reader_count; k++)
        vector_add(self->to_go, weights[self->readers[k].total], reading(self, step, k),
                   self->count);
}

// For a model that has no derivatives of its own, and whose noise is the same everywhere. The step
// is long, since a GP's variance has few good digits.
static void pull_back_by_differences(const Particles *self, Matrix slots) {
    Matrix moved = self->slopes, by_next = next_rows(self, self->adjoint);
    for (size_t turn = 0; turn < 2 * (self->states + self->actions); turn++) {
        size_t slot = turn / 2;
        double nudge = (turn % 2 ? 100 : -100) * self->problem.costs->nudges[slot];
        matrix_copy(moved, slots);
        for (size_t i = 0; i < self->count; i++)
            AT(moved, slot, i) += nudge;
        predict_changes(self, moved);
        for (size_t s = 0; s < self->states; s++)
            for (size_t i = 0; i < self->count; i++)
                AT(self->adjoint, slot, i) +=
                    AT(by_next, s, i) * AT(next_rows(self, moved), s, i) / (2 * nudge);
    }
}

// The reverse of `advance`. It leaves the derivatives by the state in place of the next state's.
static void retreat(const Particles *self, size_t step, Matrix slots) {
    const Model *model = self->problem.model;
    Matrix adjoint = self->adjoint, by_next = next_rows(self, adjoint);
    size_t size = self->states * self->count;
    if (self->problem.noisy)
        vector_multiply(self->noise.at, by_next.at, matrix_row(self->draws, step * self->states),
                        size);
    if (!model->pull_back)
        pull_back_by_differences(self, slots);
    for (size_t member = 0; model->pull_back && member < model->members; member++) {
        Prediction rows = member_rows(self, slots, member), by = member_rows(self, adjoint, member);
        model->pull_back(
            model, member, &rows,
            &(Sensitivity){by.change, by.noise_sd, (double *)by.state, (double *)by.action},
            self->pull_back_work);
    }
    carry_back(self, step, action_rows(self, slots), action_rows(self, adjoint));
    actor_pull_back(&self->actor, state_rows(self, slots), action_rows(self, adjoint),
                    state_rows(self, adjoint), &self->objective.gradient);
    vector_add(by_next.at, 1, adjoint.at, size);
    matrix_clear(matrix_rows(adjoint, 0, self->states + self->actions));
}

// A gauge that reads 0 everywhere is at its least, and so flat; the cost alone can go lower.
static bool is_flat(const Particles *self, size_t step, size_t reader) {
    const double *values = reading(self, step, reader);
    return reader > 0 && vector_dot(values, values, self->count) == 0;
}

static void differentiate(Objective *objective, const double *weights) {
    Particles *self = (Particles *)objective;
    law_clear(&objective->gradient);
    matrix_clear(self->adjoint);
    matrix_clear(self->carried);
    memset(self->to_go, 0, self->count * sizeof *self->to_go);
    for (size_t step = steps_with_tail(objective, self->problem.tail); step-- > 0;) {
        Matrix slots = visit(self, step);
        for (size_t k = first_reader(self, step); k < self->reader_count; k++) {
            double weight = weights[self->readers[k].total];
            if (weight != 0 && !is_flat(self, step, k))
                add_gauge(self, self->readers[k].gauge, weight, matrix_row(self->alive, step));
        }
        if (self->ending)
            add_ending(self, step, weights);
        retreat(self, step, slots);
    }
}

// Each row gets the same normal quantiles, in its own order, so that it has mean 0 and variance 1.
static void stratify(Matrix draws, Random *random, size_t *order, double *quantiles) {
    size_t count = draws.columns;
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        quantiles[i] = normal_quantile(((double)i + 0.5) / (double)count);
    }
    vector_scale(quantiles, sqrt((double)count / vector_dot(quantiles, quantiles, count)), count);
    for (size_t row = 0; row < draws.rows; row++) {
        random_shuffle(random, order, count);
        for (size_t i = 0; i < count; i++)
            AT(draws, row, i) = quantiles[order[i]];
    }
}

// The members take turns along the starts, so that each meets as many of them as it can.
static void scatter(const Particles *self, size_t *order) {
    const Starts *starts = self->problem.starts;
    size_t members = self->problem.model->members, share = self->count / members;
    Random random = {self->problem.key, 0};
    stratify(state_rows(self, self->path), &random, order, self->weights);
    stratify(self->draws, &random, order, self->weights);
    for (size_t i = 0; i < self->count; i++) {
        size_t turn = i % share * members + i / share;
        Gaussian start = starts->items[turn * starts->count / self->count];
        for (size_t s = 0; s < self->states; s++)
            AT(self->path, s, i) =
                start.mean[s] + sqrt(AT(start.covariance, s, s)) * AT(self->path, s, i);
        for (size_t step = 0; step < self->alive.rows; step++)
            AT(self->alive, step, i) = 1;
    }
}

static void add_readers(Particles *self, Arena *arena) {
    const ParticleProblem *problem = &self->problem;
    const Costs *costs = problem->costs;
    const Task *task = costs->task;
    Reader *next = self->readers;
    *next++ = (Reader){cost_gauge(arena, costs, self->count), 0};
    for (size_t h = 0, risk = 1; h < task->hazards.count; h++)
        if (!isnan(task->hazards.items[h].budget))
            *next++ = (Reader){
                condition_gauge(arena, costs, &task->hazards.items[h].when.formula, self->count),
                risk++};
    if (problem->guard)
        *next =
            (Reader){guard_gauge(arena, costs, problem->guard, problem->steered, self->count), 0};
    if (task->terminate.formula.count)
        self->ending = condition_gauge(arena, costs, &task->terminate.formula, self->count);
}

Objective *particles_create(Arena *arena, const ParticleProblem *problem) {
    const Task *task = problem->costs->task;
    const Model *model = problem->model;
    size_t states = model->states, actions = model->actions, slots = extra_slot(task);
    size_t risks = budget_count(task), readers = 1 + risks + (problem->guard != NULL);
    size_t horizon = problem->horizon, steps = horizon + problem->tail;
    size_t count =
        round_up(MAX(problem->particles, problem->starts->count), model->members * LANES);
    Particles outline = {
        {risks, horizon, horizon, law_allocate(arena, feature_count(task), actions, problem->basis),
         law_allocate(arena, feature_count(task), actions, problem->basis), predict, differentiate},
        *problem,
        states,
        actions,
        count,
        .readers = ALLOCATE(arena, Reader, readers),
        .reader_count = readers,
        .path = matrix_allocate(arena, steps * (states + actions) + states, count),
        .draws = matrix_allocate(arena, steps * states, count),
        .readings = matrix_allocate(arena, steps * readers, count),
        .alive = matrix_allocate(arena, steps + 1, count),
        .adjoint = matrix_allocate(arena, slots, count),
        .slopes = matrix_allocate(arena, slots, count),
        .carried = matrix_allocate(arena, actions, count),
        .noise = matrix_allocate(arena, states, count),
        .weights = ALLOCATE(arena, double, count),
        .to_go = ALLOCATE(arena, double, count),
        .inputs = ALLOCATE(arena, const double *, slots),
        .slope_rows = ALLOCATE(arena, double *, slots),
        .scratch = arena_allocate(arena, model->scratch_bytes, 1),
        .pull_back_work = model->pull_back ? model->pull_back_work(model, arena) : NULL,
    };
    Particles *self = arena_copy(arena, &outline, 1, sizeof outline);
    size_t *order = ALLOCATE(arena, size_t, count);
    if (arena->exhausted)
        return NULL;

    for (size_t slot = 0; slot < slots; slot++)
        self->slope_rows[slot] = matrix_row(self->slopes, slot);
    scatter(self, order);
    add_readers(self, arena);
    self->actor = actor_create(arena, &self->objective.law, task->is_angle, problem->low,
                               problem->high, count);
    return arena->exhausted ? NULL : &self->objective;
}

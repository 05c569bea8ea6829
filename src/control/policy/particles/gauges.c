#include "control/policy/particles/gauges.h"

#include "formula/gradient.h"
#include "model/scaling.h"

#include <string.h>

// The guard's charge for a step that is a whole range outside the data, in steps' costs, and the
// distance over which it sets in, which spares the descent a corner.
static const double GUARD_WEIGHT = 20, GUARD_ONSET = 0.02;

typedef struct {
    Gauge gauge;
    FormulaTape tape;
    const double *parameters;
    double scale, fallback; // as in an Integrand
    double *weights;
} FormulaGauge;

static void scale_finite(const double *values, size_t count, double scale, double fallback,
                         double *result) {
    for (size_t i = 0; i < count; i++)
        result[i] = isfinite(values[i]) ? scale * values[i] : fallback;
}

static void measure_formula(Gauge *gauge, const double *const *inputs, double *values) {
    const FormulaGauge *self = (FormulaGauge *)gauge;
    scale_finite(formula_record(&self->tape, inputs, self->parameters), self->tape.values.columns,
                 self->scale, self->fallback, values);
}

static void pull_back_formula(Gauge *gauge, const double *const *inputs, const double *weights,
                              double *const *slopes) {
    const FormulaGauge *self = (FormulaGauge *)gauge;
    scale_finite(weights, self->tape.values.columns, self->scale, NAN, self->weights);
    formula_record(&self->tape, inputs, self->parameters);
    formula_backward(&self->tape, self->weights, slopes);
}

static Gauge *formula_gauge(Arena *arena, const Costs *costs, const Formula *formula, double scale,
                            double fallback, size_t particles) {
    FormulaGauge self = {{measure_formula, pull_back_formula},
                         formula_tape(arena, formula, particles),
                         costs->parameters,
                         scale,
                         fallback,
                         ALLOCATE(arena, double, particles)};
    return arena_copy(arena, &self, 1, sizeof self);
}

Gauge *condition_gauge(Arena *arena, const Costs *costs, const Formula *condition,
                       size_t particles) {
    Formula *truth = ALLOCATE(arena, Formula, 1);
    if (!truth || !formula_truth(condition, arena, truth))
        return NULL;
    return formula_gauge(arena, costs, truth, 1, 1, particles);
}

// A gauge whose value at a particle depends on that particle alone.
typedef struct {
    Gauge gauge;
    const Costs *costs;
    size_t particles;
    double *values; // twice as many as the particles
    Matrix rows, by_rows, misses;
    const Coverage *coverage;
    const bool *steered;
} Pointwise;

// `rows` gets the next state followed by each angle's sine and cosine, and `misses` each row of the
// goal less its target. The cost is 1 - exp(-|misses|^2 / 2).
static void measure_goal(Gauge *gauge, const double *const *inputs, double *values) {
    const Pointwise *self = (Pointwise *)gauge;
    const Task *task = self->costs->task;
    size_t count = self->particles;
    for (size_t s = 0, wave = task->state.count; s < task->state.count; s++) {
        const double *next = inputs[next_slot(task) + s];
        memcpy(matrix_row(self->rows, s), next, count * sizeof *next);
        if (task->is_angle[s]) {
            kernels()->sincos(next, count, matrix_row(self->rows, wave),
                              matrix_row(self->rows, wave + 1));
            wave += 2;
        }
    }
    matrix_multiply(self->misses, 1, self->costs->weights, self->rows);
    memset(values, 0, count * sizeof *values);
    for (size_t row = 0; row < self->misses.rows; row++)
        for (size_t i = 0; i < count; i++) {
            AT(self->misses, row, i) -= self->costs->targets[row];
            values[i] -= square(AT(self->misses, row, i)) / 2;
        }
    kernels()->unary(MATH_EXP, values, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] = 1 - values[i];
}

static void pull_back_goal(Gauge *gauge, const double *const *inputs, const double *weights,
                           double *const *slopes) {
    const Pointwise *self = (Pointwise *)gauge;
    const Task *task = self->costs->task;
    Matrix rows = self->rows, by_rows = self->by_rows;
    measure_goal(gauge, inputs, self->values);
    for (size_t row = 0; row < self->misses.rows; row++)
        for (size_t i = 0; i < self->particles; i++)
            AT(self->misses, row, i) *= weights[i] * (1 - self->values[i]);
    matrix_clear(by_rows);
    matrix_add_cross(by_rows, 1, self->costs->weights, self->misses);
    for (size_t s = 0, wave = task->state.count; s < task->state.count; s++) {
        double *slope = slopes[next_slot(task) + s];
        memcpy(slope, matrix_row(by_rows, s), self->particles * sizeof *slope);
        if (task->is_angle[s]) {
            add_angle_slope(matrix_rows(rows, wave, 2), matrix_rows(by_rows, wave, 2), slope);
            wave += 2;
        }
    }
}

static void measure_callback(Gauge *gauge, const double *const *inputs, double *values) {
    const Pointwise *self = (Pointwise *)gauge;
    const Costs *costs = self->costs;
    task_reward(costs->task, inputs, costs->parameters, self->particles, NULL, values);
    scale_finite(values, self->particles, -1, costs->worst_cost, values);
}

static void locate(const Pointwise *self, const double *const *inputs, size_t axes) {
    for (size_t axis = 0; axis < axes; axis++)
        coverage_locate(self->coverage, axis, inputs[axis], self->particles,
                        matrix_row(self->rows, axis));
}

// With e the distance outside the data, of the action where it is taken and of the state that it
// leads to, the charge is weight e^2 / (e + onset).
static void measure_guard(Gauge *gauge, const double *const *inputs, double *values) {
    const Pointwise *self = (Pointwise *)gauge;
    const Task *task = self->costs->task;
    double weight = GUARD_WEIGHT * self->costs->step_cost;
    memset(values, 0, self->particles * sizeof *values);
    locate(self, inputs, next_slot(task));
    coverage_add_actions(self->coverage, self->rows.at, self->particles, values);
    locate(self, inputs + next_slot(task), task->state.count);
    coverage_add_states(self->coverage, self->rows.at, self->steered, self->particles, values);
    for (size_t i = 0; i < self->particles; i++)
        values[i] *= weight * values[i] / (values[i] + GUARD_ONSET);
}

static void measure_any(void *context, const double *const *inputs, size_t count, double *values) {
    (void)count;
    Gauge *gauge = context;
    gauge->measure(gauge, inputs, values);
}

static void pull_back_by_differences(Gauge *gauge, const double *const *inputs,
                                     const double *weights, double *const *slopes) {
    const Pointwise *self = (Pointwise *)gauge;
    costs_differences(self->costs, measure_any, gauge, inputs, self->particles, self->values,
                      slopes);
    for (size_t slot = 0; slot < extra_slot(self->costs->task); slot++)
        vector_multiply(slopes[slot], slopes[slot], weights, self->particles);
}

static Pointwise *pointwise(Arena *arena, Gauge gauge, const Costs *costs, size_t rows,
                            size_t particles) {
    Pointwise self = {gauge,
                      costs,
                      particles,
                      ALLOCATE(arena, double, 2 * particles),
                      matrix_allocate(arena, rows, particles),
                      matrix_allocate(arena, rows, particles),
                      .misses = matrix_allocate(arena, costs->weights.rows, particles)};
    return arena_copy(arena, &self, 1, sizeof self);
}

Gauge *cost_gauge(Arena *arena, const Costs *costs, size_t particles) {
    const Task *task = costs->task;
    if (!costs->weights.rows && !task->callbacks.reward)
        return formula_gauge(arena, costs, &task->reward.formula, -1, costs->worst_cost, particles);
    Gauge gauge = costs->weights.rows ? (Gauge){measure_goal, pull_back_goal}
                                      : (Gauge){measure_callback, pull_back_by_differences};
    return (Gauge *)pointwise(arena, gauge, costs, costs->weights.columns, particles);
}

Gauge *guard_gauge(Arena *arena, const Costs *costs, const Coverage *coverage, const bool *steered,
                   size_t particles) {
    Pointwise *self = pointwise(arena, (Gauge){measure_guard, pull_back_by_differences}, costs,
                                next_slot(costs->task), particles);
    if (self) {
        self->coverage = coverage;
        self->steered = steered;
    }
    return (Gauge *)self;
}

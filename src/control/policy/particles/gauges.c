#include "control/policy/particles/gauges.h"

#include "formula/gradient.h"
#include "model/scaling.h"

#include <string.h>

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

// Of a goal or of a reward callback.
typedef struct {
    Gauge gauge;
    const Costs *costs;
    size_t particles;
    double *values; // twice as many as the particles
    Matrix rows, by_rows, misses;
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

static void pull_back_callback(Gauge *gauge, const double *const *inputs, const double *weights,
                               double *const *slopes) {
    const Pointwise *self = (Pointwise *)gauge;
    costs_reward_slopes(self->costs, inputs, self->particles, self->values, slopes);
    for (size_t slot = 0; slot < extra_slot(self->costs->task); slot++)
        for (size_t i = 0; i < self->particles; i++)
            slopes[slot][i] *= -weights[i];
}

Gauge *cost_gauge(Arena *arena, const Costs *costs, size_t particles) {
    const Task *task = costs->task;
    if (!costs->weights.rows && !task->callbacks.reward)
        return formula_gauge(arena, costs, &task->reward.formula, -1, costs->worst_cost, particles);
    Pointwise self = {costs->weights.rows ? (Gauge){measure_goal, pull_back_goal}
                                          : (Gauge){measure_callback, pull_back_callback},
                      costs,
                      particles,
                      ALLOCATE(arena, double, 2 * particles),
                      matrix_allocate(arena, costs->weights.columns, particles),
                      matrix_allocate(arena, costs->weights.columns, particles),
                      matrix_allocate(arena, costs->weights.rows, particles)};
    return arena_copy(arena, &self, 1, sizeof self);
}

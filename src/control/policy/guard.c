// The slopes are differences, taken only at the few particles that it charges.
#include "control/policy/guard.h"

#include <string.h>

// The charge for a step that is a whole range outside the data, in steps' costs, and the distance
// over which it sets in, which spares the descent a corner.
static const double GUARD_WEIGHT = 20, GUARD_ONSET = 0.02;

typedef struct {
    Gauge gauge;
    const Costs *costs;
    const Coverage *coverage;
    const bool *steered;
    size_t particles;
    double *coordinates, *values;

    // The particles that are charged, and rows of their slots and of their slopes.
    size_t *charged;
    double **inputs, **slopes;
} Guard;

static void locate(const Guard *self, const double *const *inputs, size_t axes, size_t count) {
    for (size_t axis = 0; axis < axes; axis++)
        coverage_locate(self->coverage, axis, inputs[axis], count,
                        self->coordinates + axis * count);
}

// With e the distance outside the data, of the action where it is taken and of the state that it
// leads to, the charge is weight e^2 / (e + onset).
static void charge(void *context, const double *const *inputs, size_t count, double *values) {
    const Guard *self = context;
    const Task *task = self->costs->task;
    double weight = GUARD_WEIGHT * self->costs->step_cost;
    memset(values, 0, count * sizeof *values);
    locate(self, inputs, next_slot(task), count);
    coverage_add_actions(self->coverage, self->coordinates, count, values);
    locate(self, inputs + next_slot(task), task->state.count, count);
    coverage_add_states(self->coverage, self->coordinates, self->steered, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] *= weight * values[i] / (values[i] + GUARD_ONSET);
}

static void measure(Gauge *gauge, const double *const *inputs, double *values) {
    charge(gauge, inputs, ((Guard *)gauge)->particles, values);
}

// Up to LANES of the charged particles; the last stands in for any that are lacking.
static void pull_back_some(Guard *self, const size_t *some, size_t count,
                           const double *const *inputs, const double *weights,
                           double *const *slopes) {
    size_t slots = extra_slot(self->costs->task);
    for (size_t slot = 0; slot < slots; slot++)
        for (size_t i = 0; i < LANES; i++)
            self->inputs[slot][i] = inputs[slot][some[MIN(i, count - 1)]];
    costs_differences(self->costs, charge, self, (const double *const *)self->inputs, LANES,
                      self->values, self->slopes);
    for (size_t slot = 0; slot < slots; slot++)
        for (size_t i = 0; i < count; i++)
            slopes[slot][some[i]] = (weights ? weights[some[i]] : 1) * self->slopes[slot][i];
}

// No weights stand for 1.
static void pull_back_charged(Guard *self, const double *charges, const double *const *inputs,
                              const double *weights, double *const *slopes) {
    size_t count = 0;
    for (size_t i = 0; i < self->particles; i++)
        if (charges[i] > 0 && (!weights || weights[i] != 0))
            self->charged[count++] = i;
    for (size_t first = 0; first < count; first += LANES)
        pull_back_some(self, self->charged + first, MIN(LANES, count - first), inputs, weights,
                       slopes);
}

static void pull_back(Gauge *gauge, const double *const *inputs, const double *weights,
                      double *const *slopes) {
    Guard *self = (Guard *)gauge;
    measure(gauge, inputs, self->values);
    pull_back_charged(self, self->values, inputs, weights, slopes);
}

Gauge *guard_gauge(Arena *arena, const Costs *costs, const Coverage *coverage, const bool *steered,
                   size_t particles) {
    size_t slots = extra_slot(costs->task);
    Matrix rows = matrix_allocate(arena, 2 * slots, LANES);
    double **pointers = ALLOCATE(arena, double *, rows.rows);
    if (arena->exhausted)
        return NULL;
    for (size_t row = 0; row < rows.rows; row++)
        pointers[row] = matrix_row(rows, row);
    Guard self = {{measure, pull_back},
                  costs,
                  coverage,
                  steered,
                  particles,
                  .coordinates = ALLOCATE(arena, double, slots *particles),
                  .values = ALLOCATE(arena, double, 2 * particles),
                  .charged = ALLOCATE(arena, size_t, particles),
                  .inputs = pointers,
                  .slopes = pointers + slots};
    return arena_copy(arena, &self, 1, sizeof self);
}

static void sample(void *context, const double *const *inputs, size_t count, double *values,
                   double *const *slopes) {
    Guard *self = context;
    for (size_t slot = 0; slot < extra_slot(self->costs->task); slot++)
        memset(slopes[slot], 0, count * sizeof **slopes);
    charge(self, inputs, count, values);
    pull_back_charged(self, values, inputs, NULL, slopes);
}

Term *guard_term(Arena *arena, const Costs *costs, const Coverage *coverage, const bool *steered) {
    size_t slots = extra_slot(costs->task);
    Gauge *gauge = guard_gauge(arena, costs, coverage, steered, quadrature_points(slots));
    return quadrature_term(arena, (Integrand){slots, 1, NAN}, NULL, sample, gauge);
}

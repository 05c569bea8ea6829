#include "optimise/minimise.h"

#include "core/numeric.h"
#include "kernels/matrix.h"

#include <string.h>

enum { MEMORY = 64, LINE_TRIALS = 12, PATIENCE = 3 };

// Wolfe's conditions: how much of the promised decrease a step must give, and how much flatter it
// must leave the line.
static const double SUFFICIENT_DECREASE = 1e-4, FLATTENING = 0.9;

struct Minimiser {
    size_t size, evaluations_left;
    const Descent *descent;
    double *gradient, *direction, *trial, *trial_gradient, *best_gradient;

    // The latest steps and the changes of gradient along them, in rings. Adam keeps its two moving
    // averages in their first rows.
    Matrix steps, changes;
    double curvatures[MEMORY];
    size_t remembered;
};

Minimiser *minimiser_create(Arena *arena, size_t size) {
    Minimiser minimiser = {.size = size,
                           .gradient = ALLOCATE(arena, double, size),
                           .direction = ALLOCATE(arena, double, size),
                           .trial = ALLOCATE(arena, double, size),
                           .trial_gradient = ALLOCATE(arena, double, size),
                           .best_gradient = ALLOCATE(arena, double, size),
                           .steps = matrix_allocate(arena, MEMORY, size),
                           .changes = matrix_allocate(arena, MEMORY, size)};
    return arena_copy(arena, &minimiser, 1, sizeof minimiser);
}

static void copy(const Minimiser *self, double *to, const double *from) {
    memcpy(to, from, self->size * sizeof *to);
}

static double evaluate(Minimiser *self, const double *x, double *gradient) {
    self->evaluations_left--;
    double value = self->descent->loss(self->descent->context, x, gradient);
    return isfinite(value) && all_finite(gradient, self->size) ? value : INFINITY;
}

// A point on the line x + step direction.
typedef struct {
    double step, value, slope;
} Probe;

static Probe probe(Minimiser *self, const double *x, double step) {
    copy(self, self->trial, x);
    vector_add(self->trial, step, self->direction, self->size);
    double value = evaluate(self, self->trial, self->trial_gradient);
    return (Probe){step, value, vector_dot(self->trial_gradient, self->direction, self->size)};
}

// The minimum of the cubic through two probes, kept away from both.
static double interpolate(Probe best, Probe other) {
    double span = other.step - best.step;
    double a = best.slope * span, b = other.slope * span;
    double bend = a + b - 3 * (other.value - best.value), root = sqrt(bend * bend - a * b);
    double fraction = 1 - (b + root - bend) / (b - a + 2 * root);
    return best.step + span * (isfinite(fraction) ? clamp(fraction, 0.1, 0.9) : 0.25);
}

// Returns the best probe, whose step is 0 if none was better, with its gradient in best_gradient.
static Probe search_line(Minimiser *self, const double *x, Probe start) {
    Probe best = start, other = {.step = INFINITY};
    double length = sqrt(vector_dot(self->direction, self->direction, self->size));
    double longest =
        self->descent->longest_step > 0 ? self->descent->longest_step / length : INFINITY;
    double step = fmin(1, longest);
    for (int trial = 0; trial < LINE_TRIALS && self->evaluations_left; trial++) {
        Probe here = probe(self, x, step);
        if (here.value >= best.value ||
            here.value > start.value + SUFFICIENT_DECREASE * step * start.slope) {
            other = here;
        } else {
            best = here;
            copy(self, self->best_gradient, self->trial_gradient);
            if (here.slope >= FLATTENING * start.slope || step == longest)
                break;
        }
        step = isinf(other.step) ? fmin(3 * step, longest) : interpolate(best, other);
    }
    return best;
}

// The inverse curvature in directions that have not been tried. With nothing remembered it gives a
// step of length 1, so that the loss's scale never matters.
static double first_guess(const Minimiser *self) {
    if (!self->remembered)
        return 1 / sqrt(vector_dot(self->gradient, self->gradient, self->size));
    size_t newest = (self->remembered - 1) % MEMORY;
    const double *change = matrix_row(self->changes, newest);
    double curvature = vector_dot(change, change, self->size) / self->curvatures[newest];
    double most = self->descent->most_curvature;
    return 1 / (most > 0 ? fmin(curvature, most) : curvature);
}

// direction = -H gradient, by the two-loop recursion.
static void choose_direction(Minimiser *self) {
    size_t size = self->size, count = MIN(self->remembered, MEMORY);
    double *direction = self->direction, shares[MEMORY];
    copy(self, direction, self->gradient);
    for (size_t age = 0; age < count; age++) {
        size_t k = (self->remembered - 1 - age) % MEMORY;
        shares[age] = vector_dot(matrix_row(self->steps, k), direction, size) / self->curvatures[k];
        vector_add(direction, -shares[age], matrix_row(self->changes, k), size);
    }
    vector_scale(direction, first_guess(self), size);
    for (size_t age = count; age-- > 0;) {
        size_t k = (self->remembered - 1 - age) % MEMORY;
        double back = vector_dot(matrix_row(self->changes, k), direction, size);
        vector_add(direction, shares[age] - back / self->curvatures[k], matrix_row(self->steps, k),
                   size);
    }
    vector_scale(direction, -1, size);
}

static void take_step(Minimiser *self, double *x, Probe start, Probe end) {
    vector_add(x, end.step, self->direction, self->size);
    double curvature = end.step * (end.slope - start.slope);
    if (curvature > 0) {
        size_t k = self->remembered++ % MEMORY;
        self->curvatures[k] = curvature;
        for (size_t i = 0; i < self->size; i++) {
            AT(self->steps, k, i) = end.step * self->direction[i];
            AT(self->changes, k, i) = self->best_gradient[i] - self->gradient[i];
        }
    }
    copy(self, self->gradient, self->best_gradient);
}

static double lbfgs(Minimiser *self, double *x, double value) {
    self->remembered = 0;
    for (int idle = 0; self->evaluations_left && idle < PATIENCE;) {
        choose_direction(self);
        Probe start = {0, value, vector_dot(self->gradient, self->direction, self->size)};
        Probe end = start.slope < 0 ? search_line(self, x, start) : start;
        if (end.step == 0 && self->remembered == 0)
            break;
        if (end.step == 0) {
            self->remembered = 0;
            continue;
        }
        take_step(self, x, start, end);
        idle = value - end.value < self->descent->tolerance ? idle + 1 : 0;
        value = end.value;
    }
    return value;
}

// Each rejected step halves the rate.
static double adam(Minimiser *self, double *x, double value) {
    const double mean_decay = 0.9, square_decay = 0.999, epsilon = 1e-8;
    double *mean = self->steps.at, *mean_square = self->changes.at;
    double rate = self->descent->learning_rate;
    matrix_clear(matrix_rows(self->steps, 0, 1));
    matrix_clear(matrix_rows(self->changes, 0, 1));
    for (size_t step = 1; self->evaluations_left; step++) {
        double mean_share = 1 - pow(mean_decay, (double)step);
        double square_share = 1 - pow(square_decay, (double)step);
        for (size_t i = 0; i < self->size; i++) {
            mean[i] += (1 - mean_decay) * (self->gradient[i] - mean[i]);
            mean_square[i] += (1 - square_decay) * (square(self->gradient[i]) - mean_square[i]);
            self->direction[i] =
                -mean[i] / mean_share / (sqrt(mean_square[i] / square_share) + epsilon);
        }
        Probe here = probe(self, x, rate);
        if (isinf(here.value)) {
            rate /= 2;
            continue;
        }
        copy(self, x, self->trial);
        copy(self, self->gradient, self->trial_gradient);
        value = here.value;
    }
    return value;
}

double minimise(Minimiser *minimiser, const Descent *descent, double *x) {
    minimiser->descent = descent;
    minimiser->evaluations_left = MAX(descent->evaluations, 1);
    double value = evaluate(minimiser, x, minimiser->gradient);
    if (isinf(value))
        return value;
    return (descent->optimizer == OPTIMIZER_ADAM ? adam : lbfgs)(minimiser, x, value);
}

#include "core/numeric.h"
#include "optimise/minimise.h"
#include "support/check.h"

enum { SIZE = 10 };

typedef struct {
    double scale, wall; // past the wall in the first number, the function is NaN
    size_t calls;
} Valley;

// Rosenbrock's, which is least where every number is 1.
static double valley(void *context, const double *x, double *gradient) {
    Valley *self = context;
    double sum = 0;
    self->calls++;
    memset(gradient, 0, SIZE * sizeof *gradient);
    for (size_t i = 0; i + 1 < SIZE; i++) {
        double gap = x[i + 1] - square(x[i]);
        sum += 100 * square(gap) + square(1 - x[i]);
        gradient[i] += self->scale * (-400 * gap * x[i] - 2 * (1 - x[i]));
        gradient[i + 1] += self->scale * 200 * gap;
    }
    return x[0] > self->wall ? NAN : self->scale * sum;
}

static double descend(Valley *function, Optimizer optimizer, size_t evaluations, double *x) {
    Arena arena = {0};
    Descent descent = {valley, function, optimizer, evaluations, .learning_rate = 0.01};
    double value = minimise(minimiser_create(&arena, SIZE), &descent, x);
    assert_true(function->calls <= evaluations);
    arena_free(&arena);
    return value;
}

TEST(lbfgs_finds_the_minimum_at_any_scale) {
    for (int power = -12; power <= 12; power += 6) {
        double x[SIZE] = {0};
        descend(&(Valley){pow(10, power), INFINITY, 0}, OPTIMIZER_LBFGS, 120, x);
        for (size_t i = 0; i < SIZE; i++)
            assert_near(x[i], 1, 1e-6);
    }
}

TEST(adam_steps_by_its_rate_and_finds_the_minimum) {
    double x[SIZE] = {0};
    descend(&(Valley){1, INFINITY, 0}, OPTIMIZER_ADAM, 2, x);
    assert_near(x[0], 0.01, 1e-9);
    descend(&(Valley){1, INFINITY, 0}, OPTIMIZER_ADAM, 8000, x);
    assert_near(x[SIZE - 1], 1, 0.01);
}

TEST(a_nan_is_a_rejected_step_and_the_last_good_point_survives) {
    for (Optimizer optimizer = OPTIMIZER_LBFGS; optimizer <= OPTIMIZER_ADAM; optimizer++) {
        double x[SIZE] = {0}, gradient[SIZE];
        Valley walled = {1, 0.3, 0};
        double value = descend(&walled, optimizer, 300, x);
        assert_near(value, valley(&walled, x, gradient), 0);
        assert_below(value, 8.7);
        assert_near(x[0], 0.28, 0.02);

        x[0] = 0.5;
        assert_true(isinf(descend(&(Valley){1, 0.3, 0}, optimizer, 300, x)));
        assert_near(x[0], 0.5, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lbfgs_finds_the_minimum_at_any_scale),
        cmocka_unit_test(adam_steps_by_its_rate_and_finds_the_minimum),
        cmocka_unit_test(a_nan_is_a_rejected_step_and_the_last_good_point_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "core/numeric.h"
#include "model/gp/hyper.h"
#include "support/check.h"
#include "support/moments.h"

enum { INPUTS = 3, NUMBERS = INPUTS + 2 };

static Arena arena;

typedef struct {
    HyperLoss loss;
    double numbers[NUMBERS], gradient[NUMBERS];
} Problem;

static Problem random_problem(Approximation approximation, size_t rows, size_t inducing) {
    Random random = {5, 0};
    Matrix inputs = matrix_allocate(&arena, INPUTS, rows);
    double *targets = ALLOCATE(&arena, double, rows);
    fill_normal(inputs, 1, &random);
    for (size_t j = 0; j < rows; j++)
        targets[j] = sin(AT(inputs, 0, j)) * AT(inputs, 1, j) + 0.1 * random_normal(&random);
    Matrix centres = matrix_allocate(&arena, INPUTS, inducing);
    matrix_copy(centres, matrix_columns(inputs, 0, inducing));
    HyperLoss loss = {evidence_create(&arena, INPUTS, inducing),
                      {approximation, inputs, targets, centres, .jitter = 1e-12},
                      0.05,
                      ALLOCATE(&arena, double, INPUTS),
                      matrix_allocate(&arena, INPUTS, inducing)};
    return (Problem){loss, .numbers = {-0.2, 0.1, 0.3, 0.2, -2}};
}

static double value_of(void *context) {
    Problem *problem = context;
    return hyper_loss(&problem->loss, problem->numbers, problem->gradient);
}

static void check_gradient(Problem *problem) {
    Matrix inducing = problem->loss.regression.inducing;
    Matrix by_inducing = matrix_allocate(&arena, INPUTS, inducing.columns);
    value_of(problem);
    Problem analytic = *problem;
    matrix_copy(by_inducing, problem->loss.by_inducing);
    for (size_t i = 0; i < NUMBERS; i++)
        assert_near(analytic.gradient[i],
                    numeric_slope(value_of, problem, &problem->numbers[i], 1e-5),
                    1e-5 * (1 + fabs(analytic.gradient[i])));
    if (problem->loss.regression.approximation == APPROXIMATION_EXACT)
        return;
    for (size_t j = 0; j < inducing.columns; j++)
        assert_near(AT(by_inducing, j % INPUTS, j),
                    numeric_slope(value_of, problem, &AT(inducing, j % INPUTS, j), 1e-4),
                    1e-4 * (1 + fabs(AT(by_inducing, j % INPUTS, j))));
}

TEST(gradients_agree_with_finite_differences) {
    for (Approximation kind = APPROXIMATION_FITC; kind <= APPROXIMATION_EXACT; kind++) {
        Problem problem = random_problem(kind, kind == APPROXIMATION_EXACT ? 21 : 300, 21);
        problem.loss.regression.jitter = JITTER;
        check_gradient(&problem);

        // Where every penalty applies.
        problem.numbers[0] = -4;
        problem.numbers[2] = 5;
        problem.numbers[INPUTS] = 4.6;
        check_gradient(&problem);
        arena_free(&arena);
    }
}

static void predict(Problem *problem, Matrix points, double *mean, double *variance) {
    size_t count = problem->loss.regression.inducing.columns;
    Expansion posterior = expansion_allocate(&arena, INPUTS, 1, count, true);
    assert_true(isfinite(evidence_loss(problem->loss.evidence, &problem->loss.regression)));
    evidence_posterior(problem->loss.evidence, &problem->loss.regression, &posterior, 0);
    matrix_copy(posterior.centres, problem->loss.regression.inducing);
    double *work = ALLOCATE(&arena, double, expansion_scratch(&posterior, points.columns));
    expansion_predict(&posterior, 0, points, work, mean, variance);
}

TEST(inducing_points_equal_to_the_data_give_the_exact_gp) {
    enum { ROWS = 30, POINTS = 11 };
    Matrix points = matrix_allocate(&arena, INPUTS, POINTS);
    fill_normal(points, 1, &(Random){9, 0});
    double mean[2][POINTS], variance[2][POINTS];
    Problem exact = random_problem(APPROXIMATION_EXACT, ROWS, ROWS);
    double loss = value_of(&exact);
    predict(&exact, points, mean[0], variance[0]);
    for (Approximation kind = APPROXIMATION_FITC; kind < APPROXIMATION_EXACT; kind++) {
        Problem sparse = random_problem(kind, ROWS, ROWS);
        assert_near(value_of(&sparse), loss, 1e-7);
        predict(&sparse, points, mean[1], variance[1]);
        for (size_t j = 0; j < POINTS; j++) {
            assert_near(mean[1][j], mean[0][j], 1e-8);
            assert_near(variance[1][j], variance[0][j], 1e-8);
        }
    }
    arena_free(&arena);
}

TEST(one_row_has_the_closed_form) {
    Problem problem = random_problem(APPROXIMATION_EXACT, 1, 1);
    double loss = value_of(&problem), y = problem.loss.regression.targets[0], mean = 0,
           variance = 0;
    double signal = exp(0.4), noise = square(log1p(exp(-2)) + 0.05), total = signal + noise;
    assert_near(loss, (y * y / total + log(2 * M_PI * total)) / 2, 1e-14);
    predict(&problem, problem.loss.regression.inputs, &mean, &variance);
    assert_near(mean, y * signal / total, 1e-14);
    assert_near(variance, signal * noise / total, 1e-14);
    arena_free(&arena);
}

TEST(the_variational_bound_tightens_with_more_inducing_points) {
    Problem exact = random_problem(APPROXIMATION_EXACT, 150, 150);
    double truth = value_of(&exact), last = INFINITY;
    for (size_t count = 10; count < 150; count += 30) {
        Problem sparse = random_problem(APPROXIMATION_VARIATIONAL, 150, count);
        double bound = value_of(&sparse);
        assert_below(truth, bound);
        assert_below(bound, last);
        last = bound;
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(inducing_points_equal_to_the_data_give_the_exact_gp),
        cmocka_unit_test(one_row_has_the_closed_form),
        cmocka_unit_test(the_variational_bound_tightens_with_more_inducing_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

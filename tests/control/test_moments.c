// Each stage against Monte Carlo, which shares only the function's definition with it.
#include "control/policy/law.h"
#include "core/numeric.h"
#include "support/check.h"
#include "support/moments.h"

enum { DRAWS = 60000, MOST = 12 };

static Arena arena;
static Random draws = {11, 0};

typedef void Function(const void *context, const double *x, double *y);

// Within five standard errors of the mean of the rows' product.
static void assert_mean_product(double value, const double *a, const double *b) {
    static double products[DRAWS];
    vector_multiply(products, a, b, DRAWS);
    Summary sample = summarise(products, DRAWS, 1);
    assert_near(value, sample.mean, 5 * sample.sd / sqrt(DRAWS) + 1e-12);
}

static void check_stage(Stage *stage, size_t rank, Function *function, const void *context) {
    size_t inputs = stage->inputs, outputs = stage->outputs;
    Population population = random_gaussian(&arena, inputs, rank, 0.7, &draws);
    Moments moments = run_stage(&arena, stage, population.gaussian).moments;
    Matrix cross = matrix_allocate(&arena, outputs, inputs);
    matrix_multiply(cross, 1, moments.slope, population.gaussian.covariance);

    // Rows of 1, and of the inputs and outputs less the means that are claimed for them.
    Matrix sample = matrix_allocate(&arena, 1 + inputs + outputs, DRAWS);
    for (size_t i = 0; i < DRAWS; i++) {
        double x[MOST] = {0}, y[MOST] = {0};
        draw_point(&population, &draws, x);
        function(context, x, y);
        AT(sample, 0, i) = 1;
        for (size_t d = 0; d < inputs; d++)
            AT(sample, 1 + d, i) = x[d] - population.gaussian.mean[d];
        for (size_t a = 0; a < outputs; a++)
            AT(sample, 1 + inputs + a, i) = y[a] - moments.output.mean[a];
    }
    for (size_t a = 0; a < outputs; a++)
        for (size_t k = 0; k < sample.rows; k++)
            assert_mean_product(k == 0        ? 0
                                : k <= inputs ? AT(cross, a, k - 1)
                                              : AT(moments.output.covariance, a, k - 1 - inputs),
                                matrix_row(sample, 1 + inputs + a), matrix_row(sample, k));
}

typedef struct {
    Expansion posterior;
    double *work;
} Gp;

static void draw_from_gp(const void *context, const double *x, double *y) {
    const Gp *gp = context;
    for (size_t a = 0; a < gp->posterior.outputs; a++) {
        double variance = 0;
        expansion_predict(&gp->posterior, a, matrix_of(x, gp->posterior.inputs, 1), gp->work, &y[a],
                          &variance);
        y[a] += sqrt(variance) * random_normal(&draws);
    }
}

TEST(a_gp_agrees_with_monte_carlo) {
    // Inputs, outputs and rank.
    static const size_t SHAPES[][3] = {{1, 1, 1}, {4, 3, 2}, {10, 2, 10}, {2, 9, 2}};
    for (size_t k = 0; k < COUNT_OF(SHAPES); k++) {
        Gp gp = {.posterior =
                     random_expansion(&arena, SHAPES[k][0], SHAPES[k][1], 13, true, &draws)};
        gp.work = ALLOCATE(&arena, double, expansion_scratch(&gp.posterior, 1));
        check_stage(expansion_stage(&arena, &gp.posterior, NULL), SHAPES[k][2], draw_from_gp, &gp);
        arena_free(&arena);
    }
}

static void apply_law(const void *context, const double *x, double *y) {
    double heights[MOST];
    law_apply(context, x, heights, y);
}

TEST(laws_agree_with_monte_carlo) {
    Law law = law_allocate(&arena, 3, 2, 0), gradient = law_allocate(&arena, 3, 2, 9);
    fill_normal(law.linear.gain, 1, &draws);
    law.linear.bias[1] = 4;
    check_stage(affine_stage(&arena, &law.linear, NULL), 3, apply_law, &law);
    law.basis = random_expansion(&arena, 3, 2, 9, false, &draws);
    check_stage(expansion_stage(&arena, &law.basis, &gradient.basis), 3, apply_law, &law);

    // Equal centres.
    matrix_clear(law.basis.centres);
    check_stage(expansion_stage(&arena, &law.basis, &gradient.basis), 2, apply_law, &law);
    arena_free(&arena);
}

typedef struct {
    Stage *stage;
    Pass pass;
    Moments by;
} Probe;

static double probe_loss(void *context) {
    Probe *probe = context;
    probe->stage->forward(probe->stage, &probe->pass);
    Moments got = probe->pass.moments;
    size_t outputs = probe->stage->outputs;
    return vector_dot(got.output.mean, probe->by.output.mean, gaussian_doubles(outputs)) +
           vector_dot(got.slope.at, probe->by.slope.at, outputs * probe->stage->inputs);
}

static Moments random_moments(size_t inputs, size_t outputs) {
    size_t size = gaussian_doubles(outputs), all = size + outputs * inputs;
    double *numbers = ALLOCATE(&arena, double, all);
    fill_normal(matrix_of(numbers, 1, all), 1, &draws);
    matrix_symmetrise(gaussian_at(numbers, outputs).covariance);
    return (Moments){gaussian_at(numbers, outputs), matrix_of(numbers + size, outputs, inputs)};
}

static void check_slopes(size_t outputs, bool learning) {
    enum { INPUTS = 3, COUNT = 5 };
    Expansion bumps = random_expansion(&arena, INPUTS, outputs, COUNT, !learning, &draws);
    Expansion by = expansion_allocate(&arena, INPUTS, outputs, COUNT, false);
    Stage *stage = expansion_stage(&arena, &bumps, learning ? &by : NULL);
    Gaussian input = random_gaussian(&arena, INPUTS, INPUTS, 0.4, &draws).gaussian;
    Gaussian by_input = gaussian_allocate(&arena, INPUTS);
    Probe probe = {
        stage,
        {input, random_moments(INPUTS, outputs), ALLOCATE(&arena, double, stage->tape_size)},
        random_moments(INPUTS, outputs)};

    // A pass that came to nothing must leave no trace.
    double variance = AT(input.covariance, 0, 0);
    AT(input.covariance, 0, 0) = NAN;
    assert_true(isnan(probe_loss(&probe)));
    AT(input.covariance, 0, 0) = variance;
    probe_loss(&probe);
    stage->backward(stage, &probe.pass, &probe.by, by_input);

    for (size_t d = 0; d < INPUTS; d++) {
        assert_near(by_input.mean[d], numeric_slope(probe_loss, &probe, &input.mean[d], 1e-4),
                    1e-6);
        assert_near(AT(by_input.covariance, d, d),
                    numeric_slope(probe_loss, &probe, &AT(input.covariance, d, d), 1e-5), 1e-6);
        for (size_t a = 0; learning && a < outputs; a++) {
            double *precision = &AT(bumps.precision, a, d);
            assert_near(AT(by.precision, a, d),
                        -2 * *precision * numeric_slope(probe_loss, &probe, precision, 1e-5), 1e-6);
            assert_near(AT(by.weights, a, d),
                        numeric_slope(probe_loss, &probe, &AT(bumps.weights, a, d), 1e-4), 1e-6);
            assert_near(AT(by.centres, d, a % COUNT),
                        numeric_slope(probe_loss, &probe, &AT(bumps.centres, d, a % COUNT), 1e-4),
                        1e-6);
        }
    }
    arena_free(&arena);
}

TEST(slopes_are_right_for_any_number_of_batches) {
    for (size_t outputs = 1; outputs <= 2 * STRIP + 1; outputs++) {
        check_slopes(outputs, false);
        check_slopes(outputs, true);
    }
}

static const double LOW[] = {-2, 0, 3}, HIGH[] = {2, 5, 3};

static void squash(const void *context, const double *x, double *y) {
    (void)context;
    for (size_t a = 0; a < COUNT_OF(LOW); a++)
        y[a] = law_squash(x[a], LOW[a], HIGH[a]);
}

static void sines_and_cosines(const void *context, const double *x, double *y) {
    (void)context;
    for (size_t i = 0; i < 3; i++) {
        y[2 * i] = sin(x[i]);
        y[2 * i + 1] = cos(x[i]);
    }
}

TEST(squashing_and_angles_agree_with_monte_carlo) {
    for (size_t rank = 1; rank <= 3; rank += 2) {
        check_stage(squash_stage(&arena, 3, LOW, HIGH), rank, squash, NULL);
        check_stage(angle_stage(&arena, 3), rank, sines_and_cosines, NULL);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gp_agrees_with_monte_carlo),
        cmocka_unit_test(laws_agree_with_monte_carlo),
        cmocka_unit_test(slopes_are_right_for_any_number_of_batches),
        cmocka_unit_test(squashing_and_angles_agree_with_monte_carlo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// Costs and risks against Monte Carlo, and their gradients against finite differences.
#include "core/numeric.h"
#include "support/check.h"
#include "support/moments.h"

enum { SLOTS = 5, DRAWS = 100000 };

static const double LIMIT[] = {0.4};

static Arena arena;
static Random draws = {13, 0};

typedef struct {
    Term *term;
    Gaussian input, gradient;
} Use;

static Use use_of(Term *term, Gaussian all) {
    Use use = {term, gaussian_allocate(&arena, term->count),
               gaussian_allocate(&arena, term->count)};
    gaussian_gather(use.input, all, term->slots);
    return use;
}

// A finite difference moves one entry of the covariance, and half of that is given to each side.
static double expectation(void *context) {
    const Use *use = context;
    Gaussian input = gaussian_allocate(&arena, use->term->count);
    gaussian_copy(input, use->input);
    matrix_symmetrise(input.covariance);
    return use->term->expect(use->term, input, use->gradient);
}

static void check_gradient(Use use, double tolerance) {
    size_t count = use.term->count;
    Gaussian analytic = gaussian_allocate(&arena, count);
    use.term->expect(use.term, use.input, analytic);
    for (size_t i = 0; i < gaussian_doubles(count); i++)
        assert_near(analytic.mean[i], numeric_slope(expectation, &use, &use.input.mean[i], 1e-7),
                    tolerance * (1 + fabs(analytic.mean[i])));
}

static Summary monte_carlo(const Formula *formula, const Population *population) {
    Matrix sample = matrix_allocate(&arena, SLOTS + 1, DRAWS);
    const double *inputs[SLOTS];
    for (size_t i = 0; i < DRAWS; i++) {
        double point[SLOTS];
        draw_point(population, &draws, point);
        for (size_t d = 0; d < SLOTS; d++) {
            AT(sample, d, i) = point[d];
            inputs[d] = matrix_row(sample, d);
        }
    }
    formula_evaluate(formula, inputs, LIMIT, DRAWS,
                     ALLOCATE(&arena, double, formula_scratch(formula)), matrix_row(sample, SLOTS));
    return summarise(matrix_row(sample, SLOTS), DRAWS, 1);
}

static void check_risk(const char *text, bool closed_form, double tolerance) {
    static const double SDS[] = {0.4, 2.5};
    for (size_t k = 0; k < COUNT_OF(SDS); k++) {
        const Formula *formula = test_formula(&arena, text, 0);
        Population population = random_gaussian(&arena, SLOTS, SLOTS + 1, SDS[k], &draws);
        Use use = use_of(condition_term(&arena, SLOTS, formula, LIMIT), population.gaussian);
        Summary truth = monte_carlo(formula, &population);
        Region region;
        print_message("%s: %.4f for %.4f\n", text, expectation(&use), truth.mean);
        assert_int_equal(formula_region(formula, LIMIT, &arena, &region), closed_form);
        assert_near(expectation(&use), truth.mean, 4.5 * truth.sd / sqrt(DRAWS) + tolerance);
        check_gradient(use, 1e-4);
        arena_free(&arena);
    }
}

TEST(intervals_boxes_and_bands_have_exact_risks) {
    static const char *const CONDITIONS[] = {
        "a > 0",
        "b <= limit",
        "-0.3 < 1 - 2 * c < 1.5",
        "abs(a - limit) > 0.5 or b^2 > 0.3",
        "0 < a < 1 and -1 < b < limit",
        "max(abs(a), abs(b), abs(c)) < 0.9",
        "a > -1 and b < 1 and abs(c) < 1 and d / 2 > -0.3",
        "not (a > 0 and b > 0) and a + 1 > 0",
        "wrap(a) > pi / 4 and wrap(a) < 3 * pi / 4",
        "abs(wrap(a - pi)) < 2.8 and b > 0",
        "cos(a) < 0.8 or sin(2 * b + 1) > 0.9",
        "limit > 0",
    };
    for (size_t k = 0; k < COUNT_OF(CONDITIONS); k++)
        check_risk(CONDITIONS[k], true, 2e-5);
}

TEST(any_other_condition_has_a_smooth_risk) {
    static const char *const CONDITIONS[] = {
        "a + 0.5 * b > limit",
        "a < b and c > 0",
        "(a - 0.3)^2 + b^2 < 1",
        "not (a * b > 0.1 or exp(c) > 2)",
        "a > 1 or b > 1 or c > 1 or d > 1 or e > 1",
    };
    for (size_t k = 0; k < COUNT_OF(CONDITIONS); k++)
        check_risk(CONDITIONS[k], false, 0.05);
}

static double risk_at(const char *text, double mean, double variance) {
    Term *term = condition_term(&arena, SLOTS, test_formula(&arena, text, 0), LIMIT);
    Gaussian gradient = gaussian_allocate(&arena, 1);
    double risk = term->expect(term, (Gaussian){&mean, matrix_of(&variance, 1, 1)}, gradient);
    assert_true(all_finite(gradient.mean, 2));
    arena_free(&arena);
    return risk;
}

TEST(risks_hold_at_the_extremes) {
    const char *band = "1 < wrap(a) < 2";
    assert_near(risk_at("a > 0", -4, 4), 0.022750131948179, 1e-14); // 2 SDs, and not 1 variance
    assert_near(risk_at("a > 0", 1e-9, 0), 1, 0);
    assert_near(risk_at("exp(a) > 1", -1e-3, 0), 0, 0);
    assert_near(risk_at(band, 0.8 - 6 * M_PI, 0.1), risk_at(band, 0.8, 0.1), 1e-14);
    assert_near(risk_at(band, 0.8, 1e12), 1 / (2 * M_PI), 1e-8);
}

TEST(quadrature_agrees_with_monte_carlo) {
    static const char *const FORMULAS[] = {
        "-(wrap(a)^2 + 0.1 * b^2 + 0.001 * c^2)",
        "cos(a - limit) * sin(b) - tanh(c) / (2 + d^2)",
        "exp(-(a^2 + b^2) / 2) + log(1 + e^2) + tan(a / 9)",
        "sqrt(1 + abs(a)) + atan2(b, 4 + c) + (4 + d)^(e / 4)",
        "clip(a, -0.3, 0.5) + min(b, c)",
        "where(a > 0, 1 + b, c) + sign(d) / 4 + (abs(e) < 1)",
    };
    for (size_t k = 0; k < COUNT_OF(FORMULAS); k++) {
        const Formula *formula = test_formula(&arena, FORMULAS[k], 0);
        Term *term = formula_term(&arena, (Integrand){SLOTS, -1, NAN}, formula, LIMIT);
        Population population = random_gaussian(&arena, SLOTS, SLOTS + 1, 0.5, &draws);
        Population singular = random_gaussian(&arena, SLOTS, 2, 0.5, &draws);
        for (int twice = 0; twice < 2; twice++) {
            const Population *input = twice ? &singular : &population;
            Use use = use_of(term, input->gaussian);
            Summary truth = monte_carlo(formula, input);
            assert_near(expectation(&use), -truth.mean, 0.06 * truth.sd);
        }
        check_gradient(use_of(term, population.gaussian), 1e-5);
        arena_free(&arena);
    }
}

TEST(quadrature_is_exact_for_a_quadratic_and_survives_nan) {
    Gaussian all = random_gaussian(&arena, SLOTS, SLOTS, 3, &draws).gaussian;
    Integrand integrand = {SLOTS, 1, 7};
    Use use = use_of(
        formula_term(&arena, integrand, test_formula(&arena, "a * e + b + c + d", 0), LIMIT), all);
    const double *m = all.mean;
    assert_near(expectation(&use), m[0] * m[4] + AT(all.covariance, 0, 4) + m[1] + m[2] + m[3],
                1e-8);

    all.mean[0] = 0;
    use =
        use_of(formula_term(&arena, integrand, test_formula(&arena, "0 * sqrt(a)", 0), LIMIT), all);
    assert_near(expectation(&use), 3.5, 1e-12);
    assert_true(all_finite(use.gradient.mean, 2));
    arena_free(&arena);
}

TEST(the_saturating_cost_agrees_with_monte_carlo) {
    const Formula *formula = test_formula(&arena, "1 - exp(-((a - 2 * c - 1)^2 + 9 * b^2) / 2)", 0);
    Term *term = saturating_term(&arena, matrix_of((double[]){1, 0, -2, 0, 3, 0}, 2, 3),
                                 (double[]){1, 0}, 0);
    Population population = random_gaussian(&arena, SLOTS, 2, 0.5, &draws);
    Use use = use_of(term, population.gaussian);
    Summary truth = monte_carlo(formula, &population);
    assert_near(expectation(&use), truth.mean, 4.5 * truth.sd / sqrt(DRAWS));
    check_gradient(use, 1e-7);
    arena_free(&arena);
}

TEST(linear_forms_are_recognised) {
    // a, the angle b, its sine and its cosine, and the constant.
    LinearBasis basis = {0, 2, 1, (bool[]){false, true}};
    double form[5], expected[] = {-0.5, 0, 0.4 * -cos(1), 0.4 * sin(1) + 3, 2};
    const char *text = "limit * sin(1 - b) + (4 - a) / 2 - -cos(b) * 3";
    assert_true(formula_linear(test_formula(&arena, text, 0), LIMIT, &basis, &arena, form));
    for (size_t i = 0; i < COUNT_OF(form); i++)
        assert_near(form[i], expected[i], 1e-15);

    static const char *const CURVED[] = {"a * b", "sin(a)", "sin(2 * b)", "cos(a + b)", "1 / a"};
    for (size_t k = 0; k < COUNT_OF(CURVED); k++)
        assert_false(
            formula_linear(test_formula(&arena, CURVED[k], 0), LIMIT, &basis, &arena, form));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_boxes_and_bands_have_exact_risks),
        cmocka_unit_test(any_other_condition_has_a_smooth_risk),
        cmocka_unit_test(risks_hold_at_the_extremes),
        cmocka_unit_test(quadrature_agrees_with_monte_carlo),
        cmocka_unit_test(quadrature_is_exact_for_a_quadratic_and_survives_nan),
        cmocka_unit_test(the_saturating_cost_agrees_with_monte_carlo),
        cmocka_unit_test(linear_forms_are_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

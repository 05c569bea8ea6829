#include "core/numeric.h"
#include "core/random.h"
#include "formula/gradient.h"
#include "support/check.h"

enum { POINTS = 24 };

static Arena arena;
static Symbol symbols[] = {{"a", OP_INPUT, 0}, {"b", OP_INPUT, 1}};
static Formula formula;

static FormulaTape tape_of(const char *text, size_t points) {
    assert_ok(formula_parse(text, &(Scope){symbols, 2, 0, 0}, (Place){.file = "t"}, "reward",
                            &arena, &formula, &test_error));
    return formula_tape(&arena, &formula, points);
}

static double weighted_sum(const FormulaTape *tape, double inputs[2][POINTS],
                           const double *weights) {
    return vector_dot(formula_record(tape, (const double *[]){inputs[0], inputs[1]}, NULL), weights,
                      POINTS);
}

// A softened step at one point depends on all the others, so every input is moved in turn.
TEST(every_operation_has_the_slopes_of_finite_differences) {
    static const char *const TEXTS[] = {"-a + b",
                                        "a - b",
                                        "a * b",
                                        "a / b",
                                        "a^b",
                                        "b * a^3",
                                        "sin(a) * cos(b)",
                                        "tan(a / b / 8)",
                                        "tanh(a * b)",
                                        "exp(a - b)",
                                        "log(a) * sqrt(b)",
                                        "abs(a - b)",
                                        "wrap(9 * a) * b",
                                        "atan2(a, b - 1)",
                                        "min(a, b) - max(a, 1)",
                                        "clip(a, 0.8, b + 0.5)",
                                        "a > b",
                                        "sign(a - b)",
                                        "not a <= b",
                                        "a > 1 and b > 1",
                                        "a > 1 or b > 1",
                                        "where(a > b, a * a, -b)",
                                        "where(a - b, a * b, 0)"};
    Random random = {2, 0};
    double inputs[2][POINTS], slopes[2][POINTS], weights[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        inputs[0][i] = 0.5 + random_uniform(&random);
        inputs[1][i] = 0.5 + random_uniform(&random);
        weights[i] = random_normal(&random);
    }
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        FormulaTape tape = tape_of(TEXTS[k], POINTS);
        weighted_sum(&tape, inputs, weights);
        formula_backward(&tape, weights, (double *[]){slopes[0], slopes[1]});
        for (size_t i = 0; i < 2UL * POINTS; i++) {
            double *input = &inputs[i % 2][i / 2], was = *input;
            *input = was + 1e-7;
            double above = weighted_sum(&tape, inputs, weights);
            *input = was - 1e-7;
            double below = weighted_sum(&tape, inputs, weights);
            *input = was;
            check_near(slopes[i % 2][i / 2], (above - below) / 2e-7, 1e-5, TEXTS[k], __FILE__,
                       __LINE__);
        }
    }
    arena_free(&arena);
}

TEST(softening_keeps_the_chance_of_a_linear_condition_over_a_gaussian) {
    enum { DRAWS = 2000 };
    static double inputs[2][DRAWS];
    Random random = {3, 0};
    for (size_t i = 0; i < DRAWS; i++)
        inputs[0][i] = 5 * random_normal(&random);
    FormulaTape tape = tape_of("a > b", DRAWS);
    for (int edge = -10; edge <= 10; edge += 5) {
        double beyond = 0, blurred = 0;
        for (size_t i = 0; i < DRAWS; i++)
            inputs[1][i] = edge;
        const double *values =
            formula_record(&tape, (const double *[]){inputs[0], inputs[1]}, NULL);
        for (size_t i = 0; i < DRAWS; i++) {
            beyond += (double)(inputs[0][i] > edge) / DRAWS;
            blurred += (double)(fabs(values[i] - 0.5) < 0.25) / DRAWS;
        }
        assert_near(summarise(values, DRAWS, 1).mean, beyond, 0.01);

        // The step is blurred by 0.28 SD, so its middle half is 0.19 SD to either side.
        if (edge == 0)
            assert_near(blurred, erf(0.19 / M_SQRT2), 0.025);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_has_the_slopes_of_finite_differences),
        cmocka_unit_test(softening_keeps_the_chance_of_a_linear_condition_over_a_gaussian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

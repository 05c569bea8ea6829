#include "core/numeric.h"
#include "core/random.h"
#include "model/regression.h"
#include "support/check.h"

enum { ROWS = 4000, COLUMNS = 5 };

static double table[ROWS][COLUMNS], weights[3][2];

// Two correlated inputs. The first output is exact, and the second has noise of variance 0.25.
static Matrix draw_rows(void) {
    Random random = {5, 0};
    for (size_t i = 0; i < ROWS; i++) {
        double a = random_normal(&random), b = 0.6 * a + 0.8 * random_normal(&random);
        double noisy = b - 1 + 0.5 * random_normal(&random);
        memcpy(table[i], (double[]){a, b, 1, 2 * a - 3 * b + 7, noisy}, sizeof table[i]);
    }
    return matrix_of(table[0], ROWS, COLUMNS);
}

TEST(the_weights_and_the_noise_are_recovered) {
    for (int shrink = 0; shrink <= 1; shrink++) {
        double unexplained[2];
        assert_ok(regression_fit(draw_rows(), shrink, matrix_of(weights[0], 3, 2), unexplained,
                                 &test_error));
        for (size_t i = 0; i < 3; i++) {
            assert_near(weights[i][0], ((double[]){2, -3, 7})[i], 1e-8);
            assert_near(weights[i][1], ((double[]){0, 1, -1})[i], 0.03);
        }
        assert_near(unexplained[0], 0, 1e-9);
        assert_near(unexplained[1], 0.25, 0.015);
    }
}

// One row in a hundred is shoved by 50 times its first input.
TEST(a_few_shoves_bias_least_squares_but_not_the_resistant_fit) {
    Matrix rows = draw_rows(), fitted = matrix_of(weights[0], 3, 2);
    for (size_t i = 0; i < ROWS; i += 100)
        table[i][4] += 50 * table[i][0];
    assert_ok(regression_fit(rows, true, fitted, NULL, &test_error));
    assert_below(0.3, weights[0][1]);
    assert_ok(regression_resist_outliers(rows, fitted, NULL, &test_error));
    assert_near(weights[0][1], 0, 0.06);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_weights_and_the_noise_are_recovered),
        cmocka_unit_test(a_few_shoves_bias_least_squares_but_not_the_resistant_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

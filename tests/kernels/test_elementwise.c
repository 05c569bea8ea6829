#include "core/random.h"
#include "kernels/kernels.h"
#include "support/check.h"

enum { MOST = 35 };
static const double UNTOUCHED = 12345;

static void assert_matches(const double *got, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isnan(expected[i]))
            assert_true(isnan(got[i]));
        else
            assert_near(got[i], expected[i], 1e-15 * fabs(expected[i]));
    assert_near(got[count], UNTOUCHED, 0);
}

TEST(functions_agree_with_libm_at_every_length) {
    Random random = {1, 0};
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t count = 0; count < MOST; count++) {
            const Kernels *fast = kernels_available(set);
            double a[MOST], b[MOST], got[MOST], other[MOST], expected[MOST];
            for (size_t i = 0; i < MOST; i++) {
                a[i] = 5 * random_normal(&random);
                b[i] = random_normal(&random);
                got[i] = other[i] = UNTOUCHED;
            }
            for (UnaryMath function = MATH_SIN; function <= MATH_LOG; function++) {
                fast->unary(function, a, count, got);
                kernels_reference.unary(function, a, count, expected);
                assert_matches(got, expected, count);
            }
            for (BinaryMath function = MATH_ATAN2; function <= MATH_POW; function++) {
                fast->binary(function, a, b, count, got);
                kernels_reference.binary(function, a, b, count, expected);
                assert_matches(got, expected, count);
            }
            fast->sincos(a, count, got, other);
            kernels_reference.unary(MATH_SIN, a, count, expected);
            assert_matches(got, expected, count);
            kernels_reference.unary(MATH_COS, a, count, expected);
            assert_matches(other, expected, count);
        }
}

TEST(normal_draws_are_standard_and_follow_their_address) {
    enum { GROUPS = 2000, COUNT = GROUPS * NORMAL_GROUP };
    static float expected[COUNT], got[COUNT];
    kernels_reference.normals(7, 0, GROUPS, expected);
    double moments[4] = {0}, neighbours = 0;
    for (size_t i = 0; i < COUNT; i++) {
        for (int power = 1; power <= 4; power++)
            moments[power - 1] += pow(expected[i], power) / COUNT;
        neighbours += (double)expected[i] * expected[(i + NORMAL_GROUP / 2) % COUNT] / COUNT;
    }
    assert_near(moments[0], 0, 0.01);
    assert_near(moments[1], 1, 0.015);
    assert_near(moments[2], 0, 0.04);
    assert_near(moments[3], 3, 0.1);
    assert_near(neighbours, 0, 0.01);

    for (size_t set = 0; kernels_available(set); set++) {
        kernels_available(set)->normals(7, 1, GROUPS - 1, got);
        for (size_t i = NORMAL_GROUP; i < COUNT; i++)
            assert_near(got[i - NORMAL_GROUP], expected[i], 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_agree_with_libm_at_every_length),
        cmocka_unit_test(normal_draws_are_standard_and_follow_their_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

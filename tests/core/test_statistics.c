#include "core/digest.h"
#include "core/numeric.h"
#include "core/random.h"
#include "core/statistics.h"
#include "support/tasks.h"

TEST(quantiles_lie_on_the_line_between_neighbours) {
    assert_near(quantile_between((double[]){7, 1, 3, 5}, 4, 0.5), 4, 0);
    assert_near(quantile_between((double[]){7, 1, 3, 5}, 4, 0.25), 2.5, 0);
    assert_near(quantile_between((double[]){7, 1, 3, 5}, 4, 1), 7, 0);
    assert_near(quantile_between((double[]){9}, 1, 0.75), 9, 0);
}

// The ranks are those of the sign test's table, at 5% over both tails.
TEST(a_median_interval_has_the_ranks_of_the_sign_test) {
    static const size_t LOWER_RANKS[][2] = {{1, 1},  {3, 1},  {8, 1},   {9, 2},
                                            {12, 3}, {20, 6}, {100, 40}};
    Random random = {1, 0};
    for (size_t c = 0; c < sizeof LOWER_RANKS / sizeof *LOWER_RANKS; c++) {
        size_t count = LOWER_RANKS[c][0], order[100];
        double values[100];
        for (size_t i = 0; i < count; i++)
            order[i] = i + 1;
        random_shuffle(&random, order, count);
        for (size_t i = 0; i < count; i++)
            values[i] = (double)order[i];
        Interval interval = median_interval(values, count);
        assert_near(interval.middle, (double)(count + 1) / 2, 0);
        assert_near(interval.low, (double)LOWER_RANKS[c][1], 0);
        assert_near(interval.high, (double)(count + 1 - LOWER_RANKS[c][1]), 0);
    }
}

TEST(a_median_interval_holds_the_median_of_a_skewed_distribution) {
    Random random = {2, 0};
    double held = 0;
    for (int trial = 0; trial < 4000; trial++) {
        double values[17];
        for (size_t i = 0; i < 17; i++)
            values[i] = exp(random_normal(&random));
        Interval interval = median_interval(values, 17);
        held += interval.low < 1 && 1 < interval.high;
    }
    assert_near(held / 4000, 0.951, 0.012);
}

TEST(digests_are_those_of_fnv) {
    assert_true(digest_bytes(EMPTY_DIGEST, "a", 1) == UINT64_C(0xaf63dc4c8601ec8c));
    assert_true(digest_bytes(digest_bytes(EMPTY_DIGEST, "foo", 3), "bar", 3) ==
                UINT64_C(0x85944171f73967e8));
}

// Stored controllers replay their draws. The first is Random123's known answer for zeros.
TEST(draws_come_from_philox_and_have_their_distributions) {
    enum { DRAWS = 60000 };
    assert_true(random_key(0, 0, 0) == 0xe169c58d6627e8d5);
    Random random = {1, 0};
    double normal = 0, truncated = 0, orders[9] = {0};
    for (int i = 0; i < DRAWS; i++) {
        size_t items[] = {0, 1, 2};
        random_shuffle(&random, items, 3);
        orders[3 * items[0] + items[1]] += 1.0 / DRAWS;
        normal += square(random_normal(&random)) / DRAWS;
        truncated += square(random_truncated_normal(&random)) / DRAWS;
    }
    assert_near(normal, 1, 0.02);
    assert_near(truncated, 1 - 4 * exp(-2) / sqrt(2 * M_PI) / erf(M_SQRT2), 0.015);
    for (int i = 0; i < 9; i++)
        assert_near(orders[i], i % 4 ? 1.0 / 6 : 0, 0.006);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_lie_on_the_line_between_neighbours),
        cmocka_unit_test(a_median_interval_has_the_ranks_of_the_sign_test),
        cmocka_unit_test(a_median_interval_holds_the_median_of_a_skewed_distribution),
        cmocka_unit_test(digests_are_those_of_fnv),
        cmocka_unit_test(draws_come_from_philox_and_have_their_distributions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

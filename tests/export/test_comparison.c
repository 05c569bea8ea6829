// Verdicts on made-up episodes, and the numbers that go into exported code.
#include "export/blanks.h"
#include "export/comparison.h"
#include "support/tasks.h"

#include <stdlib.h>

enum { EPISODES = 40, LIMIT = 0, COUNTED = 1 };

typedef struct {
    Task task;
    Arena arena;
    Comparison comparison;
    Tally *original, *copy;
} Trial;

// The original earns about `earned`, which is `gain` more than holding still or acting at random.
static void open_trial(Trial *trial, double earned, double gain, double loss) {
    trial->arena = (Arena){0};
    trial->task = read_task(
        TROLLEY, OVERRIDES("hazards.limit={when: x > 1, budget: 0}", "hazards.counted=v > 1"));
    Comparison *comparison = &trial->comparison;
    *comparison = comparison_allocate(&trial->task, EPISODES, &trial->arena);
    for (size_t i = 0; i < EPISODES; i++) {
        double luck = i % 2 ? 30 : -30, worse[] = {0, loss, gain, gain};
        for (size_t driver = 0; driver < COUNT_OF(worse); driver++)
            comparison->tallies[driver][i] = (Tally){
                .earned = earned + luck - worse[driver], .lowest_reward = -1, .decisions = 100};
    }
    trial->original = comparison->tallies[DRIVER_ORIGINAL];
    trial->copy = comparison->tallies[DRIVER_COPY];
}

// NULL for a copy that should pass.
static void assert_verdict(Trial *trial, const char *words) {
    assert_int_equal(comparison_judge(&trial->comparison, &test_error),
                     words ? PRUDENT_FAILED : PRUDENT_OK);
    assert_true(!words || strstr(test_error.message, words));
    arena_free(&trial->arena);
    task_release(&trial->task);
}

TEST(a_tenth_of_the_return_may_be_lost_whatever_constant_is_in_the_reward) {
    static const double CASES[][3] = {
        {-150, 1000, 15}, {200, 180, 18}, {1e6, 100, 10}, {0, 500, 5}};
    for (size_t i = 0; i < 2 * COUNT_OF(CASES); i++) {
        const double *given = CASES[i / 2];
        Trial trial;
        open_trial(&trial, given[0], given[1], given[2] * (i % 2 ? 1.05 : 0.95));
        assert_verdict(&trial, i % 2 ? "clearly worse" : NULL);
    }
}

TEST(a_disaster_or_an_early_end_is_no_bargain) {
    Trial trial;
    open_trial(&trial, -150, 1000, 0);
    assert_false(comparison_in_doubt(&trial.comparison));
    trial.copy[7].earned = -1e4;
    assert_true(comparison_in_doubt(&trial.comparison));
    assert_verdict(&trial, "clearly worse");
    open_trial(&trial, -150, 1000, 0);
    trial.copy[7].earned = NAN;
    assert_verdict(&trial, "clearly worse");
    open_trial(&trial, -150, 1000, -20);
    for (size_t i = 0; i < EPISODES; i++)
        trial.copy[i].lost = 50;
    assert_verdict(&trial, "episodes end early");
}

// The original pays 1 a decision, and gets 100 at its twentieth. The copy never arrives.
TEST(a_goal_is_not_charged_for_as_an_early_end) {
    for (int arrives = 0; arrives <= 1; arrives++) {
        Trial trial;
        open_trial(&trial, 0, 100, 0);
        for (size_t i = 0; i < EPISODES; i++) {
            trial.original[i] =
                (Tally){.earned = 80, .last_reward = 99, .lowest_reward = -1, .lost = 180};
            trial.copy[i] = (Tally){.earned = -200, .last_reward = -1, .lowest_reward = -1};
            trial.copy[i] = arrives ? trial.original[i] : trial.copy[i];
        }
        assert_near(comparison_gain(&trial.comparison), arrives ? 0 : -280, 1e-9);
        assert_verdict(&trial, arrives ? NULL : "clearly worse");
    }
}

TEST(a_limit_is_never_to_be_broken_and_other_hazards_not_clearly_more) {
    Trial trial;
    open_trial(&trial, -150, 1000, -5);
    trial.copy[3].hazards[LIMIT] = 1;
    assert_verdict(&trial, "less safe: it spends 0.025 decisions an episode in the hazard 'limit'");
    for (int more = 1; more <= 3; more += 2) {
        open_trial(&trial, -150, 1000, 0);
        for (size_t i = 0; i < EPISODES; i++) {
            trial.original[i].hazards[COUNTED] = 20;
            trial.copy[i].hazards[COUNTED] = 20 + more;
        }
        assert_verdict(&trial, more == 1 ? NULL : "'counted'");
    }
    open_trial(&trial, -150, 1000, 0);
    for (size_t i = 0; i < EPISODES; i++)
        trial.copy[i].outside = 2;
    assert_verdict(&trial, "outside the data");
}

TEST(return_that_was_won_unsafely_is_not_regretted) {
    Trial trial;
    open_trial(&trial, -150, 1000, 8);
    assert_near(regret_between(&trial.task, trial.copy, trial.original).earned, 8, 0);
    trial.original->hazards[LIMIT] = 2;
    assert_near(regret_between(&trial.task, trial.copy, trial.original).earned, 0, 0);
    Regret reverse = regret_between(&trial.task, trial.original, trial.copy);
    assert_true(reverse.earned == 0 && reverse.unsafe == 2);
    assert_verdict(&trial, NULL);
}

TEST(literals_read_back_and_bounds_round_inward) {
    Random random = {3, 0};
    for (int i = 0; i < 2000; i++) {
        double value = random_normal(&random) * pow(10, 20 * random_uniform(&random) - 10);
        value = i % 4 ? value : round(value);
        char *end = NULL;
        assert_true(strtod(code_literal(false, value).text, NULL) == value);
        Literal single = code_literal(true, value);
        assert_true(strtof(single.text, &end) == (float)value);
        assert_string_equal(end, "f");
        assert_non_null(strpbrk(single.text, ".e"));

        double low = value, high = value + fabs(value) + 0.1, widest = high;
        code_narrow(true, &low, &high);
        assert_true(low >= value && high <= widest && low == (float)low && high == (float)high);
        assert_near(high - low, widest - value, 1e-6 * (widest - value));
    }
    assert_true(isfinite(strtof(code_literal(true, 1e100).text, NULL)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tenth_of_the_return_may_be_lost_whatever_constant_is_in_the_reward),
        cmocka_unit_test(a_disaster_or_an_early_end_is_no_bargain),
        cmocka_unit_test(a_goal_is_not_charged_for_as_an_early_end),
        cmocka_unit_test(a_limit_is_never_to_be_broken_and_other_hazards_not_clearly_more),
        cmocka_unit_test(return_that_was_won_unsafely_is_not_regretted),
        cmocka_unit_test(literals_read_back_and_bounds_round_inward),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

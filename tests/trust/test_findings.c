// What a verdict rests on, from logs of linear plants whose truth is known.
#include "core/random.h"
#include "model/linear.h"
#include "support/tasks.h"
#include "trust/contradiction.h"
#include "trust/delay.h"

enum { ROWS = 4000, LAG = 3, STEPS = 4 };

static Task task;
static Transitions data;
static Arrays arrays;

// next x = 0.8 x + now u + late (u of LAG decisions ago) + noise,  u = dither - feedback x
static void record(double now, double late, double feedback) {
    task = read_task("{state: x, action: {u: {min: -99, max: 99}}, dt: 1}", NULL);
    data = transitions_for(&task);
    Random random = {6, 0};
    double row[3] = {0}, past[LAG] = {0};
    for (size_t i = 0; i < ROWS; i++) {
        row[0] = row[2];
        row[1] = random_normal(&random) - feedback * row[0];
        row[2] = 0.8 * row[0] + now * row[1] + late * past[i % LAG] + 0.1 * random_normal(&random);
        past[i % LAG] = row[1];
        assert_ok(transitions_add(&data, row, i > 0, &test_error));
    }
    assert_ok(scaling_fit(&task, &data, &arrays, &test_error));
}

static void release(void) {
    transitions_free(&data);
    task_release(&task);
    arena_free(&arrays.arena);
    arrays = (Arrays){0};
}

TEST(the_late_share_is_that_of_the_squared_weights) {
    for (int late = 0; late <= 4; late += 4) {
        Delay delay;
        record(3, late, 0);
        assert_ok(delay_examine(&task, &arrays, &data, &arrays.arena, &delay, &test_error));
        assert_near(delay.late_share, late ? 16.0 / 25 : 0, 0.005);
        assert_int_equal(delay.history, late ? LAG : 0);
        release();
    }
}

// The feedback cancels the plant's memory, so x has a variance of 4.01 and u of 1 + 0.16 * 4.01, of
// which 1 is its own. The mean size of a normal error is 0.8 of its SD.
TEST(an_actions_freedom_effect_and_evidence_are_those_of_the_plant) {
    record(2, 0, 0.4);
    Model model;
    Scores held_out;
    ActionFindings found;
    assert_ok(least_squares_fit(&task, &data, &arrays, &test_error));
    assert_ok(least_squares_open(&task, &arrays, &arrays.arena, &model, &test_error));
    task.model.ensemble.members = 1;
    assert_ok(scores_hold_out(&task, &model, &data, &arrays, &test_error));
    assert_ok(scores_open(&task, &arrays, &held_out, &test_error));
    assert_ok(actions_examine(&task, &model, &arrays, &data, STEPS, &held_out, &arrays.arena,
                              &found, &test_error));
    assert_true(found.moved && !found.contradicted);
    assert_near(found.freedom, 1 / sqrt(1 + 0.16 * 4.01), 0.02);
    assert_near(found.effects[0], 2 * (1 - pow(0.8, STEPS)) / 0.2, 0.02);
    assert_near(found.evidence / (2 * sqrt(ROWS) / 0.08), 1, 0.1);
    release();
}

TEST(an_effect_is_contradicted_only_if_the_log_shows_the_other_sign) {
    for (int gain = -2; gain <= 2; gain += 2) {
        Scaling scaling;
        ActionFindings found = {.moved = true, .freedom = 1, .effects = (double[]){1}};
        record(gain, 0, 0);
        assert_ok(scaling_open(&task, &arrays, &scaling, &test_error));
        assert_ok(
            contradictions_seek(&task, &scaling, &data, STEPS, &arrays.arena, &found, &test_error));
        assert_int_equal(found.contradicted, gain < 0);
        release();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_late_share_is_that_of_the_squared_weights),
        cmocka_unit_test(an_actions_freedom_effect_and_evidence_are_those_of_the_plant),
        cmocka_unit_test(an_effect_is_contradicted_only_if_the_log_shows_the_other_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

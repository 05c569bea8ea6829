#include "core/numeric.h"
#include "plant/collect.h"
#include "plant/plant.h"
#include "support/tasks.h"

static Arena arena;
static Task task;
static Plant plant;

static prudent_status simulate(const char *yaml, double action) {
    arena_free(&arena);
    task_release(&task);
    task = read_task(yaml, OVERRIDES("state=[x, v]", "action.u={min: -1, max: 1}"));
    TRY(plant_resolve_dt(&task, &test_error));
    TRY(plant_open(&task, &arena, &plant, &test_error));
    assert_ok(plant_start(&plant, &(Random){0}, NULL, &test_error));
    while (!plant_ended(&plant))
        TRY(plant_decide(&plant, &action, &test_error));
    return PRUDENT_OK;
}

TEST(rates_are_integrated_accurately_in_any_units) {
    assert_ok(simulate("dt: 0.7\nstart: {x: 1e6 + 1e-3}\n"
                       "plant: {steps: 20, rate: {x: v, v: -9 * (x - 1e6)}}",
                       0));
    assert_near(plant.next[0] - 1e6, 1e-3 * cos(3 * 14), 1e-7);

    assert_ok(
        simulate("dt: 0.7\nstart: {x: 1e-9}\nplant: {steps: 20, rate: {x: v, v: -9 * x}}", 0));
    assert_near(plant.next[0], 1e-9 * cos(3 * 14), 1e-16);

    // Stiff: v follows u within a microsecond.
    assert_ok(simulate("dt: 0.01\nplant: {steps: 3, rate: {x: v, v: 1e6 * (u - v)}}", 1));
    assert_near(plant.next[0], 0.03 - 1e-6, 1e-7);

    // Dry friction stops a slide after 1 s and 0.5 m, and then holds.
    assert_ok(simulate("dt: 0.3\nstart: {v: 1}\nplant: {steps: 6, rate: {x: v, v: -sign(v)}}", 0));
    assert_near(plant.next[0], 0.5, 1e-3);
    assert_near(plant.next[1], 0, 1e-2);
}

TEST(a_map_reads_only_the_old_state) {
    assert_ok(simulate(
        "start: {x: 1, v: 2}\nplant: {steps: 1, let: {w: 10 * x}, next: {v: w, x: v}}", 0));
    assert_near(plant.next[0], 2, 0);
    assert_near(plant.next[1], 10, 0);
}

TEST(a_time_limit_is_not_a_termination) {
    assert_ok(simulate("terminate: x > 9\nplant: {steps: 5, next: {x: x + u, v: 0}}", 1));
    assert_false(plant.terminated);
    assert_ok(simulate("terminate: x > 2\nplant: {steps: 5, next: {x: x + u, v: 0}}", 1));
    assert_true(plant.terminated);
    assert_int_equal(plant.steps, 3);
}

TEST(a_hazard_counts_if_any_plant_step_of_a_decision_is_inside) {
    assert_ok(simulate("repeat: 4\nhazards: {passed: x == 2, never: x > 4}\n"
                       "plant: {steps: 4, next: {x: x + u, v: 0}}",
                       1));
    assert_true(plant.inside[0]);
    assert_false(plant.inside[1]);
}

TEST(a_broken_plant_is_named) {
    assert_refused(simulate("plant:\n next:\n  x: 0\n  v: 1 / x", 0),
                   "t.yaml:4:3: the plant's 'v'");
    assert_refused(simulate("dt: 2\nstart: {x: 1}\nplant: {rate: {x: x^2, v: 0}}", 0), "step 1");
    assert_refused(simulate("plant: {rate: {x: u, v: 0}}", 0), "needs dt");
}

TEST(collection_keeps_what_passes_and_never_joins_episodes) {
    Task trolley = read_task(TROLLEY, OVERRIDES("data.keep=next_x < 1 and x < 1", "data.hold=1"));
    Transitions data = transitions_for(&trolley);
    size_t filtered = 0;
    assert_ok(collect_random(&trolley, 4000, &(prudent_options){0}, &data, &filtered, &test_error));
    assert_int_equal(data.count, 4000);
    assert_true(filtered > 100);
    for (size_t row = 0; row < data.count; row++) {
        const double *state = transition_state(&data, row), *next = transition_next(&data, row);
        assert_near(next[0], state[0] + 0.2 * state[1], 1e-15);
        assert_below(next[0], 1);
        assert_int_equal(transition_follows(&data, row),
                         row > 0 && *transition_next(&data, row - 1) == state[0]);
    }
    Summary actions = summarise(transition_action(&data, 0), data.count, transition_width(&data));
    assert_near(actions.sd, 1 / sqrt(3), 0.02);
    task_release(&trolley);

    trolley = read_task(TROLLEY, OVERRIDES("data.keep=x > 99"));
    assert_refused(
        collect_random(&trolley, 10, &(prudent_options){0}, &data, &filtered, &test_error),
        "almost never true");
    transitions_free(&data);
    task_release(&trolley);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_are_integrated_accurately_in_any_units),
        cmocka_unit_test(a_map_reads_only_the_old_state),
        cmocka_unit_test(a_time_limit_is_not_a_termination),
        cmocka_unit_test(a_hazard_counts_if_any_plant_step_of_a_decision_is_inside),
        cmocka_unit_test(a_broken_plant_is_named),
        cmocka_unit_test(collection_keeps_what_passes_and_never_joins_episodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

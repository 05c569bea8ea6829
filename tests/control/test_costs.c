// The scales that a policy's costs take from the data.
#include "control/policy/costs.h"
#include "core/numeric.h"
#include "support/tasks.h"

static Arena arena;
static Task task;

// The data has x at 1 and at 7, and at rest: 5 from 0 in the root mean square.
static Costs costs_for(const char *const *overrides) {
    Costs costs;
    task_release(&task);
    arena_free(&arena);
    task = read_task(TROLLEY, overrides);
    Transitions data = transitions_for(&task);
    assert_ok(transitions_add(&data, (double[]){1, 0, 0, 1, 0}, false, &test_error));
    assert_ok(transitions_add(&data, (double[]){7, 0, 0, 7, 0}, false, &test_error));
    assert_ok(costs_open(&task, &data, &arena, &costs, &test_error));
    transitions_free(&data);
    return costs;
}

TEST(a_goal_costs_1_less_e_to_the_minus_half_at_its_width) {
    Costs costs = costs_for(OVERRIDES("controller={kind: policy, goal: {x: 0}}"));
    assert_near(costs_of_staying(&costs, (double[]){2.5, 9}, &arena), 1 - exp(-0.5), 1e-12);
    costs = costs_for(OVERRIDES("controller={kind: policy, goal: {x: {at: 1, width: 3}, far: {of: "
                                "x - v, at: 2, width: 4}}}"));
    assert_near(costs_of_staying(&costs, (double[]){4, -2}, &arena), 1 - exp(-1), 1e-12);
}

TEST(an_end_costs_the_worst_step_in_the_data_and_is_never_a_prize) {
    Costs costs = costs_for(OVERRIDES("controller={kind: policy}", "reward=-x", "terminate=x > 9"));
    assert_near(costs.ended_cost, 7, 0);
    assert_near(costs.step_cost, 6, 0);
    assert_near(costs_of_staying(&costs, (double[]){3, 0}, &arena), 3, 0);
    costs = costs_for(OVERRIDES("controller={kind: policy}", "reward=x", "terminate=x > 9"));
    assert_near(costs.ended_cost, 0, 0);
    assert_near(costs.step_cost, 7, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_goal_costs_1_less_e_to_the_minus_half_at_its_width),
        cmocka_unit_test(an_end_costs_the_worst_step_in_the_data_and_is_never_a_prize),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

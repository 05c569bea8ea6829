// What stands between a controller and the actuator: fallbacks, rate limits and delay.
#include "control/controller.h"
#include "core/random.h"
#include "plant/collect.h"
#include "support/tasks.h"

static void assert_answers(prudent_controller *controller, const double *state,
                           prudent_outcome outcome, double expected) {
    double action = NAN;
    assert_int_equal(prudent_controller_act(controller, state, &action).outcome, outcome);
    assert_near(action, expected, 1e-15);
}

TEST(a_fallback_holds_or_follows_its_formula) {
    prudent_controller *holding = load_trolley(OVERRIDES("fallback=hold"));
    double action = 0;
    assert_answers(holding, NULL, PRUDENT_OUTCOME_BAD_STATE, 0);
    prudent_controller_act(holding, (double[]){-1, 0}, &action);
    assert_below(0.5, action);
    assert_answers(holding, (double[]){NAN, 0}, PRUDENT_OUTCOME_BAD_STATE, action);
    prudent_controller_applied(holding, &(double){-0.3});
    prudent_controller_applied(holding, &(double){NAN});
    assert_answers(holding, NULL, PRUDENT_OUTCOME_BAD_STATE, -0.3);
    prudent_controller_free(holding);

    prudent_controller *braking =
        load_trolley(OVERRIDES("fallback.u=where(v > 0, -v, target) + u / 2"));
    assert_answers(braking, (double[]){NAN, 0.4}, PRUDENT_OUTCOME_BAD_STATE, -0.4);
    assert_answers(braking, (double[]){NAN, -1}, PRUDENT_OUTCOME_BAD_STATE, 0.3);
    assert_answers(braking, (double[]){NAN, 7}, PRUDENT_OUTCOME_BAD_STATE, -1);
    assert_answers(braking, (double[]){0, NAN}, PRUDENT_OUTCOME_BAD_STATE, 0);
    prudent_controller_free(braking);
}

TEST(each_case_has_a_fallback_only_if_it_is_given_one) {
    static const char HOPELESS[] = "hazards.all={when: x > -100, budget: 0}";
    double outside[2] = {40, 0}, inside[2] = {-1, 0}, action = 0;
    prudent_controller *plain = load_trolley(OVERRIDES(HOPELESS, "fallback=0.25"));
    assert_int_equal(prudent_controller_act(plain, inside, &action).outcome,
                     PRUDENT_OUTCOME_INFEASIBLE);
    assert_int_not_equal(prudent_controller_plan(plain).steps, 0);
    prudent_controller_act(plain, outside, &action);
    assert_int_not_equal(prudent_controller_plan(plain).steps, 0);
    prudent_controller_free(plain);

    prudent_controller *given = load_trolley(OVERRIDES(
        HOPELESS, "fallback=0.25", "fallback_outside_data=-x / 100", "fallback_infeasible.u=0.5"));
    assert_answers(given, outside, PRUDENT_OUTCOME_OUTSIDE_DATA, -0.4);
    assert_answers(given, inside, PRUDENT_OUTCOME_INFEASIBLE, 0.5);
    assert_int_equal(prudent_controller_plan(given).steps, 0);
    assert_answers(given, NULL, PRUDENT_OUTCOME_BAD_STATE, 0.25);
    prudent_controller_free(given);
}

TEST(no_action_changes_faster_than_its_limit) {
    static const char *const KINDS[] = {"controller.search=icem", "controller.search=cem",
                                        "controller.search=mppi", PARTICLE_POLICY};
    Random random = {7, 0};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        prudent_controller *controller = load_trolley(OVERRIDES(
            KINDS[i], "action.u.max_rate=1.5", "fallback=-1", "fallback_outside_data=sign(v)"));
        double last = -1, largest = 0;
        for (int t = 0; t < 200; t++) {
            double state[2] = {2 * random_normal(&random), t % 7 ? random_normal(&random) : NAN};
            if (t % 5 == 0) {
                last = 2 * random_uniform(&random) - 1;
                prudent_controller_applied(controller, &last);
            }
            double action = NAN;
            prudent_controller_act(controller, state, &action);
            prudent_plan plan = prudent_controller_plan(controller);
            for (size_t k = 0; k < plan.steps; k++)
                assert_near(plan.actions[k], k ? plan.actions[k - 1] : action, k ? 0.3 + 1e-15 : 0);
            assert_near(action, 0, 1);
            largest = fmax(largest, fabs(action - last));
            last = action;
        }
        assert_near(largest, 0.3, 1e-15);
        prudent_controller_applied(controller, &(double){5});
        assert_answers(controller, NULL, PRUDENT_OUTCOME_BAD_STATE, 1);
        prudent_controller_free(controller);
    }
}

// The largest distance from the target after the first half, on a trolley that takes `late` steps
// to answer and whose force moves by at most `slew` a step.
static double settle(prudent_controller *controller, size_t late, double slew) {
    double state[2] = {-1, 0}, sent[80] = {0}, force = 0, worst = 0;
    for (size_t t = 0; t < COUNT_OF(sent); t++) {
        prudent_controller_act(controller, state, &sent[t]);
        force = clamp(t >= late ? sent[t - late] : 0, force - slew, force + slew);
        trolley_step(state, force);
        worst = t < COUNT_OF(sent) / 2 ? 0 : fmax(worst, fabs(state[0] - 0.5));
    }
    prudent_controller_free(controller);
    return worst;
}

TEST(a_rate_limit_is_planned_for) {
    assert_below(settle(load_trolley(OVERRIDES("action.u.max_rate=0.5")), 0, 0.1), 0.03);
    assert_below(0.3, settle(load_trolley(NULL), 0, 0.1));
    assert_below(settle(load_trolley(OVERRIDES("action.u.max_rate=0.5", PARTICLE_POLICY)), 0, 0.1),
                 0.1);
    assert_below(0.3, settle(load_trolley(OVERRIDES(PARTICLE_POLICY)), 0, 0.1));
}

TEST(a_delay_is_planned_for) {
    assert_below(settle(make_controller(TROLLEY, OVERRIDES("delay=0.6")), 3, 9), 0.05);
    assert_below(settle(make_controller(TROLLEY, OVERRIDES("delay=0.6", "data.history=1")), 3, 9),
                 0.05);
    assert_below(settle(make_controller(TROLLEY, OVERRIDES("delay=0.6", PARTICLE_POLICY)), 3, 9),
                 0.1);
    assert_below(0.3, settle(load_trolley(NULL), 3, 9));
}

// x adds up the action in effect, so its changes show that.
static const char TANK[] =
    "state: [x]\naction: {u: {min: -1, max: 1}}\ndt: 0.1\nrepeat: 4\n"
    "delay: 0.95\nreward: -next_x^2\nplant: {rate: {x: u / 0.4}, steps: 80}\n"
    "data: {collect: 600}\nmodel: {steps: 300, hidden: [8]}\n"
    "controller: {horizon: 5, guard: false}\nevaluate: {episodes: 0}\n";

TEST(a_delay_may_end_within_a_decision) {
    Task task = read_task(TANK, NULL);
    Transitions data = transitions_for(&task), storage;
    const Transitions *view = NULL;
    assert_ok(collect_random(&task, 20, &(prudent_options){0}, &data, &(size_t){0}, &test_error));
    assert_ok(transitions_view(&task, &data, &storage, &view, &test_error));
    assert_int_equal(view->count, 17);

    // The delay is 2.375 decisions.
    for (size_t t = 3; t < data.count; t++) {
        double effect =
            0.625 * *transition_action(&data, t - 2) + 0.375 * *transition_action(&data, t - 3);
        assert_near(*transition_next(&data, t) - *transition_state(&data, t), effect, 1e-9);
        assert_near(*transition_action(view, t - 3), effect, 1e-15);
    }
    transitions_free(&data);
    transitions_free(&storage);
    task_release(&task);

    // From 0.1, the actions on their way add 0.375 * 0.8 - 0.4 + 0.5, which the next must undo.
    prudent_controller *controller = make_controller(TANK, NULL);
    double action = 0;
    for (size_t t = 0; t < 4; t++) {
        prudent_controller_applied(controller, (double[]){0, 0.8, -0.4, 0.5} + t);
        prudent_controller_act(controller, &(double){0.1}, &action);
    }
    assert_near(action, -0.5, 0.03);
    prudent_controller_free(controller);
}

TEST(history_holds_what_was_applied) {
    prudent_controller *controller = make_controller(TROLLEY, OVERRIDES("data.history=2"));
    const double *history = controller->observer.state + 2;
    prudent_controller_applied(controller, &(double){0.7});
    prudent_controller_act(controller, (double[]){0, 0}, &(double){0});
    prudent_controller_applied(controller, &(double){-0.2});
    prudent_controller_act(controller, (double[]){0.25, 0.5}, &(double){0});
    assert_memory_equal(history, ((double[]){-0.2, 0.25, 0.5, 0.7, 0, 0}), 6 * sizeof(double));
    prudent_controller_free(controller);
}

TEST(random_actions_keep_the_rate_limit_and_still_cover_the_range) {
    Task task = read_task(TROLLEY, OVERRIDES("action.u.max_rate=1"));
    Transitions data = transitions_for(&task);
    assert_ok(collect_random(&task, 1500, &(prudent_options){0}, &data, &(size_t){0}, &test_error));
    for (size_t t = 0; t < data.count; t++)
        assert_near(*transition_action(&data, t),
                    transition_follows(&data, t) ? *transition_action(&data, t - 1) : 0,
                    0.2 + 1e-15);
    Summary actions = summarise(transition_action(&data, 0), data.count, transition_width(&data));
    assert_below(1.9, actions.max - actions.min);
    transitions_free(&data);
    task_release(&task);
}

TEST(a_parameter_keeps_its_range) {
    Task task = read_task(TROLLEY, OVERRIDES("parameters.target.min=-1", "parameters.target.max=1",
                                             "parameters.target=0.25"));
    const Parameter *target = task.parameters.items;
    assert_true(target->value == 0.25 && target->min == -1 && target->max == 1);
    task_release(&task);
    prudent_controller *controller =
        load_trolley(OVERRIDES("parameters.target={value: 0, min: -1, max: 1}"));
    assert_refused(prudent_controller_set(controller, "target", 1.5, &test_error), "from -1 to 1");
    assert_ok(prudent_controller_set(controller, "target", 1, &test_error));
    prudent_controller_free(controller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fallback_holds_or_follows_its_formula),
        cmocka_unit_test(each_case_has_a_fallback_only_if_it_is_given_one),
        cmocka_unit_test(no_action_changes_faster_than_its_limit),
        cmocka_unit_test(a_rate_limit_is_planned_for),
        cmocka_unit_test(a_delay_is_planned_for),
        cmocka_unit_test(a_delay_may_end_within_a_decision),
        cmocka_unit_test(history_holds_what_was_applied),
        cmocka_unit_test(random_actions_keep_the_rate_limit_and_still_cover_the_range),
        cmocka_unit_test(a_parameter_keeps_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

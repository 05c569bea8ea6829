// Policies made from whole tasks, through the public calls.
#include "control/controller.h"
#include "control/policy/starts.h"
#include "support/tasks.h"

// The tests in the first group run under a GP, and again over an ensemble.
static bool over_ensemble;
#define POLICY_OVERRIDES(...)                                                                      \
    (over_ensemble ? OVERRIDES(PARTICLE_POLICY, __VA_ARGS__) : OVERRIDES(SMALL_POLICY, __VA_ARGS__))
#define POLICY(...) make_controller(TROLLEY, POLICY_OVERRIDES(__VA_ARGS__))

// From x = -1 alone, with the whole default search, which a constraint needs. Data from there
// barely reaches the target, so the guard would stop short.
#define THOROUGH(...)                                                                              \
    POLICY("start={x: {mean: -1, sd: 0.02}, v: 0}", "controller.epochs=auto",                      \
           "controller.rounds=auto", "controller.guard=false", __VA_ARGS__)

typedef struct {
    double end, furthest, fastest;
} Trip;

static Trip drive(prudent_controller *controller, double x) {
    Trip trip = {0, x, 0};
    double v = 0, u = 0;
    for (int step = 0; step < 25; step++) {
        prudent_controller_act(controller, (double[]){x, v}, &u);
        x += 0.2 * v;
        v += 0.2 * (2 * u - v);
        trip = (Trip){x, fmax(trip.furthest, x), fmax(trip.fastest, v)};
    }
    return trip;
}

static Trip drive_once(prudent_controller *controller, double x) {
    Trip trip = drive(controller, x);
    prudent_controller_free(controller);
    return trip;
}

TEST(every_form_and_cost_parks_from_all_over_a_wide_start) {
    static const char *const CHOICES[] = {
        "controller.form=rbf",
        "controller.form=linear",
        "controller.goal={x: target}",
        "controller.goal={sum: {of: 2 * x + v + 1, at: 2, width: 1}}",
    };
    for (size_t k = 0; k < COUNT_OF(CHOICES); k++) {
        prudent_controller *controller = POLICY(CHOICES[k]);
        for (int start = -1; start <= 1; start++)
            assert_near(drive(controller, 1.3 * start).end, 0.5, 0.05);
        prudent_controller_free(controller);
    }
}

TEST(budgets_are_kept_on_the_plant) {
    assert_below(1, drive_once(THOROUGH("hazards={}"), -1).fastest);
    Trip slow = drive_once(THOROUGH("hazards.fast={when: v > 0.8, budget: 0.1}"), -1);
    assert_near(slow.fastest, 0.75, 0.05);
    assert_near(slow.end, 0.5, 0.1);

    // With the goal itself in the hazard, and under a formula that has no closed form.
    Trip stopped = drive_once(THOROUGH("controller.goal={x: {at: 0.5, width: 0.4}}",
                                       "hazards.wall={when: x + 0.01 * v > 0, budget: 0}"),
                              -1);
    assert_near(stopped.furthest, -0.1, 0.1);
}

TEST(a_policy_keeps_clear_of_termination) {
    Trip trip = drive_once(THOROUGH("terminate=v > 0.8"), -1);
    assert_near(trip.fastest, 0.7, 0.1);
    assert_near(trip.end, 0.5, 0.1);
}

TEST(a_budget_that_cannot_be_met_is_reported_at_each_decision) {
    for (int reachable = 0; reachable <= 1; reachable++) {
        prudent_controller *controller = POLICY(reachable ? "hazards.low={when: x < -9, budget: 0}"
                                                          : "hazards.low={when: x < 9, budget: 0}");
        double u = 0;
        assert_int_equal(prudent_controller_act(controller, (double[]){0, 0}, &u).outcome,
                         reachable ? PRUDENT_OUTCOME_OK : PRUDENT_OUTCOME_INFEASIBLE);
        prudent_controller_free(controller);
    }
}

static void reward_by_callback(void *user, const prudent_batch *batch, const double *const *next,
                               double *reward) {
    (void)user;
    for (size_t i = 0; i < batch->count; i++)
        reward[i] = -square(next[0][i] + batch->parameters[0]);
}

TEST(a_reward_callback_is_followed) {
    Task task = read_task(TROLLEY, POLICY_OVERRIDES("controller.starts=1"));
    prudent_task_set_callbacks(&task, (prudent_callbacks){.reward = reward_by_callback});
    prudent_result *result = NULL;
    assert_ok(prudent_run(&task, &(prudent_options){.threads = 1}, &result, &test_error));
    assert_near(drive(prudent_result_controller(result), 1).end, -0.5, 0.05);
    prudent_result_free(result);
    task_release(&task);
}

TEST(a_loaded_policy_acts_identically_and_is_searched_again_for_a_new_target) {
    prudent_controller *made = POLICY("parameters.spare=1"), *loaded = NULL;
    assert_ok(prudent_controller_save(made, scratch_path("policy.npz"), &test_error));
    assert_ok(prudent_controller_load(scratch_path("policy.npz"), NULL, &loaded, &test_error));
    Trip before = drive(made, -1), after = drive_once(loaded, -1);
    assert_memory_equal(&before, &after, sizeof before);

    assert_ok(prudent_controller_set(made, "spare", 2, &test_error));
    assert_ok(prudent_controller_set(made, "target", 0.5, &test_error));
    assert_refused(prudent_controller_set(made, "target", -0.5, &test_error), "search again");
    prudent_load_options moved = {1, .overrides = OVERRIDES("parameters.target=-0.5")};
    assert_ok(prudent_controller_load(scratch_path("policy.npz"), &moved, &loaded, &test_error));
    assert_near(drive_once(loaded, 1).end, -0.5, 0.05);
    prudent_controller_free(made);
}

TEST(actions_keep_bounds_of_zero_and_uncertainty_grows_away_from_the_data) {
    prudent_controller *controller = POLICY("action.u={min: 0, max: 1}", "controller.form=linear");
    double u = 0, least = INFINITY, most = -INFINITY;
    for (int step = -40; step <= 40; step++) {
        prudent_controller_act(controller, (double[]){0.1 * step, 0}, &u);
        least = fmin(least, u);
        most = fmax(most, u);
    }
    assert_true(least >= 0 && least < 0.01 && most <= 1 && most > 0.5);
    assert_below(prudent_controller_act(controller, (double[]){2, 1}, &u).uncertainty, 5);
    prudent_decision far = prudent_controller_act(controller, (double[]){1e300, -1e300}, &u);
    assert_below(100, far.uncertainty);
    assert_int_equal(far.outcome, PRUDENT_OUTCOME_OUTSIDE_DATA);
    prudent_controller_free(controller);
}

TEST(a_wide_start_is_split_and_keeps_its_mean_and_variance) {
    Task task = read_task(TROLLEY, OVERRIDES(SMALL_POLICY, "controller.starts=12",
                                             "start={x: {min: 1, max: 7}, v: {mean: -2, sd: 3}}"));
    Transitions data = transitions_for(&task);
    assert_ok(transitions_add(&data, (double[5]){-1, -1}, false, &test_error));
    assert_ok(transitions_add(&data, (double[5]){1, 1}, false, &test_error));
    Arena arena = {0};
    Starts starts;
    assert_ok(starts_choose(&task, &data, &arena, &starts, &test_error));
    assert_int_equal(starts.count, 12);
    for (size_t s = 0; s < 2; s++) {
        double mean = 0, spread = 0, within = 0;
        for (size_t k = 0; k < starts.count; k++) {
            mean += starts.items[k].mean[s] / 12;
            spread += square(starts.items[k].mean[s]) / 12;
            within += AT(starts.items[k].covariance, s, s) / 12;
        }
        assert_near(mean, s ? -2 : 4, 1e-12);
        assert_near(spread - square(mean) + within, s ? 9 : 3, 1e-9);
        assert_below(within, s ? 9.0 / 4 : 3.0 / 4);
    }
    arena_free(&arena);
    transitions_free(&data);
    task_release(&task);
}

TEST(the_planner_works_over_a_gp) {
    prudent_controller *planner = make_controller(
        TROLLEY, OVERRIDES("data.collect=100", "model={kind: gp}", "controller.guard=false"));
    assert_near(drive_once(planner, -1).end, 0.5, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_and_cost_parks_from_all_over_a_wide_start),
        cmocka_unit_test(budgets_are_kept_on_the_plant),
        cmocka_unit_test(a_policy_keeps_clear_of_termination),
        cmocka_unit_test(a_reward_callback_is_followed),
        cmocka_unit_test(a_loaded_policy_acts_identically_and_is_searched_again_for_a_new_target),
        cmocka_unit_test(a_budget_that_cannot_be_met_is_reported_at_each_decision),
    };
    const struct CMUnitTest gp_tests[] = {
        cmocka_unit_test(actions_keep_bounds_of_zero_and_uncertainty_grows_away_from_the_data),
        cmocka_unit_test(a_wide_start_is_split_and_keeps_its_mean_and_variance),
        cmocka_unit_test(the_planner_works_over_a_gp),
    };
    int failed =
        cmocka_run_group_tests(gp_tests, NULL, NULL) + cmocka_run_group_tests(tests, NULL, NULL);
    over_ensemble = true;
    return failed + cmocka_run_group_tests(tests, NULL, NULL);
}

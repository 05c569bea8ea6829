#include "core/numeric.h"
#include "support/tasks.h"

#include <pthread.h>

static const char *const SEARCHES[] = {"controller.search=icem", "controller.search=cem",
                                       "controller.search=mppi"};

enum { STEPS = 40 };

typedef struct {
    prudent_controller *controller;
    double actions[STEPS], state[2];
} Drive;

static void *drive(void *context) {
    Drive *run = context;
    for (size_t t = 0; t < STEPS; t++) {
        prudent_controller_act(run->controller, run->state, &run->actions[t]);
        trolley_step(run->state, run->actions[t]);
    }
    return NULL;
}

static Drive driven(prudent_controller *controller) {
    Drive run = {controller, {0}, {-0.5, 0}};
    drive(&run);
    return run;
}

static prudent_controller *open_trolley(prudent_load_options options) {
    prudent_controller *controller = NULL;
    options.threads = options.threads ? options.threads : 1;
    assert_ok(
        prudent_controller_load(scratch_path("trolley.npz"), &options, &controller, &test_error));
    return controller;
}

#define TROLLEY_WITH(...) open_trolley((prudent_load_options){.overrides = OVERRIDES(__VA_ARGS__)})

static prudent_controller *trolley;

static int set_up(void **unused) {
    (void)unused;
    trolley = make_controller(TROLLEY, NULL);
    return prudent_controller_save(trolley, scratch_path("trolley.npz"), NULL);
}

static int tear_down(void **unused) {
    (void)unused;
    prudent_controller_free(trolley);
    return 0;
}

TEST(every_search_parks_and_follows_a_moved_target) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        prudent_controller *controller = TROLLEY_WITH(SEARCHES[i]);
        Drive run = driven(controller);
        assert_near(run.state[0], 0.5, 0.05);
        assert_ok(prudent_controller_set(controller, "target", -0.7, &test_error));
        assert_refused(prudent_controller_set(controller, "targt", 0, &test_error), "'target'");
        assert_refused(prudent_controller_set(controller, "target", NAN, &test_error), "finite");
        drive(&run);
        assert_below(run.actions[0], -0.2);
        assert_near(run.state[0], -0.7, 0.05);
        prudent_controller_free(controller);
    }
}

TEST(after_a_reset_plans_equal_a_new_planners) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        prudent_controller *controller =
            TROLLEY_WITH(SEARCHES[i], "controller.normaliser=running", "controller.beta=0.1",
                         "controller.particles=6");
        Drive first = driven(controller), warm = driven(controller);
        prudent_controller_reseed(controller, 99);
        Drive other = driven(controller);
        prudent_controller_reseed(controller, 0);
        Drive again = driven(controller);
        assert_memory_equal(first.actions, again.actions, sizeof first.actions);
        assert_memory_not_equal(first.actions, warm.actions, sizeof first.actions);
        assert_memory_not_equal(first.actions, other.actions, sizeof first.actions);
        prudent_controller_free(controller);
    }
}

TEST(a_running_normaliser_adapts_and_a_frozen_one_does_not) {
    double uncertainty[2], action = 0;
    for (int running = 0; running < 2; running++) {
        prudent_controller *controller =
            make_controller(TROLLEY, OVERRIDES(running ? "controller.normaliser=running"
                                                       : "controller.normaliser=frozen",
                                               "controller.guard=false", "model.linear=false"));
        for (int i = 0; i < 100; i++)
            uncertainty[running] =
                prudent_controller_act(controller, (double[]){40, 0}, &action).uncertainty;
        prudent_controller_free(controller);
    }
    assert_below(10, uncertainty[0]);
    assert_near(uncertainty[1], 1, 0.9);
}

TEST(loaded_cloned_and_threaded_planners_act_alike) {
    prudent_controller_reset(trolley);
    Drive alone = driven(trolley), runs[3] = {0};
    pthread_t threads[3];
    runs[0].controller = open_trolley((prudent_load_options){.threads = 3});
    for (int i = 0; i < 3; i++) {
        if (i > 0)
            assert_ok(prudent_controller_clone(trolley, i, &runs[i].controller, &test_error));
        runs[i].state[0] = -0.5;
        pthread_create(&threads[i], NULL, drive, &runs[i]);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        assert_memory_equal(runs[i].actions, alone.actions, sizeof alone.actions);
        prudent_controller_free(runs[i].controller);
    }
}

static void note_range(void *user, const prudent_batch *batch, const double *const *next,
                       double *reward) {
    double *range = user;
    for (size_t i = 0; i < batch->count; i++) {
        range[0] = fmin(range[0], batch->action[0][i]);
        range[1] = fmax(range[1], batch->action[0][i]);
        reward[i] = -square(next[1][i] - batch->parameters[0]);
    }
}

TEST(every_action_that_is_evaluated_is_within_bounds) {
    prudent_controller *made = make_controller(TROLLEY, OVERRIDES("action.u={min: 2, max: 5}"));
    double action = 0;
    assert_int_equal(prudent_controller_act(made, (double[]){NAN, 0}, &action).outcome,
                     PRUDENT_OUTCOME_BAD_STATE);
    assert_near(action, 2, 0);
    assert_ok(prudent_controller_save(made, scratch_path("bounds.npz"), &test_error));
    prudent_controller_free(made);

    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        double range[2] = {INFINITY, -INFINITY};
        prudent_load_options options = {
            2, OVERRIDES(SEARCHES[i], "controller.population=7"), {note_range, .user = range}};
        assert_ok(
            prudent_controller_load(scratch_path("bounds.npz"), &options, &made, &test_error));
        driven(made);
        assert_near(range[0], 2.25, 0.25);
        assert_near(range[1], 4.75, 0.25);
        prudent_controller_free(made);
    }
}

TEST(under_a_flat_objective_the_action_stays_at_the_midpoint) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        prudent_controller *controller =
            TROLLEY_WITH(SEARCHES[i], "reward=1", "controller.beta=0", "controller.guard=false");
        Summary actions = summarise(driven(controller).actions, STEPS, 1);
        assert_near(actions.max, 0, 0);
        assert_near(actions.min, 0, 0);
        prudent_controller_free(controller);
    }
}

TEST(ties_favour_no_direction) {
    prudent_controller *controller = TROLLEY_WITH("reward=abs(u) < 0.9", "controller.search=cem",
                                                  "controller.beta=0", "controller.guard=false");
    double actions[400];
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        prudent_controller_reseed(controller, i);
        prudent_controller_act(controller, (double[]){0, 0}, &actions[i]);
    }
    Summary summary = summarise(actions, COUNT_OF(actions), 1);
    assert_near(summary.mean, 0, 3.5 * summary.sd / 20);
    prudent_controller_free(controller);
}

TEST(all_nan_is_an_outcome_and_not_an_action) {
    prudent_controller *controller = TROLLEY_WITH("reward=sqrt(target)", "fallback.u=0.25");
    double action = 0, state[2] = {0, 0};
    assert_ok(prudent_controller_set(controller, "target", -1, &test_error));
    assert_int_equal(prudent_controller_act(controller, state, &action).outcome,
                     PRUDENT_OUTCOME_INFEASIBLE);
    assert_near(action, 0.25, 0);
    assert_int_equal(prudent_controller_plan(controller).steps, 0);
    assert_ok(prudent_controller_set(controller, "target", 1, &test_error));
    assert_int_equal(prudent_controller_act(controller, state, &action).outcome,
                     PRUDENT_OUTCOME_OK);
    prudent_controller_free(controller);
}

TEST(the_reported_path_is_the_rollout_of_the_returned_plan) {
    prudent_controller *controller = make_controller(TROLLEY, OVERRIDES("model.members=1"));
    double action = 0, state[2] = {-1, 0.3};
    prudent_controller_act(controller, state, &action);
    prudent_plan plan = prudent_controller_plan(controller);
    assert_int_equal(plan.steps, 12);
    assert_near(plan.actions[0], action, 0);
    for (size_t t = 0; t < plan.steps; t++) {
        double next[2];
        assert_ok(prudent_controller_predict(controller, 1, state, &plan.actions[t], next, NULL,
                                             NULL, &test_error));
        assert_near(plan.states[2 * t], state[0] = next[0], 1e-9);
        assert_near(plan.states[2 * t + 1], state[1] = next[1], 1e-9);
    }
    prudent_controller_free(controller);
}

TEST(from_outside_the_data_it_says_so_and_steers_back) {
    prudent_controller *controller = TROLLEY_WITH("parameters.target=50");
    Drive run = {controller, {0}, {7, 0}};
    assert_int_equal(prudent_controller_act(controller, run.state, run.actions).outcome,
                     PRUDENT_OUTCOME_OUTSIDE_DATA);
    drive(&run);
    drive(&run);

    assert_int_equal(prudent_controller_act(controller, run.state, run.actions).outcome,
                     PRUDENT_OUTCOME_OK);
    assert_near(run.state[0], 4.5, 1.4); // the data ends at 5.9

    for (int power = 1; power < 309; power += 17) {
        prudent_controller_act(controller, (double[]){pow(-10, power), pow(10, 308 - power)},
                               run.actions);
        assert_near(run.actions[0], 0, 1);
    }
    prudent_controller_free(controller);
}

TEST(with_no_feasible_plan_it_says_so_and_takes_the_least_bad) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        prudent_controller *controller =
            TROLLEY_WITH(SEARCHES[i], "hazards.wall={when: x > -1, budget: 0}");
        Drive run = {controller, {0}, {0, 0}};
        assert_int_equal(prudent_controller_act(controller, run.state, run.actions).outcome,
                         PRUDENT_OUTCOME_INFEASIBLE);
        assert_below(run.actions[0], -0.4);
        drive(&run);
        assert_near(run.state[0], -1.1, 0.1);
        prudent_controller_free(controller);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_search_parks_and_follows_a_moved_target),
        cmocka_unit_test(after_a_reset_plans_equal_a_new_planners),
        cmocka_unit_test(a_running_normaliser_adapts_and_a_frozen_one_does_not),
        cmocka_unit_test(loaded_cloned_and_threaded_planners_act_alike),
        cmocka_unit_test(every_action_that_is_evaluated_is_within_bounds),
        cmocka_unit_test(under_a_flat_objective_the_action_stays_at_the_midpoint),
        cmocka_unit_test(ties_favour_no_direction),
        cmocka_unit_test(all_nan_is_an_outcome_and_not_an_action),
        cmocka_unit_test(the_reported_path_is_the_rollout_of_the_returned_plan),
        cmocka_unit_test(from_outside_the_data_it_says_so_and_steers_back),
        cmocka_unit_test(with_no_feasible_plan_it_says_so_and_takes_the_least_bad),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

// A clock that ticks each time it is read stands in for the system's. Rollouts read it at every
// step, so time passes as work is done.
#include "control/controller.h"
#include "control/planner/pace.h"
#include "core/random.h"
#include "core/text.h"
#include "support/tasks.h"

enum { HORIZON = 12 };

static const char *const SEARCHES[] = {"controller.search=icem", "controller.search=cem",
                                       "controller.search=mppi"};

typedef struct {
    double now, tick;
    size_t reads, stall_at; // the read that a long pause comes before; 0 for none
} Ticker;

static double read_ticker(void *user) {
    Ticker *ticker = user;
    return ticker->now += ++ticker->reads == ticker->stall_at ? 1e6 : ticker->tick;
}

static prudent_controller *with_deadline(double seconds, const char *search, Ticker *ticker) {
    char deadline[64];
    text_format(deadline, sizeof deadline, "controller.deadline=%g", seconds);
    prudent_controller *controller =
        load_trolley(OVERRIDES(deadline, search, "controller.population=150", "fallback.u=0.25"));
    controller->clock = (Clock){read_ticker, ticker};
    return controller;
}

TEST(a_deadline_with_time_to_spare_changes_nothing) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++) {
        Ticker ticker = {.tick = 1};
        prudent_controller *timed = with_deadline(1e4, SEARCHES[i], &ticker);
        prudent_controller *plain =
            load_trolley(OVERRIDES(SEARCHES[i], "controller.population=150", "fallback.u=0.25"));
        double state[2] = {-1, 0}, action = 0, expected = 0;
        for (int t = 0; t < 10; t++, trolley_step(state, action)) {
            prudent_controller_act(timed, state, &action);
            prudent_controller_act(plain, state, &expected);
            assert_near(action, expected, 0);
        }
        prudent_controller_free(timed);
        prudent_controller_free(plain);
    }
}

// A whole search takes about 400 ticks.
TEST(any_deadline_is_kept_and_mostly_used) {
    Random random = {1, 0};
    for (size_t trial = 0; trial < 24; trial++) {
        double seconds = round(30 * pow(12, random_uniform(&random))), spent = 0;
        Ticker ticker = {.tick = 1};
        prudent_controller *controller = with_deadline(seconds, SEARCHES[trial % 3], &ticker);
        double state[2] = {-0.5, 0}, action = 0;
        for (int t = 0; t < 40; t++, trolley_step(state, action)) {
            double began = ticker.now;
            assert_int_equal(prudent_controller_act(controller, state, &action).outcome,
                             PRUDENT_OUTCOME_OK);
            assert_below(ticker.now - began, seconds);
            spent += ticker.now - began;
        }
        assert_below(0.35 * seconds, spent / 40);
        assert_near(state[0], 0.5, trial % 3 ? 0.2 : 0.05);
        prudent_controller_free(controller);
    }
}

TEST(a_pause_inside_any_iteration_leaves_the_best_plan_so_far) {
    for (size_t i = 0; i < COUNT_OF(SEARCHES); i++)
        for (size_t stall_at = HORIZON + 4; stall_at < 380; stall_at += 17) {
            Ticker ticker = {.tick = 1, .stall_at = stall_at};
            prudent_controller *controller = with_deadline(1e4, SEARCHES[i], &ticker);
            double action = 0;
            prudent_decision decision =
                prudent_controller_act(controller, (double[]){-1, 0}, &action);
            assert_int_equal(decision.outcome, PRUDENT_OUTCOME_OK);
            assert_true(isfinite(decision.uncertainty));
            assert_in_range(ticker.reads, stall_at, stall_at + 4);

            // Standing still would end 1.5 from the target.
            prudent_plan plan = prudent_controller_plan(controller);
            assert_near(plan.actions[0], action, 0);
            assert_near(plan.states[2 * (plan.steps - 1)], 0.5, 1.3);
            prudent_controller_free(controller);
        }
}

TEST(with_no_time_the_last_plan_answers_and_then_the_fallback) {
    Ticker ticker = {.tick = 1};
    prudent_controller *controller = with_deadline(1e3, SEARCHES[0], &ticker);
    double state[2] = {-0.2, 0}, action = 0, planned[HORIZON];
    prudent_controller_act(controller, state, &action);
    memcpy(planned, prudent_controller_plan(controller).actions, sizeof planned);

    ticker.tick = 200;
    for (size_t t = 1; t < HORIZON + 3; t++) {
        trolley_step(state, action);
        prudent_outcome outcome =
            prudent_controller_act(controller, t == 4 ? NULL : state, &action).outcome;
        assert_int_equal(outcome, t == 4 ? PRUDENT_OUTCOME_BAD_STATE : PRUDENT_OUTCOME_DEADLINE);
        assert_near(action, t == 4 || t >= HORIZON ? 0.25 : planned[t], 0);
    }

    ticker.tick = 1;
    assert_int_equal(prudent_controller_act(controller, state, &action).outcome,
                     PRUDENT_OUTCOME_OK);
    ticker.tick = 200;
    prudent_controller_reset(controller);
    assert_int_equal(prudent_controller_act(controller, state, &action).outcome,
                     PRUDENT_OUTCOME_DEADLINE);
    assert_near(action, 0.25, 0);
    assert_int_equal(prudent_controller_act(controller, (double[]){50, 0}, &action).outcome,
                     PRUDENT_OUTCOME_OUTSIDE_DATA);
    prudent_controller_free(controller);
}

TEST(a_deadline_that_barely_holds_one_block_is_used) {
    Ticker ticker = {.tick = 1};
    prudent_controller *controller = with_deadline(HORIZON + 8, SEARCHES[0], &ticker);
    for (int t = 0; t < 10; t++) {
        ticker.now = 0;
        prudent_decision decision =
            prudent_controller_act(controller, (double[]){0, 0}, &(double){0});
        assert_true(t == 0 || decision.outcome == PRUDENT_OUTCOME_OK);
        assert_below(ticker.now, HORIZON + 8 + 1);
    }
    prudent_controller_free(controller);
}

TEST(the_search_grows_back_after_a_slow_spell) {
    Ticker ticker = {.tick = 1};
    prudent_controller *controller = with_deadline(1e3, SEARCHES[0], &ticker);
    static const double TICKS[] = {1, 20, 1};
    size_t reads[3] = {0};
    for (size_t spell = 0; spell < 3; spell++)
        for (int t = 0; t < 10; t++) {
            ticker = (Ticker){.tick = TICKS[spell]};
            prudent_controller_act(controller, (double[]){0, 0}, &(double){0});
            assert_below(ticker.now, 1e3);
            reads[spell] = ticker.reads;
        }
    assert_int_equal(reads[2], reads[0]);
    prudent_controller_free(controller);
}

// Of a deadline of 100, the search aims for 80, and 20 are gone. That leaves 30 blocks, less a
// spare.
TEST(a_search_is_sized_for_the_time_that_is_left) {
    Deadline deadline = {{read_ticker, &(Ticker){.now = 20}}, .seconds = 100};
    SearchSize size = pace_size(&(Pace){1.5, 0.5}, (SearchSize){9, 9}, 1, &deadline);
    assert_int_equal(size.blocks, 4);
    assert_int_equal(size.iterations, 7);
    assert_near(deadline.stop, 90 - 1.5 * 0.5 * 4, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadline_with_time_to_spare_changes_nothing),
        cmocka_unit_test(any_deadline_is_kept_and_mostly_used),
        cmocka_unit_test(a_pause_inside_any_iteration_leaves_the_best_plan_so_far),
        cmocka_unit_test(with_no_time_the_last_plan_answers_and_then_the_fallback),
        cmocka_unit_test(a_deadline_that_barely_holds_one_block_is_used),
        cmocka_unit_test(the_search_grows_back_after_a_slow_spell),
        cmocka_unit_test(a_search_is_sized_for_the_time_that_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// What is learnt in place of formulas, against the functions that made the data.
#include "control/controller.h"
#include "core/random.h"
#include "formula/gradient.h"
#include "support/tasks.h"

enum { ROWS = 2000, COLUMNS = 10, PROBES = 400 };

static const char TASK[] = "state: [x, y, phase]\nangles: [phase]\naction: {u: {min: -1, max: 1}}\n"
                           "model: {steps: 20, members: 2}\ncontroller: {horizon: 2}\n";

// A step is x, y, phase, u, and then the next three.
static void draw_step(Random *random, double *step) {
    for (size_t i = 0; i < 4; i++)
        step[i] = (i == 2 ? M_PI : 1) * (2 * random_uniform(random) - 1);
    step[4] = step[0] + 0.01 * step[3];
    step[5] = step[1] + 0.01 * sin(step[2]);
    step[6] = step[2] + 0.1;
}

static bool has_ended(const double *step) {
    return step[5] > 0.9 || step[4] < -0.95;
}

static double distance(const double *state) {
    return hypot(state[0] - 0.2, state[1] + 0.1);
}

static double reward_of(const double *step) {
    return has_ended(step) ? -50 : 100 * (step[4] - step[0]) + cos(step[2]) - square(step[3]);
}

// Rewards are logged in `unit`.
static prudent_controller *learn_from_table(uint64_t seed, double unit) {
    static const char *const NAMES[COLUMNS] = {
        "x", "y", "phase", "u", "next_x", "next_y", "next_phase", "Reward", "costs", "terminated"};
    static double values[COLUMNS][ROWS];
    prudent_column columns[COLUMNS];
    Random random = {seed, 0};
    for (size_t row = 0; row < ROWS; row++) {
        double step[COLUMNS];
        draw_step(&random, step);
        step[7] = unit * reward_of(step);
        step[8] = 3 * (distance(step + 4) < 0.4);
        step[9] = has_ended(step);
        for (size_t c = 0; c < COLUMNS; c++)
            values[c][row] = step[c];
    }
    for (size_t c = 0; c < COLUMNS; c++)
        columns[c] = (prudent_column){NAMES[c], values[c], false};

    prudent_task *task = NULL;
    prudent_result *result = NULL;
    prudent_controller *controller = NULL;
    prudent_table table = {"table", ROWS, COLUMNS, columns, false};
    assert_ok(prudent_task_parse(TASK, NULL, &task, &test_error));
    prudent_task_set_tables(task, &table, 1);
    assert_ok(prudent_run(task, &(prudent_options){.threads = 1}, &result, &test_error));
    assert_ok(prudent_controller_save(prudent_result_controller(result), scratch_path("c.npz"),
                                      &test_error));
    prudent_result_free(result);
    prudent_task_free(task);
    assert_ok(prudent_controller_load(scratch_path("c.npz"), NULL, &controller, &test_error));
    return controller;
}

static void assert_learnt(const prudent_controller *controller, double unit) {
    Random random = {99, 0};
    double squares = 0;
    for (size_t i = 0; i < PROBES; i++) {
        double step[7], reward = 0;
        bool ended = false, inside = false;
        draw_step(&random, step);
        step[2] += 2 * M_PI * (double)(i % 3);
        assert_ok(prudent_controller_assess(controller, 1, step, step + 3, step + 4, &reward,
                                            &ended, &inside, &test_error));
        if (fabs(distance(step + 4) - 0.4) > 0.04)
            assert_int_equal(inside, distance(step + 4) < 0.4);
        assert_true(ended || !has_ended(step));
        if (ended != has_ended(step))
            assert_true(step[5] > 0.89 || step[4] < -0.94);
        else
            squares += square(reward / unit - reward_of(step));
    }
    assert_below(sqrt(squares / PROBES), 0.01);
}

// The reward's slope by u is -2u, and a step forward earns 100 a unit.
static void assert_slopes(const Task *task, double unit) {
    Arena arena = {0};
    double step[] = {0.3, -0.5, 1, 0.4, 0.304, -0.5 + 0.01 * sin(1), 1.1}, by[7];
    const double *inputs[7];
    double *slopes[7];
    for (size_t slot = 0; slot < 7; slot++)
        inputs[slot] = &step[slot], slopes[slot] = &by[slot];
    FormulaTape tape = formula_tape(&arena, &task->reward.formula, 1);
    formula_record(&tape, inputs, NULL);
    formula_backward(&tape, NULL, slopes);

    // The data ties the next states to these, so only slopes along the plant are known.
    assert_near((by[3] + 0.01 * by[4]) / unit, 1 - 2 * 0.4, 0.03);
    assert_near((by[2] + by[6] + 0.01 * cos(1) * by[5]) / unit, -sin(1), 0.03);
    arena_free(&arena);
}

TEST(a_reward_a_round_hazard_and_limits_are_learnt_in_any_units) {
    static const double UNITS[] = {1, 1e-5, 1e6};
    for (size_t seed = 0; seed < COUNT_OF(UNITS); seed++) {
        prudent_controller *controller = learn_from_table(seed, UNITS[seed]);
        assert_string_equal(prudent_controller_hazard_name(controller, 0), "cost");
        assert_learnt(controller, UNITS[seed]);
        assert_slopes(&controller->fitted->task, UNITS[seed]);
        prudent_controller_free(controller);
    }
}

TEST(what_was_not_learnt_cannot_be_asked_for_later) {
    prudent_controller *controller = load_trolley(NULL), *loaded = NULL;
    assert_ok(prudent_controller_save(controller, scratch_path("t.npz"), &test_error));
    prudent_load_options options = {1, OVERRIDES("reward=learn"), {0}};
    assert_refused(prudent_controller_load(scratch_path("t.npz"), &options, &loaded, &test_error),
                   "reward was not learnt");
    options.overrides = OVERRIDES("terminate=callback");
    assert_refused(prudent_controller_load(scratch_path("t.npz"), &options, &loaded, &test_error),
                   "terminate is a function");
    prudent_controller_free(controller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reward_a_round_hazard_and_limits_are_learnt_in_any_units),
        cmocka_unit_test(what_was_not_learnt_cannot_be_asked_for_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

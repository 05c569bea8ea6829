// The regulators and the horizon that are worked out from a model, here a linear one.
#include "control/planner/feedback.h"
#include "control/response.h"
#include "support/tasks.h"

// next = A state + B u
typedef struct {
    double a[2][2], b[2];
} Linear;

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    (void)member, (void)scratch;
    const Linear *plant = model->self;
    for (size_t s = 0; s < 2; s++)
        for (size_t i = 0, at = s * rows->stride; i < rows->count; i++, at++) {
            rows->change[at] = plant->a[s][0] * rows->state[i] +
                               plant->a[s][1] * rows->state[rows->stride + i] +
                               plant->b[s] * rows->action[i] - rows->state[at];
            rows->noise_sd[at] = 0;
        }
}

static const Axis AXES[] = {{.span = 20}, {.span = 4}, {.span = 2, .mean = 0.5}};
static Fitted fitted;
static Transitions data;

static void fit(const Linear *plant, const char *const *overrides) {
    fitted = (Fitted){.task = read_task(TROLLEY, overrides)};
    fitted.model =
        (Model){.states = 2, .actions = 1, .members = 1, .predict = predict, .self = plant};
    fitted.coverage = (Coverage){2, 1, fitted.task.is_angle, .axes = AXES};
    data = transitions_for(&fitted.task);
    for (int i = 0; i < 20; i++)
        assert_ok(transitions_add(&data, (double[5]){i - 10, sin(i)}, false, &test_error));
}

static void release(void) {
    transitions_free(&data);
    task_release(&fitted.task);
    arena_free(&fitted.arena);
    arena_free(&fitted.arrays.arena);
}

// The textbook's form: K = B'PA / (R + B'PB), and P = Q + K'RK + (A - BK)'P(A - BK).
static void steady_gain(const Linear *plant, double effort, double *gain) {
    double cost[2][2] = {0}, r = effort / square(AXES[2].span);
    for (int t = 0; t < 1000; t++) {
        double pb[2], closed[2][2], next[2][2];
        for (int i = 0; i < 2; i++)
            pb[i] = cost[i][0] * plant->b[0] + cost[i][1] * plant->b[1];
        for (int j = 0; j < 2; j++) {
            gain[j] = (pb[0] * plant->a[0][j] + pb[1] * plant->a[1][j]) /
                      (r + pb[0] * plant->b[0] + pb[1] * plant->b[1]);
            for (int i = 0; i < 2; i++)
                closed[i][j] = plant->a[i][j] - plant->b[i] * gain[j];
        }
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++) {
                next[i][j] = (i == j) / square(AXES[i].span) + gain[i] * r * gain[j];
                for (int k = 0; k < 4; k++)
                    next[i][j] += closed[k / 2][i] * cost[k / 2][k % 2] * closed[k % 2][j];
            }
        memcpy(cost, next, sizeof cost);
    }
}

TEST(the_gains_are_those_of_linear_quadratic_regulators) {
    static const Linear UNSTABLE = {{{1.05, 1}, {-0.1, 0.9}}, {0.1, 0.5}};
    static const double EFFORTS[FEEDBACK_LEVELS] = {3, 0.1, 0.003};
    const double *gains = NULL;
    fit(&UNSTABLE, OVERRIDES("controller.horizon=200"));
    assert_ok(feedback_design(&fitted, &data, &fitted.arena, &test_error));
    assert_ok(feedback_open(&fitted, &gains, &test_error));
    for (size_t level = 0; level < FEEDBACK_LEVELS; level++) {
        double expected[2];
        steady_gain(&UNSTABLE, EFFORTS[level], expected);
        assert_near(gains[2 * level], expected[0], 1e-8);
        assert_near(gains[2 * level + 1], expected[1], 1e-8);
    }
    release();
}

static size_t horizon_of(const Linear *plant, const char *setting) {
    size_t horizon = 0;
    uint8_t steered[2];
    fit(plant, OVERRIDES(setting));
    assert_ok(response_measure(&fitted, &data, &fitted.arena, &horizon, steered, &test_error));
    assert_true(steered[0] && !steered[1]);
    release();
    return horizon;
}

// The lag takes 24.3 decisions to go 63% of the way that it goes in 100, and the integrator 33.3 to
// open a gap of half its range. At 0.5 a second, the action takes 10 more to reach an end.
TEST(the_horizon_is_twice_the_time_to_answer_a_step) {
    double memory = exp(-1.0 / 25);
    Linear lag = {{{memory, 0}, {0, 1}}, {4 * (1 - memory), 0}};
    assert_int_equal(horizon_of(&lag, NULL), 50);
    assert_int_equal(horizon_of(&lag, "action.u.max_rate=0.5"), 70);
    assert_int_equal(horizon_of(&(Linear){{{1, 0}, {0, 1}}, {0.15, 0}}, NULL), 68);
    assert_int_equal(horizon_of(&(Linear){{{0, 0}, {0, 1}}, {1, 0}}, NULL), 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gains_are_those_of_linear_quadratic_regulators),
        cmocka_unit_test(the_horizon_is_twice_the_time_to_answer_a_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

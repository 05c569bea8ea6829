// Forecasts, open-loop errors and bands, of a model that can be worked out by hand: member m
// changes x by gains[m] u, with noise of SD noises[m].
#include "core/numeric.h"
#include "core/random.h"
#include "model/open_loop.h"
#include "model/scaling.h"
#include "model/scores.h"
#include "support/tasks.h"

enum { MEMBERS = 2, STEPS = 5 };

typedef struct {
    double gains[MEMBERS], noises[MEMBERS];
} Members;

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    (void)scratch;
    const Members *members = model->self;
    for (size_t i = 0; i < rows->count; i++) {
        rows->change[i] = members->gains[member] * rows->action[i];
        rows->noise_sd[i] = members->noises[member];
    }
}

static Model model_of(const Members *members) {
    return (Model){
        .states = 1, .actions = 1, .members = MEMBERS, .predict = predict, .self = members};
}

static const Members BIASED = {{1.2, 1.6}, {1, 3}};
static const char TASK[] = "{state: x, action: {u: {min: -2, max: 2}}, dt: 1}";

// The plant moves by u, which is 2, and by noise.
static Transitions walk(const Task *task, size_t count, double noise, uint64_t seed) {
    Transitions data = transitions_for(task);
    Random random = {seed, 0};
    double row[3] = {0, 2, 0};
    for (size_t i = 0; i < count; i++) {
        row[0] = row[2];
        row[2] += row[1] + noise * random_normal(&random);
        assert_ok(transitions_add(&data, row, i > 0, &test_error));
    }
    return data;
}

TEST(a_forecast_has_the_members_mean_their_variance_and_their_mean_noise_variance) {
    Model model = model_of(&BIASED);
    double state = 10, action = 2, next = 0, epistemic = 0, aleatoric = 0;
    assert_ok(model_forecast(
        &model, &(Forecast){1, &state, &action, 1, 1, &next, &epistemic, &aleatoric}, &test_error));
    assert_near(next, 12.8, 1e-12);
    assert_near(epistemic, 0.16, 1e-12);
    assert_near(aleatoric, 5, 1e-12);
}

// After t steps the members are off by 0.4 t and 1.2 t, and have predicted noise of variance 5 t.
TEST(errors_and_variances_add_up_along_a_window) {
    Arena arena = {0};
    Task task = read_task(TASK, NULL);
    Transitions data = walk(&task, 20, 0, 1);
    Model model = model_of(&BIASED);
    OpenLoop loop = open_loop_create(&task, &model, &data, STEPS, &arena);
    open_loop_run(&loop, (size_t[]){0, 7}, (size_t[]){STEPS, STEPS}, 2);
    for (size_t step = 1; step <= STEPS; step++) {
        double t = (double)step;
        size_t second_window = (step - 1) * WINDOWS + 1;
        assert_near(loop.mean_error[second_window], 0.8 * t, 1e-12);
        assert_near(loop.variance[second_window], square(0.4 * t) + 5 * t, 1e-12);
    }
    transitions_free(&data);
    task_release(&task);
    arena_free(&arena);
}

typedef struct {
    Scores held_out, fresh;
    Arrays arrays;
} Scored;

static void score(const Members *members, double noise, size_t rows, Scored *scored) {
    Task task = read_task(TASK, NULL);
    Transitions first = walk(&task, rows, noise, 1), second = walk(&task, rows, noise, 2);
    Model model = model_of(members);
    task.model.ensemble.members = MEMBERS;
    assert_ok(scaling_fit(&task, &first, &scored->arrays, &test_error));
    assert_ok(scores_hold_out(&task, &model, &first, &scored->arrays, &test_error));
    assert_ok(scores_open(&task, &scored->arrays, &scored->held_out, &test_error));
    assert_ok(scores_measure(&task, &model, &scored->arrays, &second, STEPS,
                             &(prudent_options){.threads = 1}, &scored->arrays.arena,
                             &scored->fresh, &test_error));
    transitions_free(&first);
    transitions_free(&second);
    task_release(&task);
}

TEST(scores_are_the_errors_of_the_model_and_of_each_baseline) {
    Scored scored = {0};
    score(&BIASED, 0, 500, &scored);
    assert_int_equal(scored.fresh.windows, 500 - STEPS + 1);
    for (size_t step = 1; step <= STEPS; step++) {
        double t = (double)step;
        assert_near(*scores_at(&scored.fresh, step, SCORE_RMSE), 0.8 * t, 1e-9);
        assert_near(*scores_at(&scored.fresh, step, SCORE_MAE), 0.8 * t, 1e-9);
        assert_near(*scores_at(&scored.fresh, step, SCORE_HOLD_RMSE), 2 * t, 1e-9);
        assert_near(*scores_at(&scored.fresh, step, SCORE_HOLD_MAE), 2 * t, 1e-9);
        assert_near(*scores_at(&scored.fresh, step, SCORE_LINEAR_RMSE), 0, 1e-6);
    }
    arena_free(&scored.arrays.arena);
}

// The model claims half of the true noise, so its band must be 2 * 1.96 of its own SDs.
TEST(a_band_is_calibrated_to_hold_95_percent_of_fresh_errors) {
    Scored scored = {0};
    score(&(Members){{1, 1}, {0.5, 0.5}}, 1, 20000, &scored);
    for (size_t step = 1; step <= STEPS; step++) {
        assert_near(*scores_at(&scored.held_out, step, SCORE_BAND), 3.92, 0.25);
        assert_near(*scores_at(&scored.fresh, step, SCORE_COVERAGE), 0.95, 0.015);
        assert_near(*scores_at(&scored.fresh, step, SCORE_RMSE), sqrt((double)step), 0.05);
    }
    arena_free(&scored.arrays.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_forecast_has_the_members_mean_their_variance_and_their_mean_noise_variance),
        cmocka_unit_test(errors_and_variances_add_up_along_a_window),
        cmocka_unit_test(scores_are_the_errors_of_the_model_and_of_each_baseline),
        cmocka_unit_test(a_band_is_calibrated_to_hold_95_percent_of_fresh_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

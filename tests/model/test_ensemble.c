#include "core/numeric.h"
#include "core/random.h"
#include "model/model.h"
#include "support/fits.h"
#include "support/tasks.h"

static const char TASK[] = "state: [angle, level, stuck]\nangles: [angle]\n"
                           "action: {u: {min: -1, max: 1}, idle: {min: 0, max: 1}}\n"
                           "model: {steps: 1500, hidden: [24]}";
static const double OFFSET = 1e6, NOISE_SD = 20;

static void fit(Fit *made, double spread, const Fit *previous, const char *const *overrides) {
    *made = (Fit){.task = read_task(TASK, overrides)};
    Transitions data = transitions_for(&made->task);
    Random random = {3, 0};
    for (int i = 0; i < 2000; i++) {
        double angle = 20 * random_normal(&random), u = 2 * random_uniform(&random) - 1;
        double level = OFFSET + spread * random_normal(&random);
        double next_level = level + 100 * u + 200 * u * u + NOISE_SD * random_normal(&random);
        assert_ok(transitions_add(
            &data, (double[]){angle, level, 7, u, 0.5, angle + 0.1 * sin(angle), next_level, 7},
            false, &test_error));
    }
    assert_ok(fit_model(made, &data, previous, 1));
}

typedef struct {
    double next[3], epistemic[3], aleatoric[3];
} Answer;

static Answer ask(const Fit *made, double angle, double level, double stuck, double u,
                  double idle) {
    Answer answer;
    Forecast forecast = {1,
                         (double[]){angle, level, stuck},
                         (double[]){u, idle},
                         3,
                         2,
                         answer.next,
                         answer.epistemic,
                         answer.aleatoric};
    assert_ok(model_forecast(&made->model, &forecast, &test_error));
    assert_true(all_finite(answer.next, 3) && all_finite(answer.epistemic, 3) &&
                all_finite(answer.aleatoric, 3));
    return answer;
}

static Fit usual;

static int set_up(void **unused) {
    (void)unused;
    fit(&usual, 500, NULL, NULL);
    return 0;
}

static int tear_down(void **unused) {
    (void)unused;
    fit_release(&usual);
    return 0;
}

TEST(the_change_is_added_to_the_raw_state) {
    Answer answer = ask(&usual, 1 + 6 * M_PI, OFFSET, 7, 0.5, 0.5);
    assert_near(answer.next[0], 1 + 6 * M_PI + 0.1 * sin(1), 0.002);
    assert_near(answer.next[1], OFFSET + 100, 5);
}

TEST(noise_is_aleatoric_and_distance_is_epistemic) {
    Answer near = ask(&usual, 1, OFFSET, 7, 0, 0.5), far = ask(&usual, 1, OFFSET + 2e4, 7, 0, 0.5);
    assert_near(sqrt(near.aleatoric[1]), NOISE_SD, 3);
    assert_near(usual.model.rmse[1], NOISE_SD, 3);
    assert_below(near.epistemic[1], near.aleatoric[1] / 20);
    assert_below(20 * near.epistemic[1], far.epistemic[1]);
}

TEST(constant_columns_stay_constant_and_have_no_effect) {
    Answer seen = ask(&usual, 1, OFFSET, 7, 0, 0.5), unseen = ask(&usual, 1, OFFSET, -3, 0, 1);
    assert_near(seen.next[2], 7, 0);
    assert_near(unseen.next[1], seen.next[1], 0);
    assert_near(seen.epistemic[2] + seen.aleatoric[2], 0, 0);
}

TEST(a_wild_state_gives_finite_predictions) {
    assert_near(ask(&usual, 1e300, -1e300, 1e300, 1e300, 0).next[2], 1e300, 0);
}

TEST(a_refit_starts_from_what_the_last_fit_predicted) {
    Fit again;
    fit(&again, 2000, &usual, OVERRIDES("model.steps=1", "model.learning_rate=1e-12"));
    Answer before = ask(&usual, 2, OFFSET + 300, 7, -0.7, 0.5);
    Answer after = ask(&again, 2, OFFSET + 300, 7, -0.7, 0.5);
    assert_near(after.next[0], before.next[0], 1e-6);
    assert_near(after.next[1], before.next[1], 1e-3);
    fit_release(&again);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_change_is_added_to_the_raw_state),
        cmocka_unit_test(noise_is_aleatoric_and_distance_is_epistemic),
        cmocka_unit_test(constant_columns_stay_constant_and_have_no_effect),
        cmocka_unit_test(a_wild_state_gives_finite_predictions),
        cmocka_unit_test(a_refit_starts_from_what_the_last_fit_predicted),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

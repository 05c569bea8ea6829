#include "model/ensemble/rounding.h"
#include "support/fits.h"
#include "support/tasks.h"

static const char TASK[] = "state: [x, stuck]\naction: {u: {min: -1, max: 1}}\n"
                           "model: {steps: 400, hidden: [49, 50], loss: one_step, members: 2}";

static void fit(Fit *made, const char *const *overrides) {
    *made = (Fit){.task = read_task(TASK, overrides)};
    Transitions data = transitions_for(&made->task);
    Random random = {3, 0};
    for (int i = 0; i < 500; i++) {
        double x = random_normal(&random), u = 2 * random_uniform(&random) - 1;
        assert_ok(
            transitions_add(&data, (double[]){x, 7, u, x + u * sin(x), 7}, false, &test_error));
    }
    assert_ok(fit_model(made, &data, NULL, 1));
}

TEST(the_stored_share_is_what_rounding_changes) {
    enum { COUNT = 20 * LANES };
    Fit made;
    fit(&made, NULL);
    const double *share = NULL;
    assert_ok(arrays_doubles(&made.arrays, "model/rounding", SCALAR_SHAPE, &share, &test_error));
    assert_true(*share > 0 && *share < HARMLESS_ROUNDING);
    assert_int_equal(made.model.predict_rounded != NULL, kernels()->rounding_pays);

    double rows[3][COUNT] = {0}, plain[2][COUNT], rough[2][COUNT], squares = 0;
    Random random = {4, 0};
    for (size_t i = 0; i < COUNT; i++) {
        rows[0][i] = random_normal(&random);
        rows[2][i] = 2 * random_uniform(&random) - 1;
    }
    void *scratch = ALLOCATE(&made.arena, char, made.model.scratch_bytes);
    if (made.model.predict_rounded) {
        Prediction prediction = {COUNT, COUNT, rows[0], rows[2], plain[0], NULL};
        made.model.predict(&made.model, 1, &prediction, scratch);
        prediction.change = rough[0];
        made.model.predict_rounded(&made.model, 1, &prediction, scratch);
        for (size_t i = 0; i < COUNT; i++)
            squares += square(rough[0][i] - plain[0][i]);
        assert_true(squares > 0);
        assert_below(sqrt(squares / COUNT), 2 * *share * made.model.rmse[0]);
    }
    fit_release(&made);
}

TEST(a_model_is_not_rounded_if_that_would_matter_or_not_pay) {
    Fit made;
    fit(&made, OVERRIDES("model.hidden=[32, 32]"));
    assert_null(made.model.predict_rounded);
    fit_release(&made);

    fit(&made, NULL);
    arrays_put(&made.arrays, "model/rounding", ARRAY_DOUBLE, SCALAR_SHAPE, &(double){0.11});
    assert_ok(model_open(&made.task, &made.arrays, &made.arena, &made.model, &test_error));
    assert_null(made.model.predict_rounded);
    fit_release(&made);
}

static double first_uncertainty(const char *precision) {
    prudent_controller *controller = make_controller(
        TROLLEY, OVERRIDES("model.hidden=[48, 48]", "model.steps=100", "model.loss=one_step",
                           "controller.iterations=1", precision));
    double action = 0;
    prudent_decision decision = prudent_controller_act(controller, (double[]){0.1, 0}, &action);
    prudent_controller_free(controller);
    return decision.uncertainty;
}

TEST(the_planner_rounds_unless_told_not_to) {
    double full = first_uncertainty("controller.precision=full");
    double usual = first_uncertainty("controller.precision=auto");
    assert_near(usual, full, 0.02 * full);
    assert_int_equal(usual != full, kernels()->rounding_pays);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stored_share_is_what_rounding_changes),
        cmocka_unit_test(a_model_is_not_rounded_if_that_would_matter_or_not_pay),
        cmocka_unit_test(the_planner_rounds_unless_told_not_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

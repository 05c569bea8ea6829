// The GP as a model of a task: what it predicts, and the faults that other GP libraries have had.
#include "core/numeric.h"
#include "core/random.h"
#include "model/gp/gp.h"
#include "support/fits.h"
#include "support/tasks.h"

#include <malloc.h>

static const char TASK[] = "state: [x, angle]\n"
                           "angles: [angle]\n"
                           "action: {u: {min: -1, max: 1}}\n"
                           "dt: 1\n"
                           "model: {kind: gp, inducing: 40}\n";

typedef enum { SMOOTH, NOISY, LINEAR, CONSTANT, REPEATED } Kind;

static const double NOISE_SD = 0.05;

static void true_step(Kind kind, const double *row, double *next) {
    next[0] = row[0] + (kind == LINEAR ? 0.3 * row[2] - 0.1 * row[0] : 0.5 * sin(row[1]) * row[2]);
    next[1] = row[1] + 0.2 * row[0];
}

static void random_row(Kind kind, Random *random, double *row) {
    for (size_t i = 0; i < 3; i++)
        row[i] = kind == CONSTANT ? 7 : (i == 1 ? M_PI : 1) * (2 * random_uniform(random) - 1);
    true_step(kind, row, row + 3);
}

// The logged angle is wrapped, as a sensor's is.
static prudent_status try_fit(Fit *fit, Kind kind, size_t rows, const Fit *previous, int threads) {
    Transitions data = transitions_for(&fit->task);
    Random random = {1, 0};
    for (size_t i = 0; i < rows; i++) {
        double row[5];
        random.counter = kind == REPEATED && i % 5 == 0 ? 0 : random.counter;
        random_row(kind, &random, row);
        row[3] += kind == NOISY ? NOISE_SD * random_normal(&random) : 0;
        row[4] = wrap_angle(row[4]);
        assert_ok(
            transitions_add_step(&data, &fit->task, row, row + 2, row + 3, false, &test_error));
    }
    return fit_model(fit, &data, previous, threads);
}

static Fit fit_to(Kind kind, size_t rows, const Fit *previous, const char *const *overrides) {
    Fit fit = {.task = read_task(TASK, overrides)};
    assert_ok(try_fit(&fit, kind, rows, previous, 1));
    return fit;
}

typedef struct {
    double next[2], variance[2], noise[2];
} Answer;

static Answer ask(const Fit *fit, const double *row) {
    Answer answer;
    Forecast forecast = {1, row, row + 2, 0, 0, answer.next, answer.variance, answer.noise};
    assert_ok(model_forecast(&fit->model, &forecast, &test_error));
    for (size_t s = 0; s < 2; s++)
        assert_true(isfinite(answer.next[s] + answer.variance[s]) && answer.variance[s] >= 0);
    return answer;
}

// On new points, and the share of them that are within two predicted SDs.
static double test_error_of(const Fit *fit, Kind kind, double *covered) {
    enum { POINTS = 200 };
    Random random = {kind == REPEATED ? 1 : 2, 0};
    double squares = 0, inside = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double row[5];
        random.counter = kind == REPEATED && i % 5 == 0 ? 0 : random.counter;
        random_row(kind, &random, row);
        Answer answer = ask(fit, row);
        squares += square(answer.next[0] - row[3]) + square(answer.next[1] - row[4]);
        inside += square(answer.next[0] - row[3]) <= 4 * answer.variance[0];
    }
    if (covered)
        *covered = inside / POINTS;
    return sqrt(squares / POINTS);
}

TEST(every_approximation_and_optimizer_learns_the_function_and_its_noise) {
    static const char *const CHOICES[][3] = {
        {"model.approximation=fitc"},
        {"model.approximation=variational"},
        {"model.approximation=exact"},
        {"model.learn_inducing=false"},
        {"model={kind: gp, inducing: 40, optimizer: adam, learning_rate: 0.1}"},
    };
    for (size_t k = 0; k < COUNT_OF(CHOICES); k++) {
        Fit fit = fit_to(NOISY, 300, NULL, CHOICES[k]);
        double covered = 0;
        assert_below(test_error_of(&fit, NOISY, &covered), 0.35 * NOISE_SD);
        assert_below(0.85, covered);
        assert_near(sqrt(ask(&fit, (double[3]){0}).noise[0]), NOISE_SD, 0.15 * NOISE_SD);
        assert_near(fit.model.rmse[0], NOISE_SD, 0.4 * NOISE_SD);
        fit_release(&fit);
    }
}

TEST(learnt_inducing_points_beat_those_that_were_only_chosen) {
    double errors[2];
    for (int learnt = 0; learnt < 2; learnt++) {
        Fit fit =
            fit_to(NOISY, 400, NULL,
                   OVERRIDES("model.inducing=5", "model.approximation=variational",
                             learnt ? "model.learn_inducing=true" : "model.learn_inducing=no"));
        errors[learnt] = test_error_of(&fit, NOISY, NULL);
        fit_release(&fit);
    }
    assert_below(errors[1], 0.7 * errors[0]);
}

TEST(a_simple_plant_takes_few_inducing_points) {
    Fit fit = fit_to(LINEAR, 300, NULL, OVERRIDES("model.inducing=auto"));
    assert_below((double)((const Gp *)fit.model.self)->posterior.count, 50);
    assert_below(test_error_of(&fit, LINEAR, NULL), 1e-3);
    fit_release(&fit);
}

TEST(noise_free_linear_constant_and_repeated_data_are_fitted) {
    static const Kind KINDS[] = {SMOOTH, LINEAR, CONSTANT, REPEATED};
    for (size_t k = 0; k < COUNT_OF(KINDS); k++)
        for (size_t rows = 40; rows <= 120; rows += 80) {
            Fit fit = fit_to(KINDS[k], rows, NULL, NULL);
            assert_below(test_error_of(&fit, KINDS[k], NULL), 0.01);
            ask(&fit, (double[]){-1e300, 1e300, 1e300});
            fit_release(&fit);
        }
}

TEST(the_variance_tends_to_the_prior_and_ignores_the_order_of_calls) {
    Fit fit = fit_to(SMOOTH, 100, NULL, NULL);
    const Gp *gp = fit.model.self;
    Answer first = ask(&fit, (double[]){0.1, 0.2, 0.3}), far = ask(&fit, (double[]){1e5, 0, 1e5});
    Answer again = ask(&fit, (double[]){0.1, 0.2, 0.3});
    assert_memory_equal(&first, &again, sizeof first);
    for (size_t s = 0; s < 2; s++) {
        assert_near(far.variance[s], gp->posterior.prior_variance[s], 1e-12 * far.variance[s]);
        assert_below(first.variance[s], 1e-4 * far.variance[s]);
    }
    Answer turned = ask(&fit, (double[]){0.1, 0.2 + 2 * M_PI, 0.3});
    assert_near(turned.next[1], first.next[1] + 2 * M_PI, 1e-9);
    fit_release(&fit);
}

TEST(the_floor_holds_from_below_and_can_be_raised_and_lowered_later) {
    Fit free = fit_to(NOISY, 450, NULL, NULL);
    Fit raised = fit_to(NOISY, 450, &free, OVERRIDES("model.min_noise_sd={x: 0.1, angle: 30}"));
    Fit lowered = fit_to(NOISY, 450, &raised, OVERRIDES("model.min_noise_sd=0.01"));
    Answer high = ask(&raised, (double[3]){0}), low = ask(&lowered, (double[3]){0});
    assert_near(sqrt(high.noise[0]), 0.101, 0.001);
    assert_near(sqrt(high.noise[1]), 30.3, 0.3);
    assert_near(sqrt(low.noise[0]), NOISE_SD, 0.15 * NOISE_SD);
    assert_near(sqrt(low.noise[1]), 0.0101, 0.000101);
    assert_below(test_error_of(&lowered, NOISY, NULL), 0.35 * NOISE_SD);
    fit_release(&free);
    fit_release(&raised);
    fit_release(&lowered);
}

TEST(a_fit_has_equal_bits_at_every_thread_count) {
    Fit alone = fit_to(NOISY, 250, NULL, NULL), shared = {.task = read_task(TASK, NULL)};
    assert_ok(try_fit(&shared, NOISY, 250, NULL, 3));
    for (const Array *array = alone.arrays.first; array; array = array->next)
        assert_memory_equal(array->data, arrays_find(&shared.arrays, array->name)->data,
                            array_bytes(array->type, array->shape));
    fit_release(&alone);
    fit_release(&shared);
}

TEST(memory_is_flat_over_a_thousand_refits) {
    const char *const *small = OVERRIDES("model.inducing=6", "model.epochs=3");
    Fit last = fit_to(NOISY, 12, NULL, small);
    size_t settled = 0;
    for (int refit = 0; refit < 1000; refit++) {
        Fit next = fit_to(NOISY, 12, &last, small);
        fit_release(&last);
        last = next;
        settled = refit == 50 ? mallinfo2().uordblks : settled;
    }
    // The allocator's own caches vary by less than one small block a refit.
    assert_below((double)mallinfo2().uordblks, (double)settled + 950 * 64);
    assert_below(test_error_of(&last, NOISY, NULL), 0.5);
    fit_release(&last);
}

TEST(an_exact_gp_of_many_rows_and_a_spoilt_file_are_refused) {
    Fit fit = {.task = read_task(TASK, OVERRIDES("model.approximation=exact"))};
    assert_refused(try_fit(&fit, SMOOTH, 2001, NULL, 1), "at most 2000 transitions");
    assert_ok(try_fit(&fit, SMOOTH, 20, NULL, 1));
    *(double *)arrays_find(&fit.arrays, "model/precision")->data = -1;
    assert_refused(model_open(&fit.task, &fit.arrays, &fit.arena, &fit.model, &test_error),
                   "not positive");
    fit_release(&fit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_approximation_and_optimizer_learns_the_function_and_its_noise),
        cmocka_unit_test(learnt_inducing_points_beat_those_that_were_only_chosen),
        cmocka_unit_test(a_simple_plant_takes_few_inducing_points),
        cmocka_unit_test(noise_free_linear_constant_and_repeated_data_are_fitted),
        cmocka_unit_test(the_variance_tends_to_the_prior_and_ignores_the_order_of_calls),
        cmocka_unit_test(the_floor_holds_from_below_and_can_be_raised_and_lowered_later),
        cmocka_unit_test(a_fit_has_equal_bits_at_every_thread_count),
        cmocka_unit_test(memory_is_flat_over_a_thousand_refits),
        cmocka_unit_test(an_exact_gp_of_many_rows_and_a_spoilt_file_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "core/random.h"
#include "kernels/kernels.h"
#include "model/circles.h"
#include "support/fits.h"
#include "support/tasks.h"

enum { STATES = 3, COUNT = 4 * LANES, CELLS = STATES * COUNT };

static const char TASK[] =
    "state: [sine, speed, cosine]\naction: {u: {min: -1, max: 1}}\nmodel: {steps: 300, members: 2}";

static Random draws = {3, 0};

// A state, an action and the next state of a pendulum.
static void draw_step(double noise_sd, double *row) {
    double angle = 7 * random_uniform(&draws), speed = 8 * random_uniform(&draws) - 4;
    double push = 2 * random_uniform(&draws) - 1, faster = speed + 0.5 * sin(angle) + 0.2 * push;
    double reached = angle + 0.05 * faster + noise_sd * random_normal(&draws);
    double step[] = {sin(angle), speed, cos(angle), push, sin(reached), faster, cos(reached)};
    memcpy(row, step, sizeof step);
}

static Fit fit_pendulum(double noise_sd) {
    Fit fit = {.task = read_task(TASK, NULL)};
    Transitions data = transitions_for(&fit.task);
    for (double row[7]; data.count < 300;) {
        draw_step(noise_sd, row);
        assert_ok(transitions_add(&data, row, false, &test_error));
    }
    assert_ok(fit_model(&fit, &data, NULL, 1));
    return fit;
}

TEST(a_cosine_and_a_sine_are_predicted_as_exactly_as_their_angle) {
    Fit fit = fit_pendulum(0);
    for (int i = 0; i < 100; i++) {
        double row[7], next[STATES];
        draw_step(0, row);
        assert_ok(model_forecast(&fit.model, &(Forecast){1, row, row + 3, 7, 7, next, NULL, NULL},
                                 &test_error));
        for (size_t s = 0; s < STATES; s++)
            assert_near(next[s], row[4 + s], 1e-5);
    }
    fit_release(&fit);
}

// A weighted sum of each particle's outputs. The inputs are the states and then the action.
static void weigh(const Model *model, const double *inputs, const double *weights, void *scratch,
                  double *sums) {
    double outputs[2 * CELLS];
    model->predict(model, 1,
                   &(Prediction){COUNT, COUNT, inputs, inputs + CELLS, outputs, outputs + CELLS},
                   scratch);
    memset(sums, 0, COUNT * sizeof *sums);
    for (size_t i = 0; i < 2UL * CELLS; i++)
        sums[i % COUNT] += weights[i] * outputs[i];
}

TEST(slopes_through_the_angle_agree_with_differences) {
    Fit fit = fit_pendulum(0.05);
    const Model *model = &fit.model;
    double inputs[CELLS + COUNT], slopes[CELLS + COUNT] = {0}, weights[2 * CELLS];
    for (size_t i = 0; i < COUNT; i++) {
        double row[7];
        draw_step(0, row);
        for (size_t slot = 0; slot <= STATES; slot++)
            inputs[slot * COUNT + i] = 1.1 * row[slot];
    }
    for (size_t i = 0; i < 2UL * CELLS; i++)
        weights[i] = random_normal(&draws);
    void *scratch = ALLOCATE(&fit.arena, char, model->scratch_bytes);
    model->pull_back(model, 1, &(Prediction){COUNT, COUNT, inputs, inputs + CELLS, NULL, NULL},
                     &(Sensitivity){weights, weights + CELLS, slopes, slopes + CELLS},
                     model->pull_back_work(model, &fit.arena));
    for (size_t slot = 0; slot <= STATES; slot++) {
        double sums[2][COUNT];
        for (int side = 0; side < 2; side++) {
            double moved[CELLS + COUNT];
            for (size_t i = 0; i < CELLS + COUNT; i++)
                moved[i] = inputs[i] + (i / COUNT == slot ? (side ? 5e-4 : -5e-4) : 0);
            weigh(model, moved, weights, scratch, sums[side]);
        }
        for (size_t i = 0; i < COUNT; i++)
            assert_near(slopes[slot * COUNT + i], (sums[1][i] - sums[0][i]) / 1e-3, 3e-3);
    }
    fit_release(&fit);
}

TEST(states_that_only_stay_near_1_and_0_are_no_pair) {
    Task task = read_task(TASK, NULL);
    Transitions data = transitions_for(&task);
    while (data.count < 100) {
        double state[] = {1 + 1e-4 * random_uniform(&draws), 0.01 * random_uniform(&draws), 0};
        assert_ok(transitions_add_step(&data, &task, state, state, state, false, &test_error));
    }
    assert_false(circles_apply(&task, &data));
    transitions_free(&data);
    task_release(&task);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cosine_and_a_sine_are_predicted_as_exactly_as_their_angle),
        cmocka_unit_test(slopes_through_the_angle_agree_with_differences),
        cmocka_unit_test(states_that_only_stay_near_1_and_0_are_no_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

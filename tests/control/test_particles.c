// Particles through a fitted ensemble, with an angle, two actions and noise that varies.
#include "control/controller.h"
#include "control/policy/particles/particles.h"
#include "support/moments.h"
#include "support/tasks.h"

enum { STATES = 3, ACTIONS = 2, FEATURES = 4, HORIZON = 8, RISKS = 2, MOST_PARAMETERS = 64 };

static const char ARM[] =
    "state: [turn, rate, reach]\n"
    "angles: [turn]\n"
    "action: {torque: {min: -1, max: 1}, push: {min: 0, max: 400}}\n"
    "dt: 0.2\n"
    "reward: cos(next_turn) - 0.3 * torque^2 - ((reach - 5000) / 100)^2 - push / 1000\n"
    "terminate: rate < -0.7\n"
    "hazards:\n"
    "  far: {when: reach > 5030, budget: 1}\n"
    "  aside: {when: sin(turn) > 0.3 and rate > 0, budget: 1}\n"
    "plant:\n"
    "  next: {turn: turn + dt * rate, rate: rate + dt * (2 * torque - rate - sin(turn)),\n"
    "         reach: reach + dt * (push - 200 + 5000 - reach)}\n"
    "  sensor_sd: {turn: 0.03, rate: 0.05, reach: 8}\n"
    "  steps: 20\n"
    "start: {turn: {mean: 0, sd: 0.4}, rate: {mean: 0, sd: 0.4}, reach: {mean: 5000, sd: 30}}\n"
    "data: {collect: 600, hold: 2}\n"
    "model: {steps: 300, hidden: [16], members: 2}\n"
    "controller: {kind: policy, horizon: 2, rounds: 1, epochs: 1}\n"
    "evaluate: {episodes: 0}\n";

static const double LOW[] = {-1, 0}, HIGH[] = {1, 400}, WEIGHTS[] = {1, 0.7, 2};
static const double CENTRE[] = {0, 0.8, 0, 5000}, SCALE[] = {0.7, 0.7, 0.6, 60};
static const bool STEERED[] = {true, true, true};

typedef struct {
    prudent_controller *controller;
    Arena arena;
    Costs costs;
    Starts starts;
    ParticleProblem problem;
    Objective *objective;
    double parameters[MOST_PARAMETERS], values[1 + RISKS];
} Rig;

static void open_rig(Rig *rig, const char *override, size_t basis) {
    *rig = (Rig){.controller = make_controller(ARM, OVERRIDES(override))};
    const Fitted *fitted = rig->controller->fitted;
    Transitions data;
    assert_ok(fitted_data(fitted, &data, &test_error));
    assert_ok(costs_open(&fitted->task, &data, &rig->arena, &rig->costs, &test_error));
    assert_ok(starts_choose(&fitted->task, &data, &rig->arena, &rig->starts, &test_error));
    transitions_free(&data);
    rig->problem = (ParticleProblem){
        &rig->costs, &fitted->model, &rig->starts, LOW, HIGH, basis, HORIZON, 64, true,
        1,           NULL,           STEERED,      0};
    Random random = {basis, 0};
    for (size_t i = 0; i < MOST_PARAMETERS; i++)
        rig->parameters[i] = 0.4 * random_normal(&random);
}

static void close_rig(Rig *rig) {
    prudent_controller_free(rig->controller);
    arena_free(&rig->arena);
}

static double weighted_sum(void *context) {
    Rig *rig = context;
    if (!rig->objective)
        rig->objective = particles_create(&rig->arena, &rig->problem);
    law_from_parameters(&rig->objective->law, (Frame){CENTRE, SCALE}, rig->parameters);
    rig->objective->predict(rig->objective, rig->values);
    return vector_dot(WEIGHTS, rig->values, 1 + RISKS);
}

// The networks work in single precision, so the differences cannot be very fine.
static void check_gradient(Rig *rig, double step) {
    double gradient[MOST_PARAMETERS];
    weighted_sum(rig);
    rig->objective->differentiate(rig->objective, WEIGHTS);
    law_gradient_to_parameters(&rig->objective->gradient, (Frame){CENTRE, SCALE}, gradient);
    size_t count = law_parameter_count(&rig->objective->law);
    double length = sqrt(vector_dot(gradient, gradient, count));
    assert_below(0.1, length);
    for (size_t i = 0; i < count; i++)
        assert_near(gradient[i], numeric_slope(weighted_sum, rig, &rig->parameters[i], step),
                    1e-3 * length);
    close_rig(rig);
}

TEST(gradients_agree_with_finite_differences) {
    static const char *const CHOICES[] = {
        "seed=1", "terminate=null", "model.linear=false",
        "controller.goal={turn: 1, mix: {of: reach / 50 + rate + cos(turn), at: 101}}"};
    for (size_t k = 0; k < 2 * COUNT_OF(CHOICES); k++) {
        Rig rig;
        open_rig(&rig, CHOICES[k / 2], k % 2 ? 0 : 3 + k / 2);
        rig.problem.noisy = k != 2;
        check_gradient(&rig, 2e-4);
    }
}

TEST(gradients_pass_through_a_rate_limit_and_a_gp) {
    for (size_t k = 0; k < 3; k++) {
        Rig rig;
        open_rig(&rig, k < 2 ? "seed=1" : "model={kind: gp, inducing: 12, epochs: 10}", k % 2 * 3);
        rig.controller->fitted->task.action.items[0].max_rate = 0.7;
        rig.controller->fitted->task.action.items[1].max_rate = 300;
        check_gradient(&rig, k < 2 ? 1e-4 : 1e-6);
    }
}

TEST(a_look_part_of_the_way_is_a_shorter_horizon) {
    Rig rig;
    open_rig(&rig, "seed=1", 4);
    rig.problem.horizon = 3;
    double shorter = weighted_sum(&rig);
    rig.problem.horizon = HORIZON;
    rig.objective = NULL;
    assert_below(0.1, fabs(weighted_sum(&rig) - shorter));
    rig.objective->steps = 3;
    assert_near(weighted_sum(&rig), shorter, 0);
    check_gradient(&rig, 2e-4);
}

TEST(the_guard_charges_for_leaving_the_data_and_has_a_gradient) {
    Rig rig;
    open_rig(&rig, "data.keep=next_reach < 5010", 0);
    double unguarded = weighted_sum(&rig);
    rig.problem.guard = &rig.controller->fitted->coverage;
    rig.objective = NULL;
    double guarded = weighted_sum(&rig);
    assert_below(unguarded + 1, guarded);
    rig.problem.tail = 3;
    rig.objective = NULL;
    assert_below(guarded + 0.1, weighted_sum(&rig));
    check_gradient(&rig, 2e-5); // the guard's maps have a corner at every cell
}

// One episode under one member, with fresh draws and hard conditions.
static void simulate(const Rig *rig, size_t member, void *scratch, Random *random, double *sums) {
    const Model *model = rig->problem.model;
    double x[] = {0.4 * random_normal(random), 0.4 * random_normal(random),
                  5000 + 30 * random_normal(random)};
    for (size_t step = 0; step < HORIZON; step++) {
        double u[ACTIONS], heights[STRIP], rows[4][STATES][LANES] = {0}, before = x[2];
        law_apply(&rig->objective->law, (double[]){sin(x[0]), cos(x[0]), x[1], x[2]}, heights, u);
        for (size_t a = 0; a < ACTIONS; a++)
            rows[1][a][0] = u[a] = law_squash(u[a], LOW[a], HIGH[a]);
        for (size_t s = 0; s < STATES; s++)
            rows[0][s][0] = x[s];
        model->predict(model, member,
                       &(Prediction){LANES, LANES, (double *)rows[0], (double *)rows[1],
                                     (double *)rows[2], (double *)rows[3]},
                       scratch);
        for (size_t s = 0; s < STATES; s++)
            x[s] +=
                rows[2][s][0] + (rig->problem.noisy ? rows[3][s][0] * random_normal(random) : 0);
        sums[0] -= cos(x[0]) - 0.3 * square(u[0]) - square((before - 5000) / 100) - u[1] / 1000;
        sums[1] += x[2] > 5030;
        sums[2] += sin(x[0]) > 0.3 && x[1] > 0;
        if (x[1] < -0.7) {
            sums[0] += (double)(HORIZON - 1 - step) * rig->costs.ended_cost;
            return;
        }
    }
}

TEST(cost_and_risks_follow_monte_carlo) {
    enum { DRAWS = 8000 };
    for (int noisy = 0; noisy <= 1; noisy++) {
        Rig rig;
        open_rig(&rig, "controller.starts=1", 5);
        rig.problem.particles = 2048;
        rig.problem.noisy = noisy;
        weighted_sum(&rig);
        void *scratch = arena_allocate(&rig.arena, rig.problem.model->scratch_bytes, 1);
        double sums[1 + RISKS] = {0};
        Random random = {5, 0};
        for (size_t i = 0; i < DRAWS; i++)
            simulate(&rig, i % 2, scratch, &random, sums);
        assert_near(rig.values[0], sums[0] / DRAWS, 0.02 * HORIZON);
        for (size_t k = 1; k <= RISKS; k++) {
            assert_below(0.1, sums[k] / DRAWS);
            assert_near(rig.values[k], sums[k] / DRAWS, 0.01 * HORIZON);
        }
        close_rig(&rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(gradients_pass_through_a_rate_limit_and_a_gp),
        cmocka_unit_test(a_look_part_of_the_way_is_a_shorter_horizon),
        cmocka_unit_test(the_guard_charges_for_leaving_the_data_and_has_a_gradient),
        cmocka_unit_test(cost_and_risks_follow_monte_carlo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

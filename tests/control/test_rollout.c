// Whole rollouts, with three states (two of them angles) and two actions.
#include "control/policy/rollout.h"
#include "core/numeric.h"
#include "support/check.h"
#include "support/moments.h"

enum { STATES = 3, ACTIONS = 2, FEATURES = 5, NEXT = STATES + ACTIONS, SLOTS = NEXT + STATES };
enum { HORIZON = 6, RISKS = 2, MOST_PARAMETERS = 100 };

static const bool IS_ANGLE[] = {true, false, true};
static const size_t PLACES[] = {1, 3, 4, 5, 6};
static const double LOW[] = {-1, 0}, HIGH[] = {1, 1.5}, NOISE[] = {1e-3, 4e-3, 0};
static const double WEIGHTS[] = {1, 0.7, 2}, LIMIT[] = {0.2};
static const double CENTRE[] = {0.3, 0, 0.1, 0, -0.2}, SCALE[] = {2, 0.7, 0.8, 1.1, 0.6};

static Arena arena;

typedef struct {
    Expansion model;
    Gaussian starts[2];
    Term *terms[1 + RISKS];
    RolloutProblem problem;
    Objective *rollout;
    double parameters[MOST_PARAMETERS], values[1 + RISKS];
} Rig;

static Term *condition(const char *text) {
    return condition_term(&arena, SLOTS, test_formula(&arena, text, NEXT), LIMIT);
}

static Rig *make_rig(size_t basis, uint64_t seed) {
    Random random = {seed, 0};
    Rig *rig = ALLOCATE(&arena, Rig, 1);
    rig->model = random_expansion(&arena, FEATURES + ACTIONS, STATES, 11, true, &random);
    for (size_t k = 0; k < 2; k++)
        rig->starts[k] = random_gaussian(&arena, STATES, 1 + k, 0.2, &random).gaussian;

    // The last state, both actions and two of the next states.
    const Formula *reward = test_formula(&arena, "cos(a) * e - b^2 + c * sin(d)", STATES - 1);
    rig->terms[0] = formula_term(&arena, (Integrand){SLOTS, -1, NAN}, reward, LIMIT);
    rig->terms[1] = condition("0 < wrap(a) < 1 and b > limit");
    rig->terms[2] = condition("b + sin(c) > 0");
    rig->problem = (RolloutProblem){STATES,
                                    ACTIONS,
                                    basis,
                                    HORIZON,
                                    IS_ANGLE,
                                    PLACES,
                                    LOW,
                                    HIGH,
                                    &rig->model,
                                    NOISE,
                                    2,
                                    rig->starts,
                                    RISKS,
                                    rig->terms,
                                    condition("abs(b) > 1"),
                                    3,
                                    seed % 2 ? condition("b > sin(a)") : NULL,
                                    seed % 2 ? 3 : 0};
    fill_normal(matrix_of(rig->parameters, 1, MOST_PARAMETERS), 0.5, &random);
    return rig;
}

static double weighted_sum(void *context) {
    Rig *rig = context;
    if (!rig->rollout)
        rig->rollout = rollout_create(&arena, &rig->problem);
    law_from_parameters(&rig->rollout->law, (Frame){CENTRE, SCALE}, rig->parameters);
    rig->rollout->predict(rig->rollout, rig->values);
    return vector_dot(WEIGHTS, rig->values, 1 + RISKS);
}

TEST(gradients_agree_with_finite_differences) {
    for (size_t basis = 0; basis <= 9; basis += 3) {
        Rig *rig = make_rig(basis, basis);
        double gradient[MOST_PARAMETERS];
        weighted_sum(rig);
        rig->rollout->differentiate(rig->rollout, WEIGHTS);
        law_gradient_to_parameters(&rig->rollout->gradient, (Frame){CENTRE, SCALE}, gradient);
        size_t count = law_parameter_count(&rig->rollout->law);
        assert_below(1e-3, vector_dot(gradient, gradient, count));
        for (size_t i = 0; i < count; i++)
            assert_near(gradient[i], numeric_slope(weighted_sum, rig, &rig->parameters[i], 1e-4),
                        1e-6);
        arena_free(&arena);
    }
}

TEST(a_whole_turn_changes_no_cost_or_risk) {
    Rig *rig = make_rig(4, 1), *turned = make_rig(4, 1);
    turned->starts[0].mean[0] += 2 * M_PI;
    turned->starts[1].mean[2] -= 4 * M_PI;
    assert_near(weighted_sum(turned), weighted_sum(rig), 1e-9);
    arena_free(&arena);
}

// One step of the true, random system.
static void simulate(const Rig *rig, double *work, Random *random, double *x) {
    double input[] = {x[1], sin(x[0]), cos(x[0]), sin(x[2]), cos(x[2]), 0, 0}, heights[STRIP];
    law_apply(&rig->rollout->law, input, heights, input + FEATURES);
    for (size_t a = 0; a < ACTIONS; a++)
        input[FEATURES + a] = law_squash(input[FEATURES + a], LOW[a], HIGH[a]);
    for (size_t s = 0; s < STATES; s++) {
        double mean = 0, variance = 0;
        expansion_predict(&rig->model, s, matrix_of(input, COUNT_OF(input), 1), work, &mean,
                          &variance);
        x[s] += mean + sqrt(variance + NOISE[s]) * random_normal(random);
    }
}

// Moment matching is only an approximation here, so the tolerances are loose.
TEST(the_predicted_trajectory_follows_monte_carlo) {
    enum { DRAWS = 8000 };
    Random random = {2, 0};
    Rig *rig = make_rig(5, 7);
    Population start = random_gaussian(&arena, STATES, STATES, 0.2, &random);
    rig->starts[0] = start.gaussian;
    weighted_sum(rig);
    double *work = ALLOCATE(&arena, double, expansion_scratch(&rig->model, 1));
    Matrix ends = matrix_allocate(&arena, DRAWS, STATES);
    for (size_t i = 0; i < DRAWS; i++) {
        draw_point(&start, &random, matrix_row(ends, i));
        for (size_t step = 0; step < HORIZON; step++)
            simulate(rig, work, &random, matrix_row(ends, i));
    }
    Gaussian end = rollout_state(rig->rollout, 0, HORIZON);
    for (size_t s = 0; s < STATES; s++) {
        Summary truth = summarise(ends.at + s, DRAWS, ends.stride);
        assert_near(end.mean[s], truth.mean, 0.07 * truth.sd);
        assert_near(sqrt(AT(end.covariance, s, s)), truth.sd, 0.07 * truth.sd);
    }
    arena_free(&arena);
}

TEST(parameters_survive_a_round_trip_and_a_mirror_reverses_the_action) {
    Frame frame = {CENTRE, SCALE};
    Affine mirror = {.gain = matrix_allocate(&arena, FEATURES, FEATURES),
                     .bias = (double[FEATURES]){3}};
    for (size_t d = 0; d < FEATURES; d++)
        AT(mirror.gain, d, d) = d == 2 ? 1 : -1;
    for (size_t basis = 0; basis <= 4; basis += 4) {
        Rig *rig = make_rig(basis, 3);
        Law law = law_allocate(&arena, FEATURES, ACTIONS, basis);
        Law image = law_allocate(&arena, FEATURES, ACTIONS, basis);
        double again[MOST_PARAMETERS], heights[STRIP], action[ACTIONS], opposite[ACTIONS];
        law_from_parameters(&law, frame, rig->parameters);
        law_to_parameters(&law, frame, again);
        for (size_t i = 0; i < law_parameter_count(&law); i++)
            assert_near(again[i], rig->parameters[i], 1e-14);

        law_mirror(&law, &mirror, &image);
        law_apply(&law, (double[]){1, 0.2, 0.3, 0.4, -0.5}, heights, action);
        law_apply(&image, (double[]){2, -0.2, 0.3, -0.4, 0.5}, heights, opposite);
        assert_below(1e-3, fabs(action[1]));
        assert_near(opposite[1], -action[1], 1e-14);
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(a_whole_turn_changes_no_cost_or_risk),
        cmocka_unit_test(the_predicted_trajectory_follows_monte_carlo),
        cmocka_unit_test(parameters_survive_a_round_trip_and_a_mirror_reverses_the_action),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

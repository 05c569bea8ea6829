// Moment matching against values from the PILCO toolbox. The file is outside data: the one that
// PRUDENT_REFERENCE_MOMENTS names, or else the shared folder's.
#include "control/policy/moments/joint.h"
#include "control/policy/rollout.h"
#include "core/numeric.h"
#include "model/gp/evidence.h"
#include "support/check.h"
#include "support/moments.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static json_t *file;
static Arena arena;

static json_t *get(json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    if (!value)
        fail_msg("the reference has no '%s'", key);
    return value;
}

// A number is one row of one column, and a list is one row.
static Matrix numbers(json_t *value) {
    bool nested = json_is_array(json_array_get(value, 0));
    size_t columns = json_array_size(nested ? json_array_get(value, 0) : value);
    Matrix matrix = matrix_allocate(&arena, nested ? json_array_size(value) : 1, MAX(columns, 1));
    for (size_t i = 0; i < matrix.rows; i++)
        for (size_t j = 0; j < matrix.columns; j++) {
            json_t *row = nested ? json_array_get(value, i) : value;
            AT(matrix, i, j) = json_number_value(columns ? json_array_get(row, j) : row);
        }
    return matrix;
}

static Matrix field(json_t *object, const char *key) {
    return numbers(get(object, key));
}

static Matrix transposed(Matrix matrix) {
    Matrix result = matrix_allocate(&arena, matrix.columns, matrix.rows);
    matrix_transpose(result, matrix);
    return result;
}

static void assert_matrix(Matrix got, Matrix expected, double tolerance) {
    assert_int_equal(got.rows, expected.rows);
    assert_int_equal(got.columns, expected.columns);
    double largest = 1;
    for (size_t i = 0; i < got.rows; i++)
        for (size_t j = 0; j < got.columns; j++)
            largest = fmax(largest, fabs(AT(expected, i, j)));
    for (size_t i = 0; i < got.rows; i++)
        for (size_t j = 0; j < got.columns; j++)
            assert_near(AT(got, i, j), AT(expected, i, j), tolerance * largest);
}

static void assert_row(const double *got, size_t count, Matrix expected, double tolerance) {
    assert_matrix(matrix_of(got, 1, count), expected, tolerance);
}

static void each_case(const char *section, void (*check)(json_t *item, json_t *expected)) {
    json_t *cases = get(file, section);
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *item = json_array_get(cases, i);
        print_message("%s\n", json_string_value(get(item, "name")));
        check(item, get(item, "expected"));
        arena_free(&arena);
    }
}

static Matrix precisions(json_t *object) {
    Matrix matrix = field(object, "lengthscales");
    for (size_t i = 0; i < matrix.rows; i++)
        for (size_t j = 0; j < matrix.columns; j++)
            AT(matrix, i, j) = 1 / square(AT(matrix, i, j));
    return matrix;
}

static Regression read_regression(json_t *model, const double *targets, size_t output) {
    Matrix inputs = transposed(field(model, "inputs"));
    Regression regression = {APPROXIMATION_EXACT,
                             inputs,
                             targets,
                             inputs,
                             matrix_row(precisions(model), output),
                             .signal_variance = square(field(model, "signal_sd").at[output]),
                             .noise_variance = square(field(model, "noise_sd").at[output])};
    if (json_object_get(model, "inducing_inputs")) {
        regression.approximation = APPROXIMATION_FITC;
        regression.inducing = transposed(field(model, "inducing_inputs"));
        regression.jitter = *field(model, "jitter").at / regression.signal_variance;
    }
    return regression;
}

static void check_likelihood(json_t *item, json_t *expected) {
    Regression regression = read_regression(item, field(item, "targets").at, 0);
    size_t inputs = regression.inputs.rows;
    Evidence *evidence = evidence_create(&arena, inputs, regression.inputs.columns);
    EvidenceGradient by = {.log_lengthscales = ALLOCATE(&arena, double, inputs)};
    double loss = evidence_loss(evidence, &regression);
    evidence_gradient(evidence, &regression, &by);
    assert_row(&loss, 1, field(expected, "nlml"), 1e-10);
    assert_row(by.log_lengthscales, inputs, field(expected, "grad_log_lengthscales"), 1e-10);
    assert_row(&by.log_signal_sd, 1, field(expected, "grad_log_signal_sd"), 1e-10);
    assert_row(&by.log_noise_sd, 1, field(expected, "grad_log_noise_sd"), 1e-10);
}

static Expansion read_model(json_t *model) {
    Matrix targets = transposed(field(model, "targets"));
    Matrix centres = read_regression(model, NULL, 0).inducing;
    Expansion posterior =
        expansion_allocate(&arena, centres.rows, targets.rows, centres.columns, true);
    Evidence *evidence = evidence_create(&arena, centres.rows, centres.columns);
    matrix_copy(posterior.centres, centres);
    for (size_t a = 0; a < targets.rows; a++) {
        Regression regression = read_regression(model, matrix_row(targets, a), a);
        assert_true(isfinite(evidence_loss(evidence, &regression)));
        evidence_posterior(evidence, &regression, &posterior, a);
    }
    return posterior;
}

static Gaussian read_input(json_t *item) {
    return (Gaussian){field(item, "input_mean").at, field(item, "input_cov")};
}

// Appends the stage to the input, and a second stage, if any, to that. The first reads the
// variables that `indices` lists, or all of them.
static void check_stages(json_t *item, Stage *stage, const double *indices, Stage *second,
                         json_t *expected, double tolerance) {
    Gaussian input = read_input(item);
    size_t size = gaussian_size(input), outputs = stage->outputs;
    size_t *places = ALLOCATE(&arena, size_t, size + outputs);
    for (size_t i = 0; i < size + outputs; i++)
        places[i] = indices && i < stage->inputs ? (size_t)indices[i] : i;
    Joint joint = {.size = size};
    size_t first = joint_append(&joint, stage, places);
    if (second)
        first = joint_append(&joint, second, places + size);
    joint_allocate(&joint, &arena);
    Gaussian all = gaussian_allocate(&arena, joint.size);
    gaussian_copy(gaussian_part(all, 0, size), input);
    joint_forward(&joint, 0, all, ALLOCATE(&arena, double, joint.tape_size));

    Gaussian output = gaussian_part(all, first, outputs);
    assert_row(output.mean, outputs, field(expected, "mean"), tolerance);
    assert_matrix(output.covariance, field(expected, "cov"), tolerance);
    assert_matrix(matrix_block(all.covariance, 0, first, size, outputs),
                  field(expected, "cross_cov"), tolerance);
}

static void check_gp(json_t *item, json_t *expected) {
    Expansion model = read_model(get(item, "model"));
    check_stages(item, expansion_stage(&arena, &model, NULL), NULL, NULL, expected, 1e-10);
}

static double *negated(Matrix row) {
    vector_scale(row.at, -1, row.columns);
    return row.at;
}

static Stage *read_squash(json_t *object) {
    Matrix high = field(object, "max_action");
    return squash_stage(&arena, high.columns, negated(field(object, "max_action")), high.at);
}

static void read_policy(json_t *policy, const Expansion *basis) {
    matrix_transpose(basis->centres, field(policy, "centres"));
    matrix_transpose(basis->weights, field(policy, "weights"));
    matrix_copy(basis->precision, precisions(policy));
}

static void check_policy(json_t *item, json_t *expected) {
    json_t *policy = get(item, "policy");
    Matrix centres = field(policy, "centres");
    Expansion basis = expansion_allocate(&arena, centres.columns, field(policy, "weights").columns,
                                         centres.rows, false);
    read_policy(policy, &basis);
    Stage *stage = expansion_stage(&arena, &basis, NULL);
    check_stages(item, stage, NULL, NULL, expected, 1e-10);
    check_stages(item, stage, NULL, read_squash(policy), get(item, "expected_squashed"), 1e-10);
}

static void check_squash(json_t *item, json_t *expected) {
    check_stages(item, read_squash(item), NULL, NULL, expected, 1e-12);
}

static void check_angles(json_t *item, json_t *expected) {
    Matrix indices = field(item, "angle_indices");
    check_stages(item, angle_stage(&arena, indices.columns), indices.at, NULL, expected, 1e-12);
}

// The cost for `scale` times the weight matrix W, through the A with A'A = W that pivoting gives.
static Term *read_cost(json_t *cost, double scale, size_t first_slot) {
    Matrix rest = field(cost, "weight_matrix");
    size_t size = rest.rows;
    Matrix root = matrix_allocate(&arena, size, size);
    for (size_t k = 0; k < size; k++) {
        size_t pivot = 0;
        for (size_t d = 0; d < size; d++)
            pivot = AT(rest, d, d) > AT(rest, pivot, pivot) ? d : pivot;
        if (AT(rest, pivot, pivot) < 1e-14)
            break;
        Matrix row = matrix_rows(root, k, 1);
        vector_add(row.at, 1 / sqrt(AT(rest, pivot, pivot)), matrix_row(rest, pivot), size);
        matrix_add_cross(rest, -1, row, row);
        vector_scale(row.at, sqrt(scale), size);
    }
    Matrix target = matrix_allocate(&arena, 1, size);
    matrix_dots(target, field(cost, "target"), root);
    return saturating_term(&arena, root, target.at, first_slot);
}

static void check_cost(json_t *item, json_t *expected) {
    Gaussian input = read_input(item), by = gaussian_allocate(&arena, gaussian_size(input));
    Term *cost = read_cost(item, 1, 0), *doubled = read_cost(item, 2, 0);

    // (1 - cost)^2 is 1 less the cost with twice the weights.
    double mean_square = 1 - doubled->expect(doubled, input, by);
    double mean = cost->expect(cost, input, by), variance = mean_square - square(1 - mean);
    assert_row(&mean, 1, field(expected, "mean"), 1e-12);
    assert_row(&variance, 1, field(expected, "variance"), 1e-12);
    assert_row(by.mean, cost->count, field(expected, "grad_input_mean"), 1e-12);
    assert_matrix(by.covariance, field(expected, "grad_input_cov"), 1e-12);
}

static void check_states(const Objective *rollout, Term *cost, json_t *expected) {
    Matrix means = field(expected, "state_means"), costs = matrix_allocate(&arena, 1, means.rows);
    for (size_t step = 0; step < means.rows; step++) {
        Gaussian state = rollout_state(rollout, 0, step);
        assert_row(state.mean, 2, matrix_rows(means, step, 1), 1e-7);
        assert_matrix(state.covariance, numbers(json_array_get(get(expected, "state_covs"), step)),
                      1e-7);
        // The sine and the cosine follow the state.
        costs.at[step] =
            cost->expect(cost, gaussian_part(state, 0, 4), gaussian_allocate(&arena, 4));
    }
    assert_matrix(costs, field(expected, "step_costs"), 1e-7);
}

static void check_rollout(json_t *item, json_t *expected) {
    json_t *policy = get(item, "policy"), *gradient = get(expected, "gradient");
    Expansion model = read_model(get(item, "model"));
    Term *cost = read_cost(get(item, "cost"), 1, 3);
    RolloutProblem problem = {
        .states = 2,
        .actions = 1,
        .basis = field(policy, "centres").rows,
        .horizon = (size_t)*field(item, "horizon").at,
        .is_angle = (bool[]){true, false},
        .features = (size_t[]){1, 2, 3},
        .low = negated(field(policy, "max_action")),
        .high = field(policy, "max_action").at,
        .model = &model,
        .start_count = 1,
        .starts = &(Gaussian){field(item, "start_mean").at, field(item, "start_cov")},
        .terms = &cost,
    };
    Objective *rollout = rollout_create(&arena, &problem);
    read_policy(policy, &rollout->law.basis);
    double total = 0;
    rollout->predict(rollout, &total);
    rollout->differentiate(rollout, (double[]){1});

    const Expansion *by = &rollout->gradient.basis;
    check_states(rollout, cost, expected);
    assert_row(&total, 1, field(expected, "total_cost"), 1e-7);
    assert_matrix(transposed(by->weights), field(gradient, "weights"), 1e-7);
    assert_matrix(transposed(by->centres), field(gradient, "centres"), 1e-7);
    assert_matrix(by->precision, field(gradient, "log_lengthscales"), 1e-7);
}

#define SECTION(name, check)                                                                       \
    TEST(name##_agrees) {                                                                          \
        each_case(#name, check);                                                                   \
    }

SECTION(gp_likelihood, check_likelihood)
SECTION(gp_moments, check_gp)
SECTION(fitc_moments, check_gp)
SECTION(rbf_policy, check_policy)
SECTION(squash, check_squash)
SECTION(trig, check_angles)
SECTION(saturating_cost, check_cost)
SECTION(rollout, check_rollout)

int main(void) {
    const char *named = getenv("PRUDENT_REFERENCE_MOMENTS");
    const char *path = named ? named : SHARED_FOLDER "/reference/moments.json";
    if (!named && access(path, F_OK) != 0) {
        printf("skipped: there is no %s\n", path);
        return 77;
    }
    json_error_t problem;
    file = json_load_file(path, 0, &problem);
    if (!file) {
        printf("%s: %s\n", path, problem.text);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gp_likelihood_agrees),   cmocka_unit_test(gp_moments_agrees),
        cmocka_unit_test(fitc_moments_agrees),    cmocka_unit_test(rbf_policy_agrees),
        cmocka_unit_test(squash_agrees),          cmocka_unit_test(trig_agrees),
        cmocka_unit_test(saturating_cost_agrees), cmocka_unit_test(rollout_agrees),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(file);
    return failures;
}

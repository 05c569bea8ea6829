
#include "model/ensemble/member.h"
#include "support/tasks.h"

enum { FEATURES = 3, STATES = 2, EXAMPLES = 13, WIDEST = 32 };
static const size_t HIDDEN[] = {9, 17};

static Arena arena;

static double softplus(double x) {
    return log1p(exp(x));
}

// The network in double precision.
static void plain_forward(const Network *network, const double *parameters, const double *features,
                          double *sums) {
    double units[WIDEST] = {0};
    memcpy(units, features, network->shortcut.inputs * sizeof *units);
    for (const Layer *layer = network->layers; layer < network->layers + network->depth; layer++) {
        for (size_t j = 0; j < layer->outputs; j++) {
            sums[j] = parameters[layer_bias(layer, j)];
            for (size_t k = 0; k < layer->inputs; k++)
                sums[j] += parameters[layer_weight(layer, k, j)] * units[k];
        }
        for (size_t j = 0; j < layer->outputs; j++)
            units[j] = layer->activation == ACTIVATION_RELU ? fmax(sums[j], 0)
                                                            : sums[j] / (1 + exp(-sums[j]));
    }
    for (size_t j = 0; j < network->shortcut.outputs; j++) {
        sums[j] += parameters[layer_bias(&network->shortcut, j)];
        for (size_t k = 0; k < network->shortcut.inputs; k++)
            sums[j] += parameters[layer_weight(&network->shortcut, k, j)] * features[k];
    }
}

// The loss, written from the formulas of PETS. The SDs that weight a balanced loss are found once,
// and then held.
static double plain_loss(const Network *network, const double *parameters, const Batch *batch,
                         bool balanced, double *held_sds) {
    double loss = 0;
    for (size_t i = 0; i < EXAMPLES; i++) {
        double features[WIDEST] = {0}, sums[WIDEST] = {0};
        for (size_t f = 0; f < FEATURES; f++)
            features[f] = batch->values[0][f * LANES + i];
        plain_forward(network, parameters, features, sums);
        for (size_t s = 0; s < STATES; s++) {
            double log_variance = -10 + softplus(10.5 - softplus(0.5 - sums[STATES + s]));
            double *sd = &held_sds[i * STATES + s], miss = sums[s] - batch->target[s * LANES + i];
            *sd = *sd ? *sd : exp(log_variance / 2);
            double squared = miss * miss * exp(-log_variance);
            loss += *sd * ((balanced ? 7 * log1p(squared / 4.6) : squared) + log_variance) /
                    (EXAMPLES * STATES);
        }
    }
    return loss;
}

static void check_gradient(Activation activation, bool balanced) {
    Random random = {4, 0};
    Network network = network_layout(FEATURES, HIDDEN, 2, STATES, activation, balanced);
    Batch batch = batch_allocate(&network, LANES, &arena);
    Adam adam = {ALLOCATE(&arena, float, network.size), ALLOCATE(&arena, float, network.size),
                 ALLOCATE(&arena, float, network.size), 0, 0};
    double *parameters = ALLOCATE(&arena, double, network.size), sds[EXAMPLES * STATES];
    network_initialise(&network, &random, adam.parameters);
    for (size_t i = 0; i < network.size; i++)
        parameters[i] = adam.parameters[i] *= 3;
    for (size_t i = 0; i < (size_t)FEATURES * LANES; i++) {
        batch.values[0][i] = (float)random_normal(&random);
        batch.target[i] = (float)random_normal(&random);
    }
    for (size_t i = 0; i < COUNT_OF(sds); i++)
        sds[i] = balanced ? 0 : 1;
    plain_loss(&network, parameters, &batch, balanced, sds);

    // After one step from rest, Adam's mean is a known share of the gradient.
    network_forward(&network, adam.parameters, &batch);
    network_loss(&network, balanced, EXAMPLES, &batch);
    network_backward(&network, adam.parameters, false, &batch);
    network_update(&network, &adam, &batch);
    for (size_t i = 0; i < network.size; i++) {
        const double step = 1e-7;
        parameters[i] += step;
        double above = plain_loss(&network, parameters, &batch, balanced, sds);
        parameters[i] -= 2 * step;
        double slope =
            (above - plain_loss(&network, parameters, &batch, balanced, sds)) / (2 * step);
        parameters[i] += step;
        assert_near(adam.mean[i] / ADAM_MEAN_RATE, slope, 1e-4 * (1 + fabs(slope)));
    }
    arena_free(&arena);
}

TEST(gradients_agree_with_finite_differences) {
    for (int balanced = 0; balanced < 2; balanced++) {
        check_gradient(ACTIVATION_SILU, balanced);
        check_gradient(ACTIVATION_RELU, balanced);
    }
}

// Forty noisy examples and a large network: it overfits, so its last weights are not its best.
TEST(the_best_weights_are_restored_also_when_scores_are_negative) {
    enum { COUNT = 80 };
    Random random = {8, 0};
    Task task = read_task("{state: x, action: {u: {min: 0, max: 1}}}", NULL);
    Transitions data = transitions_for(&task);
    float examples[COUNT][3];
    for (size_t i = 0; i < COUNT; i++) {
        examples[i][0] = (float)random_normal(&random);
        examples[i][1] = (float)random_normal(&random);
        examples[i][2] = (float)(0.5 * examples[i][0] + 0.3 * random_normal(&random));
        assert_ok(transitions_add(&data, (double[3]){0}, false, &test_error));
    }
    Training training = {&task,
                         &data,
                         {.states = 1, .features = 2, .change_sd = (double[]){1}},
                         network_layout(2, (size_t[]){32, 32}, 2, 1, ACTIVATION_RELU, false),
                         examples[0],
                         .batch = 16,
                         .unrolled = 1,
                         .learning_rate = 0.01,
                         .balanced = true,
                         .early_stopping = true};
    Phase phase = {2000, 1, false};
    float *kept = ALLOCATE(&arena, float, training.network.size);
    Member member = member_create(&training, (Holdout){0.5, 1}, random, kept, &arena);
    member_begin(&training, &member);
    double best = INFINITY;
    for (size_t last = 20; last <= phase.steps; last += 20) {
        member_train(&training, &phase, &member, last);
        best = fmin(best, member_score(&training, &member, member.adam.parameters));
    }
    assert_below(best, 0);
    assert_near(member_score(&training, &member, kept), best, 0);
    assert_below(best + 0.05, member_score(&training, &member, member.adam.parameters));
    assert_true(member.stopped);

    size_t distinct = 0;
    for (size_t i = 0; i < COUNT / 2; i++) {
        bool drawn = false;
        for (size_t j = 0; j < COUNT / 2; j++)
            drawn |= member.sample[j] == i;
        distinct += drawn;
        assert_true(member.sample[i] < COUNT / 2);
    }
    assert_in_range(distinct, 18, 32); // a bootstrap sample holds about 63% of the examples
    arena_free(&arena);
    transitions_free(&data);
    task_release(&task);
}

// Corrected for their start at 0, Adam's averages of a constant gradient g are g and g^2.
TEST(under_a_constant_gradient_every_step_is_the_learning_rate) {
    double mean = 0, squares = 0;
    for (size_t step = 0; step < 50; step++) {
        mean = 0.9 * mean + 0.1 * 7;
        squares = 0.999 * squares + 0.001 * 49;
        assert_near(adam_rate(0.01, step) * mean / sqrt(squares), 0.01, 1e-6);
    }
}

// With only its linear part, a network's effect is the weight of the action and those of its past.
TEST(an_actions_effect_is_the_slope_of_the_network) {
    Task task = read_task("{state: x, action: {u: {min: 0, max: 1}}, data: {history: 1}}", NULL);
    Transitions data = transitions_for(&task);
    static const float EXAMPLE[40][5];
    for (size_t i = 0; i < COUNT_OF(EXAMPLE); i++)
        assert_ok(transitions_add(&data, (double[5]){0}, false, &test_error));
    Training training = {&task,
                         &data,
                         {.states = 1, .features = 4, .change_sd = (double[]){1}},
                         network_layout(4, HIDDEN, 2, 1, ACTIVATION_SILU, true),
                         EXAMPLE[0],
                         .batch = 16,
                         .unrolled = 1};
    float *weights = ALLOCATE(&arena, float, training.network.size);
    Member member = member_create(&training, (Holdout){0.5, 1}, (Random){1, 0}, weights, &arena);
    memset(weights, 0, training.network.size * sizeof *weights);
    for (size_t f = 0; f < 4; f++)
        weights[layer_weight(&training.network.shortcut, f, 0)] = (float)(1 << f);
    double effect = 0;
    member_effects(&training, &member, weights, 0, &effect);
    assert_near(effect, 2 + 4, 1e-5);
    arena_free(&arena);
    transitions_free(&data);
    task_release(&task);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_agree_with_finite_differences),
        cmocka_unit_test(the_best_weights_are_restored_also_when_scores_are_negative),
        cmocka_unit_test(under_a_constant_gradient_every_step_is_the_learning_rate),
        cmocka_unit_test(an_actions_effect_is_the_slope_of_the_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

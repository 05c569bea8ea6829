// The loss over several steps, against the same loss from the plain model run in the user's units.
#include "core/numeric.h"
#include "model/ensemble/ensemble.h"
#include "model/ensemble/unroll.h"
#include "model/open_loop.h"
#include "support/tasks.h"

enum { ROWS = 40, STEPS = 4, STATES = 2, STARTS = 13 };

static Task task;
static Arena arena;
static Arrays arrays;
static Transitions storage;
static const Transitions *data;
static Scaling scaling;
static Network network;
static size_t starts[WINDOWS], lengths[WINDOWS];

static void make_data(Random *random) {
    task = read_task("{state: [angle, v], angles: [angle], action: {u: {min: -1, max: 1}}, dt: 1,"
                     " data: {history: 2}, model: {members: 1, hidden: [7]}}",
                     NULL);
    Transitions raw = transitions_for(&task);
    double state[STATES] = {0, 50};
    for (size_t row = 0; row < ROWS; row++) {
        double next[STATES] = {state[0] + 0.5 * random_normal(random),
                               state[1] + 3 * random_normal(random)};
        assert_ok(transitions_add_step(&raw, &task, state, (double[]){random_normal(random)}, next,
                                       row != 20, &test_error));
        memcpy(state, next, sizeof next);
    }
    assert_ok(transitions_view(&task, &raw, &storage, &data, &test_error));
    transitions_free(&raw);
    assert_ok(scaling_fit(&task, data, &arrays, &test_error));
    assert_ok(scaling_open(&task, &arrays, &scaling, &test_error));
    network = ensemble_network(&task, &scaling);
}

static double plain_loss(const float *parameters, const double *usual) {
    Model model = model_outline(&task);
    assert_ok(ensemble_store(&network, 1, parameters, &arrays, &test_error));
    assert_ok(ensemble_methods.open(&task, &arrays, &arena, &model, &test_error));
    OpenLoop loop = open_loop_create(&task, &model, data, STEPS, &arena);
    open_loop_run(&loop, starts, lengths, STARTS);
    double loss = 0;
    for (size_t i = 0; i < STARTS; i++)
        for (size_t cell = 0; cell < lengths[i] * STATES; cell++)
            loss +=
                log1p(square(loop.errors[cell * WINDOWS + i] / scaling.change_sd[cell % STATES]) /
                      usual[cell]);
    return loss / (STARTS * STEPS * STATES);
}

TEST(gradients_through_angles_and_history_agree_with_finite_differences) {
    Random random = {2, 0};
    make_data(&random);
    size_t width = scaling.features + STATES;
    float *examples = ALLOCATE(&arena, float, data->count *width);
    uint8_t reach[ROWS] = {0};
    for (size_t row = 0; row < data->count; row++) {
        const double *state = transition_state(data, row);
        scaling_features(&scaling, state, transition_action(data, row), 1, 1,
                         examples + row * width);
        for (size_t s = 0; s < STATES; s++)
            examples[(row + 1) * width - STATES + s] =
                (float)((transition_next(data, row)[s] - state[s] - scaling.change_mean[s]) /
                        scaling.change_sd[s]);
        reach[row] = (uint8_t)transitions_reach(data, row, NULL, STEPS);
    }
    for (size_t i = 0; i < STARTS; i++) {
        starts[i] = 8 + i;
        lengths[i] = reach[starts[i]];
    }

    // The variance's weights stay 0, so that its own loss reaches no other weight.
    Adam adam = {ALLOCATE(&arena, float, network.size), ALLOCATE(&arena, float, network.size),
                 ALLOCATE(&arena, float, network.size), 0, 0};
    const Layer layers[] = {network.shortcut, network.layers[0], network.layers[1]};
    size_t chosen[256], count = 0;
    for (size_t l = 0; l < COUNT_OF(layers); l++)
        for (size_t j = 0; j < (l == 1 ? layers[l].outputs : STATES); j++)
            for (size_t k = 0; k <= layers[l].inputs; k++) {
                chosen[count] = k < layers[l].inputs ? layer_weight(&layers[l], k, j)
                                                     : layer_bias(&layers[l], j);
                adam.parameters[chosen[count++]] = (float)(0.25 * random_normal(&random));
            }
    Unroll unroll = unroll_create(&task, &network, &scaling, examples, STEPS, LANES, &arena);
    unroll_forward(&unroll, adam.parameters, starts, STARTS, reach);
    unroll_train(&unroll, &adam, STARTS);

    for (size_t i = 0; i < count; i++) {
        float *parameter = &adam.parameters[chosen[i]], held = *parameter;
        *parameter = held + 1e-3F;
        double above = plain_loss(adam.parameters, unroll.usual);
        *parameter = held - 1e-3F;
        double slope = (above - plain_loss(adam.parameters, unroll.usual)) / 2e-3;
        *parameter = held;
        assert_near(adam.mean[chosen[i]] / ADAM_MEAN_RATE, slope, 2e-4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_through_angles_and_history_agree_with_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

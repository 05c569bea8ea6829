#include "core/arena.h"
#include "core/random.h"
#include "kernels/kernels.h"
#include "support/check.h"

// Sizes below, at and above each tile.
static const size_t UNITS[] = {1, 3, 4, 7, 8, 9, 16, 17, 47, 48, 49, 65};
static const size_t LANE_COUNTS[] = {16, 32, 48, 64, 80};

static Arena arena;
static Random draws = {3, 0};

// Rows of random values, then zeros up to a whole panel.
static float *random_rows(size_t rows, size_t lanes) {
    float *values = ALLOCATE(&arena, float, round_up(rows, PANEL) * lanes);
    for (size_t i = 0; i < rows * lanes; i++)
        values[i] = (float)random_normal(&draws);
    return values;
}

static float *random_parameters(const Layer *layer) {
    float *parameters = ALLOCATE(&arena, float, layer_end(layer));
    for (size_t j = 0; j < layer->outputs; j++) {
        for (size_t k = 0; k < layer->inputs; k++)
            parameters[layer_weight(layer, k, j)] = (float)random_normal(&draws) / 4;
        // Every third unit is dead.
        parameters[layer_bias(layer, j)] = j % 3 == 1 ? -30 : (float)random_normal(&draws);
    }
    return parameters;
}

static void assert_close(const float *got, const float *expected, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++)
        assert_near(got[i], expected[i], tolerance * (1 + fabsf(expected[i])));
}

static void compare_forward(const Kernels *fast, const Layer *layer, size_t lanes) {
    float *parameters = random_parameters(layer);
    Units input = {.values = random_rows(layer->inputs, lanes), .count = layer->inputs};
    Units got = {random_rows(layer->outputs, lanes), random_rows(layer->outputs, lanes), NULL, 0};
    Units truth = {random_rows(layer->outputs, lanes), random_rows(layer->outputs, lanes), NULL, 0};
    fast->forward(layer, parameters, &input, lanes, &got);
    kernels_reference.forward(layer, parameters, &input, lanes, &truth);
    assert_int_equal(got.count, layer->outputs);
    assert_close(got.values, truth.values, layer->outputs * lanes, 1e-5);
    assert_close(got.slope, truth.slope, layer->outputs * lanes, 1e-5);

    // Leaving out dead units must not change one bit of the next layer.
    Layer next = {layer->outputs, 5, ACTIVATION_NONE, 0};
    float *next_parameters = random_parameters(&next);
    Units sparse = {.values = random_rows(layer->outputs, lanes),
                    .live = ALLOCATE(&arena, int, round_up(layer->outputs, PANEL))};
    Units from_dense = {.values = random_rows(5, lanes)};
    Units from_sparse = {.values = random_rows(5, lanes)};
    fast->forward(layer, parameters, &input, lanes, &sparse);
    fast->forward(&next, next_parameters, &got, lanes, &from_dense);
    fast->forward(&next, next_parameters, &sparse, lanes, &from_sparse);
    assert_close(from_sparse.values, from_dense.values, 5 * lanes, 0);
    if (layer->activation == ACTIVATION_RELU && layer->outputs > 1)
        assert_true(sparse.count < layer->outputs);
}

static void compare_training(const Kernels *fast, const Layer *layer, size_t lanes) {
    size_t size = layer_end(layer);
    float *parameters = random_parameters(layer), *delta = random_rows(layer->outputs, lanes);
    float *input = random_rows(layer->inputs, lanes), *scratch = random_rows(layer->outputs, lanes);
    float *got = random_rows(layer->inputs, lanes), *truth = random_rows(layer->inputs, lanes);
    fast->backward(layer, parameters, delta, input, lanes, got);
    kernels_reference.backward(layer, parameters, delta, input, lanes, truth);
    assert_close(got, truth, layer->inputs * lanes, 1e-5);

    Adam adams[2];
    for (size_t i = 0; i < 2; i++) {
        adams[i] =
            (Adam){arena_copy(&arena, parameters, size, sizeof(float)),
                   ALLOCATE(&arena, float, size), ALLOCATE(&arena, float, size), 1e-3F, 0.1F};
        for (int step = 0; step < 2; step++)
            (i ? &kernels_reference : fast)->update(layer, input, delta, lanes, &adams[i], scratch);
    }
    assert_close(adams[0].mean, adams[1].mean, size, 1e-5);
    assert_close(adams[0].square, adams[1].square, size, 1e-5);
    assert_close(adams[0].parameters, adams[1].parameters, size, 1e-4);
}

TEST(layers_agree_with_the_reference) {
    for (size_t set = 0; kernels_available(set) != &kernels_reference; set++)
        for (size_t i = 0; i < COUNT_OF(UNITS); i++)
            for (size_t j = 0; j < COUNT_OF(UNITS); j++)
                for (Activation activation = 0; activation <= ACTIVATION_NONE; activation++) {
                    Layer layer = {UNITS[i], UNITS[j], activation, PANEL * (i % 2)};
                    size_t lanes = LANE_COUNTS[random_below(&draws, COUNT_OF(LANE_COUNTS))];
                    compare_forward(kernels_available(set), &layer, lanes);
                    compare_training(kernels_available(set), &layer, lanes);
                    arena_free(&arena);
                }
}

static double softplus(double x) {
    return log1p(exp(x));
}

TEST(the_variance_is_bounded_as_in_pets) {
    enum { COUNT = 100 * LANES };
    float raw[COUNT], sd[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        raw[i] = -160 + 0.2F * (float)i;
    for (size_t set = 0; kernels_available(set); set++) {
        kernels_available(set)->noise_sd(raw, COUNT, sd);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(2 * log((double)sd[i]), -10 + softplus(10.5 - softplus(0.5 - raw[i])),
                        3e-6);
    }
}

TEST(loss_gradients_agree_with_the_reference) {
    enum { COUNT = 3 * LANES };
    for (size_t set = 0; kernels_available(set); set++)
        for (int balanced = 0; balanced < 2; balanced++) {
            float got[2][COUNT], truth[2][COUNT];
            LossRow row = {random_rows(1, COUNT),
                           random_rows(1, COUNT),
                           random_rows(1, COUNT),
                           random_rows(1, COUNT),
                           balanced,
                           got[0],
                           got[1]};
            kernels_available(set)->loss_gradient(&row, COUNT);
            row.mean_delta = truth[0];
            row.raw_delta = truth[1];
            kernels_reference.loss_gradient(&row, COUNT);
            assert_close(got[0], truth[0], COUNT, 1e-5);
            assert_close(got[1], truth[1], COUNT, 1e-5);
        }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_agree_with_the_reference),
        cmocka_unit_test(the_variance_is_bounded_as_in_pets),
        cmocka_unit_test(loss_gradients_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "core/arena.h"
#include "core/random.h"
#include "kernels/kernels.h"
#include "model/ensemble/rounding.h"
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
}

static Units room_for(size_t units, size_t lanes, bool listed) {
    return (Units){random_rows(units, lanes), random_rows(units, lanes),
                   listed ? ALLOCATE(&arena, int, round_up(units, PANEL)) : NULL, 0};
}

static Rounded round_layer(const Layer *layer, const float *parameters) {
    int16_t *weights = ALLOCATE(&arena, int16_t, layer_end(layer));
    float *steps = ALLOCATE(&arena, float, round_up(layer->outputs, PANEL));
    rounding_fill(layer, parameters, weights, steps);
    return (Rounded){weights, steps};
}

static void *rounding_room(const Layer *layer, size_t lanes) {
    return ALLOCATE(&arena, int32_t, rounded_scratch(layer->inputs, lanes));
}

static void compare_rounded(const Kernels *fast, const Layer *layer, size_t lanes) {
    float *parameters = random_parameters(layer);
    Rounded rounded = round_layer(layer, parameters);
    Units input = {.values = random_rows(layer->inputs, lanes), .count = layer->inputs};
    Units got = room_for(layer->outputs, lanes, false),
          truth = room_for(layer->outputs, lanes, false);
    void *scratch = rounding_room(layer, lanes);
    fast->forward_rounded(layer, parameters, rounded, &input, lanes, &got, scratch);
    assert_int_equal(got.count, layer->outputs);
    kernels_reference.forward_rounded(layer, parameters, rounded, &input, lanes, &truth, scratch);
    assert_close(got.values, truth.values, layer->outputs * lanes, 2e-6);
    kernels_reference.forward(layer, parameters, &input, lanes, &truth);
    assert_close(got.values, truth.values, layer->outputs * lanes, 1e-3);
}

// Takes two ReLU layers forward, back and through an update, and returns all that came of it.
static float *train_two_layers(const Kernels *fast, const Layer *layers, const float *start,
                               const Units *input, size_t lanes, bool listed, size_t *count) {
    size_t size = layer_end(&layers[1]), hidden = layers[1].inputs, outputs = layers[1].outputs;
    size_t cells = round_up(MAX(hidden, outputs), PANEL) * lanes;
    float *results = ALLOCATE(&arena, float, *count = size + 3 * cells);
    Adam adam = {memcpy(results, start, size * sizeof(float)), ALLOCATE(&arena, float, size),
                 ALLOCATE(&arena, float, size), 1e-3F, 0.1F};
    Units middle = room_for(hidden, lanes, listed), last = room_for(outputs, lanes, listed);
    Units rough = {.values = results + size + cells};
    last.values = results + size;
    fast->forward(&layers[0], start, input, lanes, &middle);
    fast->forward(&layers[1], start, &middle, lanes, &last);
    fast->forward_rounded(&layers[1], start, round_layer(&layers[1], start), &middle, lanes, &rough,
                          rounding_room(&layers[1], lanes));
    fast->backward(&layers[1], start, &last, &middle, lanes, results + size + 2 * cells);
    fast->update(&layers[1], &middle, last.values, lanes, &adam, ALLOCATE(&arena, float, cells));
    if (listed && hidden > 1)
        assert_true(middle.count < hidden);
    return results;
}

static void compare_skipping(const Kernels *fast, size_t hidden, size_t outputs, size_t lanes) {
    Layer layers[2] = {{5, hidden, ACTIVATION_RELU, 0}, {hidden, outputs, ACTIVATION_RELU, 0}};
    layers[1].offset = layer_end(&layers[0]);
    float *parameters = random_parameters(&layers[1]);
    memcpy(parameters, random_parameters(&layers[0]), layers[1].offset * sizeof(float));
    Units input = {.values = random_rows(5, lanes), .count = 5};
    size_t count = 0;
    float *dense = train_two_layers(fast, layers, parameters, &input, lanes, false, &count);
    float *sparse = train_two_layers(fast, layers, parameters, &input, lanes, true, &count);
    assert_close(sparse, dense, count, 0);
}

static void compare_training(const Kernels *fast, const Layer *layer, size_t lanes) {
    size_t size = layer_end(layer);
    float *parameters = random_parameters(layer), *delta = random_rows(layer->outputs, lanes);
    float *input = random_rows(layer->inputs, lanes), *scratch = random_rows(layer->outputs, lanes);
    float *got = random_rows(layer->inputs, lanes), *truth = random_rows(layer->inputs, lanes);
    Units inputs = {input, input, NULL, layer->inputs},
          deltas = {delta, NULL, NULL, layer->outputs};
    fast->backward(layer, parameters, &deltas, &inputs, lanes, got);
    kernels_reference.backward(layer, parameters, &deltas, &inputs, lanes, truth);
    assert_close(got, truth, layer->inputs * lanes, 1e-5);

    Adam adams[2];
    for (size_t i = 0; i < 2; i++) {
        adams[i] =
            (Adam){arena_copy(&arena, parameters, size, sizeof(float)),
                   ALLOCATE(&arena, float, size), ALLOCATE(&arena, float, size), 1e-3F, 0.1F};
        for (int step = 0; step < 2; step++)
            (i ? &kernels_reference : fast)
                ->update(layer, &inputs, delta, lanes, &adams[i], scratch);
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
                    compare_rounded(kernels_available(set), &layer, lanes);
                    arena_free(&arena);
                }
}

TEST(skipping_dead_units_changes_no_result) {
    for (size_t set = 0; kernels_available(set) != &kernels_reference; set++)
        for (size_t i = 0; i < COUNT_OF(UNITS); i++)
            for (size_t j = 0; j < COUNT_OF(UNITS); j++) {
                size_t lanes = LANE_COUNTS[random_below(&draws, COUNT_OF(LANE_COUNTS))];
                compare_skipping(kernels_available(set), UNITS[i], UNITS[j], lanes);
                arena_free(&arena);
            }
}

// Inputs that lie along an output's weights give the largest sum that there can be.
TEST(rounded_sums_do_not_overflow_at_any_width_or_scale) {
    static const size_t WIDTHS[] = {1, 2, 4, 5, 2048};
    static const float SCALES[LANES] = {0, 1e-30F, -1e-8F, 1, -1, 1e4F, -1e15F};
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t i = 0; i < COUNT_OF(WIDTHS); i++) {
            Layer layer = {WIDTHS[i], 2, ACTIVATION_NONE, 0};
            float *parameters = ALLOCATE(&arena, float, layer_end(&layer));
            Units input = {.values = random_rows(layer.inputs, LANES), .count = layer.inputs};
            Units output = room_for(2, LANES, false);
            for (size_t k = 0; k < layer.inputs; k++) {
                parameters[layer_weight(&layer, k, 0)] = 3;
                memcpy(input.values + k * LANES, SCALES, sizeof SCALES);
            }
            kernels_available(set)->forward_rounded(&layer, parameters,
                                                    round_layer(&layer, parameters), &input, LANES,
                                                    &output, rounding_room(&layer, LANES));
            for (size_t lane = 0; lane < LANES; lane++) {
                double sum = 3.0 * (double)layer.inputs * SCALES[lane];
                assert_near(output.values[lane], sum, 2e-3 * fabs(sum) + 1e-20);
                assert_near(output.values[LANES + lane], 0, 0);
            }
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
        cmocka_unit_test(skipping_dead_units_changes_no_result),
        cmocka_unit_test(rounded_sums_do_not_overflow_at_any_width_or_scale),
        cmocka_unit_test(the_variance_is_bounded_as_in_pets),
        cmocka_unit_test(loss_gradients_agree_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

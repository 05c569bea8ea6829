#include "model/ensemble/rounding.h"

static const char SHARE[] = "model/rounding";

// Scaling the inputs and pairing the weights cost more than they save in a layer below this width.
enum { NARROWEST = 48 };

enum { JUDGED_BATCHES = 32 };

VECTORISED void rounding_fill(const Layer *layer, const float *parameters, int16_t *weights,
                              float *steps) {
    for (size_t first = 0; first < layer->outputs; first += PANEL) {
        size_t start = layer_weight(layer, 0, first), end = start + layer->inputs * PANEL;
        float squares[PANEL] = {0}, largest[PANEL] = {0}, scales[PANEL];
        for (const float *row = parameters + start; row < parameters + end; row += PANEL)
#pragma omp simd
            for (size_t j = 0; j < PANEL; j++) {
                // Squares of weights that have decayed to nothing would be slow denormal numbers.
                float size = MAX(fabsf(row[j]), 1e-15F);
                squares[j] += size * size;
                largest[j] = MAX(size, largest[j]);
            }
        for (size_t j = 0; j < PANEL; j++) {
            steps[first + j] = MAX(sqrtf(squares[j]) / WEIGHT_LENGTH, largest[j] / INT16_MAX);
            scales[j] = 1 / steps[first + j];
        }
        for (size_t at = start; at < end; at += PANEL)
#pragma omp simd
            for (size_t j = 0; j < PANEL; j++) {
                float scaled = parameters[at + j] * scales[j];
                weights[at + j] = (int16_t)(scaled + copysignf(0.5F, scaled));
            }
    }
}

static bool gains(const Layer *layer) {
    return layer->inputs >= NARROWEST && layer->outputs >= NARROWEST / 2;
}

const Rounded *rounding_create(const Network *network, size_t members, const float *parameters,
                               Arena *arena) {
    bool any = false;
    for (size_t l = 0; l < network->depth; l++)
        any = any || gains(&network->layers[l]);
    if (!any)
        return NULL;
    Rounded *rounded = ALLOCATE(arena, Rounded, members * network->depth);
    int16_t *weights = ALLOCATE(arena, int16_t, members * network->size);
    float *steps = ALLOCATE(arena, float, members * network->depth * network->widest);
    if (arena->exhausted)
        return NULL;
    for (size_t i = 0; i < members * network->depth; i++, steps += network->widest) {
        const Layer *layer = &network->layers[i % network->depth];
        size_t member = i / network->depth * network->size;
        if (gains(layer)) {
            rounding_fill(layer, parameters + member, weights + member, steps);
            rounded[i] = (Rounded){weights + member, steps};
        }
    }
    return rounded;
}

// Sums of squares for each state, over members and rows.
typedef struct {
    double rounding[MAX_STATES], spread[MAX_STATES];
} Differences;

// `means` is [members][states][LANES].
static void add_differences(const Training *training, const float *parameters,
                            const Rounded *rounded, const float *features, void *scratch,
                            double *means, Differences *sums) {
    const Network *network = &training->network;
    size_t members = training->task->model.ensemble.members, cells = network->states * LANES;
    for (size_t m = 0; m < members; m++, parameters += network->size, rounded += network->depth) {
        const float *outputs = network_predict(network, parameters, NULL, features, LANES, scratch);
        for (size_t i = 0; i < cells; i++)
            means[m * cells + i] = outputs[i];
        outputs = network_predict(network, parameters, rounded, features, LANES, scratch);
        for (size_t i = 0; i < cells; i++)
            sums->rounding[i / LANES] += square(outputs[i] - means[m * cells + i]);
    }
    for (size_t i = 0; i < cells; i++)
        sums->spread[i / LANES] +=
            (double)members * square(summarise(means + i, members, cells).sd);
}

prudent_status rounding_judge(const Training *training, const float *parameters, Arena *arena,
                              Arrays *arrays, prudent_error *error) {
    const Network *network = &training->network;
    size_t members = training->task->model.ensemble.members, states = network->states;
    const Rounded *rounded = rounding_create(network, members, parameters, arena);
    if (!rounded)
        return arena_status(arena, error);
    Batch batch = batch_allocate(network, LANES, arena);
    void *scratch = ALLOCATE(arena, char, network_scratch_bytes(network, LANES));
    double *means = ALLOCATE(arena, double, members *states *LANES);
    const double *rmse = NULL;
    TRY(arena_status(arena, error));
    TRY(arrays_doubles(arrays, "model/rmse", SHAPE(states), &rmse, error));

    Differences sums = {0};
    size_t rows = (size_t)JUDGED_BATCHES * LANES, width = training->scaling.features + states;
    for (size_t row = 0; row < rows; row++) {
        batch_load(network, training->examples + row * training->data->count / rows * width,
                   row % LANES, &batch);
        if (row % LANES == LANES - 1)
            add_differences(training, parameters, rounded, batch.values[0], scratch, means, &sums);
    }
    double share = 0;
    for (size_t s = 0; s < states; s++) {
        double sd = training->scaling.change_sd[s];
        if (sd == 0 || sums.rounding[s] == 0)
            continue;
        double own = square(rmse[s] / sd) * (double)(rows * members);
        own = members > 1 ? MIN(own, sums.spread[s]) : own;
        share = fmax(share, fmin(1, sqrt(sums.rounding[s] / own)));
    }
    arrays_put(arrays, SHARE, ARRAY_DOUBLE, SCALAR_SHAPE, &share);
    return arena_status(&arrays->arena, error);
}

bool rounding_is_harmless(const Arrays *arrays) {
    const double *share = NULL;
    return !arrays_doubles(arrays, SHARE, SCALAR_SHAPE, &share, NULL) &&
           *share <= HARMLESS_ROUNDING;
}

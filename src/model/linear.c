#include "model/linear.h"

#include "model/regression.h"

enum { MOST_ROWS = 20000 };

prudent_status linear_fit(const Scaling *scaling, const Transitions *data, const size_t *rows,
                          size_t count, bool careful, Matrix weights, prudent_error *error) {
    Arena arena = {0};
    size_t features = scaling->features;
    Matrix table = matrix_allocate(&arena, MIN(count, MOST_ROWS), features + 1 + data->states);
    float *scaled = ALLOCATE(&arena, float, features);
    prudent_status status = arena_status(&arena, error);
    for (size_t i = 0; !status && i < table.rows; i++) {
        size_t row = rows ? rows[i * count / table.rows] : i * count / table.rows;
        const double *state = transition_state(data, row), *next = transition_next(data, row);
        scaling_features(scaling, state, transition_action(data, row), 1, 1, scaled);
        for (size_t f = 0; f <= features; f++)
            AT(table, i, f) = f < features ? scaled[f] : 1;
        for (size_t s = 0; s < data->states; s++)
            AT(table, i, features + 1 + s) = next[s] - state[s];
    }
    if (!status)
        status = regression_fit(table, careful, weights, NULL, error);
    if (!status && careful)
        status = regression_resist_outliers(table, weights, NULL, error);
    arena_free(&arena);
    return status;
}

prudent_status least_squares_fit(const Task *task, const Transitions *data, Arrays *arrays,
                                 prudent_error *error) {
    Scaling scaling;
    TRY(scaling_open(task, arrays, &scaling, error));
    double *weights = arrays_add(arrays, "model/least_squares", ARRAY_DOUBLE,
                                 SHAPE(scaling.features + 1, data->states));
    TRY(arena_status(&arrays->arena, error));
    return linear_fit(&scaling, data, NULL, data->count, false,
                      matrix_of(weights, scaling.features + 1, data->states), error);
}

typedef struct {
    Scaling scaling;
    const double *weights;
} LeastSquares;

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    (void)member;
    const LeastSquares *self = model->self;
    size_t features = self->scaling.features, states = model->states;
    float *scaled = scratch;
    for (size_t first = 0; first < rows->count; first += LANES) {
        scaling_features(&self->scaling, rows->state + first, rows->action + first, rows->stride,
                         LANES, scaled);
        for (size_t s = 0; s < states; s++)
            for (size_t i = 0, at = s * rows->stride + first; i < LANES; i++, at++) {
                rows->change[at] = self->weights[features * states + s];
                for (size_t f = 0; f < features; f++)
                    rows->change[at] += self->weights[f * states + s] * scaled[f * LANES + i];
                if (rows->noise_sd)
                    rows->noise_sd[at] = 0;
            }
    }
}

prudent_status least_squares_open(const Task *task, const Arrays *arrays, Arena *arena,
                                  Model *model, prudent_error *error) {
    LeastSquares *self = ALLOCATE(arena, LeastSquares, 1);
    TRY(arena_status(arena, error));
    TRY(scaling_open(task, arrays, &self->scaling, error));
    *model = model_outline(task);
    model->members = 1;
    model->predict = predict;
    model->scratch_bytes = self->scaling.features * LANES * sizeof(float);
    model->self = self;
    return arrays_doubles(arrays, "model/least_squares",
                          SHAPE(self->scaling.features + 1, model->states), &self->weights, error);
}

#include "model/linear.h"

#include "model/regression.h"

enum { MOST_ROWS = 20000 };

static double residual(Matrix table, Matrix weights, size_t row, size_t state) {
    double miss = AT(table, row, weights.rows + state);
    for (size_t f = 0; f < weights.rows; f++)
        miss -= AT(table, row, f) * AT(weights, f, state);
    return miss;
}

// A shove that the log does not record misses by far more than the rest, and under feedback it
// drags the actions' weights with it. Each row is weighted by 1 / (1 + (worst miss / 3 RMS)^2).
static prudent_status refit_without_outliers(Matrix table, Matrix weights, Arena *arena,
                                             prudent_error *error) {
    Matrix weighted = matrix_allocate(arena, table.rows, table.columns);
    TRY(arena_status(arena, error));

    for (int pass = 0; pass < 3; pass++) {
        double squares[MAX_STATES] = {0};
        for (size_t row = 0; row < table.rows; row++)
            for (size_t s = 0; s < weights.columns; s++)
                squares[s] += square(residual(table, weights, row, s)) / (double)table.rows;
        matrix_copy(weighted, table);
        for (size_t row = 0; row < table.rows; row++) {
            double worst = 0;
            for (size_t s = 0; s < weights.columns; s++)
                if (squares[s] > 0)
                    worst = MAX(worst, square(residual(table, weights, row, s)) / squares[s]);
            vector_scale(matrix_row(weighted, row), 1 / sqrt(1 + worst / 9), table.columns);
        }
        TRY(regression_fit(weighted, true, weights, NULL, error));
    }
    return PRUDENT_OK;
}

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
        status = refit_without_outliers(table, weights, &arena, error);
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

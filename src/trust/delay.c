#include "trust/delay.h"

#include "model/regression.h"
#include "model/scaling.h"

enum { MOST_ROWS = 5000, LATER_STEPS = 8 };

// Rows of the model's features, then older actions, a 1 and the changes. Returns how many.
static size_t tabulate(const Task *task, const Scaling *scaling, const Transitions *data,
                       float *features, Matrix table) {
    size_t count = 0, run = 0, every = data->count / table.rows + 1, history = task->data.history;
    size_t first = feature_count(task), back = history + LATER_STEPS;
    for (size_t row = 0; row < data->count; row++) {
        run = transition_follows(data, row) ? run + 1 : 0;
        if (run < back || row % every != 0 || count == table.rows)
            continue;
        const double *state = transition_state(data, row);
        double *cell = matrix_row(table, count++);
        scaling_features(scaling, state, transition_action(data, row), 1, 1, features);
        for (size_t f = 0; f < scaling->features; f++)
            *cell++ = features[f];
        for (size_t lag = history + 1; lag <= back; lag++)
            for (size_t a = 0; a < data->actions; a++)
                *cell++ =
                    (transition_action(data, row - lag)[a] - scaling->feature_mean[first + a]) *
                    scaling->feature_scale[first + a];
        *cell++ = 1;
        for (size_t s = 0; s < data->states; s++)
            *cell++ = transition_next(data, row)[s] - state[s];
    }
    return count;
}

// Compares the weights on older actions with those on the ones that the model sees.
static Delay weigh_delay(const Task *task, Matrix weights, size_t features, size_t state) {
    size_t actions = task->action.count, history = task->data.history;
    double seen = 0, late[LATER_STEPS] = {0}, total = 0;
    for (size_t a = 0; a < actions; a++) {
        for (size_t lag = 0; lag <= history; lag++)
            seen += square(AT(weights, action_feature(task, a, lag), state));
        for (size_t k = 0; k < LATER_STEPS; k++) {
            late[k] += square(AT(weights, features + k * actions + a, state));
            total += square(AT(weights, features + k * actions + a, state));
        }
    }
    Delay delay = {total > 0 ? total / (seen + total) : 0, history};
    for (double left = total; left > 0.1 * total && delay.history < history + LATER_STEPS;)
        left -= late[delay.history++ - history];
    return delay;
}

prudent_status delay_examine(const Task *task, const Arrays *arrays, const Transitions *data,
                             Arena *arena, Delay *delay, prudent_error *error) {
    Scaling scaling;
    TRY(scaling_open(task, arrays, &scaling, error));
    size_t older = LATER_STEPS * data->actions, inputs = scaling.features + older + 1;
    Matrix table = matrix_allocate(arena, MIN(data->count + 1, MOST_ROWS), inputs + data->states);
    Matrix weights = matrix_allocate(arena, inputs, data->states);
    Matrix unused = matrix_allocate(arena, inputs, data->states);
    float *features = ALLOCATE(arena, float, scaling.features);
    TRY(arena_status(arena, error));
    *delay = (Delay){0};
    table.rows = tabulate(task, &scaling, data, features, table);
    if (table.rows < 2 * inputs)
        return PRUDENT_OK;

    // Only where older actions really help to predict are their weights more than noise.
    double with[MAX_STATES], without[MAX_STATES];
    TRY(regression_fit(table, true, weights, with, error));
    matrix_clear(matrix_columns(table, scaling.features, older));
    TRY(regression_fit(table, true, unused, without, error));
    for (size_t s = 0; s < data->states; s++) {
        Delay found = weigh_delay(task, weights, scaling.features, s);
        bool helps = with[s] < (0.97 - 4 / sqrt((double)table.rows)) * without[s];
        if (helps && found.late_share > delay->late_share)
            *delay = found;
    }
    return PRUDENT_OK;
}

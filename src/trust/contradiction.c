#include "trust/contradiction.h"

#include "model/regression.h"

enum { MOST_WINDOWS = 5000 };

// Adds each action's mean over a window to `actions`, and each state's change to `changes`.
static void add_window(const Task *task, const Scaling *scaling, const Transitions *data,
                       size_t first, size_t steps, double *actions, double *changes) {
    for (size_t row = first; row < first + steps; row++) {
        for (size_t a = 0, f = feature_count(task); a < data->actions; a++, f++)
            actions[a] += (transition_action(data, row)[a] - scaling->feature_mean[f]) *
                          scaling->feature_scale[f] / (double)steps;
        for (size_t s = 0; s < data->states; s++)
            if (scaling->change_sd[s] > 0)
                changes[s] += (transition_next(data, row)[s] - transition_state(data, row)[s]) /
                              scaling->change_sd[s];
    }
}

// A row is the states' features at a window's start, the window's actions, the actions and changes
// of the window before, a 1, and the window's changes. The one before stands in for slow forces
// that a linear fit lacks. Returns how many rows.
static size_t tabulate(const Task *task, const Scaling *scaling, const Transitions *data,
                       size_t steps, float *features, Matrix table) {
    size_t count = 0, every = MAX(steps, data->count / table.rows + 1);
    for (size_t before = 0; before < data->count && count < table.rows; before += every) {
        if (transitions_reach(data, before, NULL, 2 * steps) < 2 * steps)
            continue;
        size_t first = before + steps;
        double *cell = matrix_row(table, count++);
        scaling_features(scaling, transition_state(data, first), transition_action(data, first), 1,
                         1, features);
        for (size_t f = 0; f < feature_count(task); f++)
            *cell++ = features[f];
        double *earlier = cell + data->actions, *one = earlier + data->actions + data->states;
        add_window(task, scaling, data, first, steps, cell, one + 1);
        add_window(task, scaling, data, before, steps, earlier, earlier + data->actions);
        *one = 1;
    }
    return count;
}

prudent_status contradictions_seek(const Task *task, const Scaling *scaling,
                                   const Transitions *data, size_t steps, Arena *arena,
                                   ActionFindings *findings, prudent_error *error) {
    size_t inputs = feature_count(task) + 2 * data->actions + data->states + 1;
    Matrix table = matrix_allocate(arena, MIN(data->count, MOST_WINDOWS), inputs + data->states);
    Matrix weights = matrix_allocate(arena, inputs, data->states);
    float *features = ALLOCATE(arena, float, scaling->features);
    TRY(arena_status(arena, error));
    table.rows = tabulate(task, scaling, data, steps, features, table);
    if (table.rows < 5 * inputs)
        return PRUDENT_OK;
    double unexplained[MAX_STATES];
    TRY(regression_fit(table, true, weights, NULL, error));
    TRY(regression_resist_outliers(table, weights, unexplained, error));

    for (size_t a = 0; a < data->actions; a++) {
        size_t column = feature_count(task) + a, agreeing = 0, opposing = 0;
        double spread =
            summarise(table.at + column, table.rows, table.stride).sd * findings[a].freedom;
        for (size_t s = 0; s < data->states; s++) {
            double weight = AT(weights, column, s);
            bool clear = square(weight * spread) * (double)table.rows > square(5) * unexplained[s];
            if (clear)
                *(weight * findings[a].effects[s] < 0 ? &opposing : &agreeing) += 1;
        }
        findings[a].contradicted = opposing && !agreeing;
    }
    return PRUDENT_OK;
}

#include "trust/actions.h"

#include "data/observer.h"
#include "model/open_loop.h"
#include "model/regression.h"
#include "model/scaling.h"

#include <string.h>

enum { MOST_ROWS = 5000, EFFECT_WINDOWS = 4 * WINDOWS, LATER_STEPS = 8 };

// An action's own past is left out: one that is held for a while is not thereby feedback.
static prudent_status measure_freedom(const Task *task, const Scaling *scaling,
                                      const Transitions *data, size_t action, Matrix table,
                                      Matrix weights, float *features, double *freedom,
                                      prudent_error *error) {

    for (size_t i = 0; i < table.rows; i++) {
        size_t row = i * data->count / table.rows;
        scaling_features(scaling, transition_state(data, row), transition_action(data, row), 1, 1,
                         features);
        for (size_t f = 0; f < scaling->features; f++)
            AT(table, i, f) = features[f];
        for (size_t lag = 0; lag <= task->data.history; lag++)
            AT(table, i, action_feature(task, action, lag)) = 0;
        AT(table, i, scaling->features) = 1;
        AT(table, i, scaling->features + 1) = features[action_feature(task, action, 0)];
    }
    TRY(regression_fit(table, true, weights, freedom, error));
    *freedom = MIN(sqrt(*freedom), 1);
    return PRUDENT_OK;
}

// Replays stretches of the log with the action a little higher, and then a little lower. `effects`
// takes the mean slope at the last step, and `sizes`, [steps][states], its mean size at each.
static void measure_effects(OpenLoop *loop, size_t action, double nudge, double *higher,
                            double *effects, double *sizes) {
    const Transitions *data = loop->data;
    size_t starts[WINDOWS], lengths[WINDOWS], cells = loop->steps * data->states;
    for (size_t first = 0; first < EFFECT_WINDOWS; first += WINDOWS) {
        for (size_t i = 0; i < WINDOWS; i++) {
            starts[i] = (first + i) * data->count / EFFECT_WINDOWS;
            lengths[i] = transitions_reach(data, starts[i], NULL, loop->steps);
        }
        loop->nudges[action] = nudge;
        open_loop_run(loop, starts, lengths, WINDOWS);
        memcpy(higher, loop->mean_error, cells * WINDOWS * sizeof *higher);
        loop->nudges[action] = -nudge;
        open_loop_run(loop, starts, lengths, WINDOWS);
        for (size_t at = 0; at < cells * WINDOWS; at++) {
            double slope = (higher[at] - loop->mean_error[at]) / (2 * nudge * EFFECT_WINDOWS);
            sizes[at / WINDOWS] += fabs(slope);
            if (at / WINDOWS + data->states >= cells)
                effects[at / WINDOWS % data->states] += slope;
        }
    }
    loop->nudges[action] = 0;
}

// Rows of the features at a window's start, but with each action's mean over it; a 1; and the
// changes over the window. Returns how many.
static size_t tabulate_windows(const Task *task, const Scaling *scaling, const Transitions *data,
                               size_t steps, float *features, Matrix table) {
    size_t count = 0, every = MAX(steps, data->count / table.rows + 1);
    for (size_t first = 0; first < data->count && count < table.rows; first += every) {
        if (transitions_reach(data, first, NULL, steps) < steps)
            continue;
        double *cell = matrix_row(table, count++);
        for (size_t row = first; row < first + steps; row++) {
            const double *state = transition_state(data, row);
            scaling_features(scaling, state, transition_action(data, row), 1, 1, features);
            for (size_t f = 0; f < scaling->features; f++) {
                bool is_action =
                    f >= feature_count(task) && f < feature_count(task) + data->actions;
                cell[f] += is_action ? features[f] / (double)steps : row == first ? features[f] : 0;
            }
            for (size_t s = 0; s < data->states; s++)
                cell[scaling->features + 1 + s] += transition_next(data, row)[s] - state[s];
        }
        cell[scaling->features] = 1;
    }
    return count;
}

// Feedback on a noisy reading can turn the sign of a fit at a short step, and every member shares
// the mistake. The noise averages out of a whole window, so a fit to those is a second opinion.
static prudent_status seek_contradictions(const Task *task, const Scaling *scaling,
                                          const Transitions *data, size_t steps, Arena *arena,
                                          ActionFindings *findings, prudent_error *error) {
    Matrix table =
        matrix_allocate(arena, MIN(data->count, MOST_ROWS), scaling->features + 1 + data->states);
    Matrix weights = matrix_allocate(arena, scaling->features + 1, data->states);
    float *features = ALLOCATE(arena, float, scaling->features);
    TRY(arena_status(arena, error));
    table.rows = tabulate_windows(task, scaling, data, steps, features, table);
    if (table.rows < 5 * weights.rows)
        return PRUDENT_OK;
    double unexplained[MAX_STATES];
    TRY(regression_fit(table, true, weights, NULL, error));
    TRY(regression_resist_outliers(table, weights, unexplained, error));
    for (size_t a = 0; a < data->actions; a++) {
        size_t feature = action_feature(task, a, 0), agreeing = 0, opposing = 0;
        double spread =
            summarise(table.at + feature, table.rows, table.stride).sd * findings[a].freedom;
        for (size_t s = 0; s < data->states; s++) {
            double weight = AT(weights, feature, s);
            if (square(weight * spread) * (double)table.rows > 16 * unexplained[s])
                *(weight * findings[a].effects[s] < 0 ? &opposing : &agreeing) += 1;
        }
        findings[a].contradicted = opposing && !agreeing;
    }
    return PRUDENT_OK;
}

prudent_status actions_examine(const Task *task, const Model *model, const Arrays *arrays,
                               const Transitions *data, size_t steps, const Scores *held_out,
                               Arena *arena, ActionFindings *findings, prudent_error *error) {
    Scaling scaling;
    TRY(scaling_open(task, arrays, &scaling, error));
    OpenLoop loop = open_loop_create(task, model, data, steps, arena);
    Matrix table = matrix_allocate(arena, MIN(data->count, MOST_ROWS), scaling.features + 2);
    Matrix weights = matrix_allocate(arena, scaling.features + 1, 1);
    float *features = ALLOCATE(arena, float, scaling.features);
    double *higher = ALLOCATE(arena, double, steps * data->states * WINDOWS);
    for (size_t a = 0; a < data->actions; a++) {
        double scale = scaling.feature_scale[feature_count(task) + a];
        double *sizes = ALLOCATE(arena, double, steps * data->states);
        ActionFindings *found = &findings[a];
        *found =
            (ActionFindings){.moved = scale > 0, .effects = ALLOCATE(arena, double, data->states)};
        TRY(arena_status(arena, error));
        if (!found->moved)
            continue;
        TRY(measure_freedom(task, &scaling, data, a, table, weights, features, &found->freedom,
                            error));
        measure_effects(&loop, a, 0.25 / scale, higher, found->effects, sizes);

        // A window of t steps is one observation, and spreads the free part over those steps.
        double free_part = found->freedom / scale * sqrt((double)data->count);
        for (size_t t = 1; t <= MIN(steps, held_out->steps); t++)
            for (size_t s = 0; s < data->states; s++) {
                double noise = (double)t * scores_at(held_out, t, SCORE_MAE)[s] + 1e-300;
                found->evidence =
                    MAX(found->evidence, sizes[(t - 1) * data->states + s] * free_part / noise);
            }
    }
    return seek_contradictions(task, &scaling, data, steps, arena, findings, error);
}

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

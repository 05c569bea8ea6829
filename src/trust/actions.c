#include "trust/actions.h"

#include "model/open_loop.h"
#include "model/regression.h"
#include "trust/contradiction.h"

#include <string.h>

enum { MOST_ROWS = 5000, EFFECT_WINDOWS = 4 * WINDOWS };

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
    return contradictions_seek(task, &scaling, data, steps, arena, findings, error);
}

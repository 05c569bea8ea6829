#include "model/scaling.h"

#include "data/observer.h"
#include "kernels/kernels.h"

#include <stdlib.h>

// Features are held within this many SDs, so that a wild state gives a finite prediction.
static const double WILDEST = 1e4;

static size_t count_features(const Task *task) {
    return feature_count(task) + task->action.count + history_size(task);
}

void fill_features(const bool *is_angle, Matrix states, Matrix features) {
    for (size_t s = 0, row = 0; s < states.rows; row += 1 + is_angle[s++])
        if (is_angle[s])
            kernels()->sincos(matrix_row(states, s), states.columns, matrix_row(features, row),
                              matrix_row(features, row + 1));
        else
            matrix_copy(matrix_rows(features, row, 1), matrix_rows(states, s, 1));
}

VECTORISED void add_angle_slope(Matrix waves, Matrix by_waves, double *restrict slopes) {
    for (size_t i = 0; i < waves.columns; i++)
        slopes[i] += AT(by_waves, 0, i) * AT(waves, 1, i) - AT(by_waves, 1, i) * AT(waves, 0, i);
}

void features_pull_back(const bool *is_angle, Matrix features, Matrix by_features,
                        Matrix by_states) {
    for (size_t s = 0, row = 0; s < by_states.rows; row += 1 + is_angle[s++])
        if (is_angle[s])
            add_angle_slope(matrix_rows(features, row, 2), matrix_rows(by_features, row, 2),
                            matrix_row(by_states, s));
        else
            vector_add(matrix_row(by_states, s), 1, matrix_row(by_features, row),
                       by_states.columns);
}

// Movement at the level of rounding is none.
static double real_sd(Summary summary) {
    return summary.sd > 1e-13 * fabs(summary.mean) ? summary.sd : 0;
}

static double as_is(double value) {
    return value;
}

prudent_status scaling_fit(const Task *task, const Transitions *data, Arrays *arrays,
                           prudent_error *error) {
    size_t features = count_features(task);
    double *mean = arrays_add(arrays, "model/feature_mean", ARRAY_DOUBLE, SHAPE(features));
    double *scale = arrays_add(arrays, "model/feature_scale", ARRAY_DOUBLE, SHAPE(features));
    double *change_mean =
        arrays_add(arrays, "model/change_mean", ARRAY_DOUBLE, SHAPE(data->states));
    double *change_sd = arrays_add(arrays, "model/change_sd", ARRAY_DOUBLE, SHAPE(data->states));
    TRY(arena_status(&arrays->arena, error));
    double *column = malloc(data->count * sizeof *column);
    if (!column)
        return FAIL_MEMORY(error);

    for (size_t slot = 0; slot < next_slot(task) + data->history; slot++) {
        bool is_angle = slot < data->states && task->is_angle[slot];
        for (int part = 0; part <= is_angle; part++) {
            double (*feature)(double) = !is_angle ? as_is : part ? cos : sin;
            for (size_t row = 0; row < data->count; row++)
                column[row] = feature(transition_state(data, row)[slot]);
            Summary summary = summarise(column, data->count, 1);
            *mean++ = summary.mean;
            *scale++ = real_sd(summary) > (is_angle ? 1e-13 : 1e-150) ? 1 / summary.sd : 0;
        }
    }
    for (size_t s = 0; s < data->states; s++) {
        for (size_t row = 0; row < data->count; row++)
            column[row] = transition_next(data, row)[s] - transition_state(data, row)[s];
        Summary summary = summarise(column, data->count, 1);
        change_mean[s] = summary.mean;
        change_sd[s] = real_sd(summary);
    }
    free(column);
    return PRUDENT_OK;
}

prudent_status scaling_open(const Task *task, const Arrays *arrays, Scaling *scaling,
                            prudent_error *error) {
    *scaling = (Scaling){.states = task->state.count,
                         .actions = task->action.count + history_size(task),
                         .features = count_features(task),
                         .is_angle = task->is_angle};
    Shape features = SHAPE(scaling->features), states = SHAPE(scaling->states);
    TRY(arrays_doubles(arrays, "model/feature_mean", features, &scaling->feature_mean, error));
    TRY(arrays_doubles(arrays, "model/feature_scale", features, &scaling->feature_scale, error));
    TRY(arrays_doubles(arrays, "model/change_mean", states, &scaling->change_mean, error));
    return arrays_doubles(arrays, "model/change_sd", states, &scaling->change_sd, error);
}

static inline void standardise(const Scaling *scaling, size_t feature, const double *values,
                               size_t count, float *restrict features) {
    double mean = scaling->feature_mean[feature], scale = scaling->feature_scale[feature];
    for (size_t i = 0; i < count; i++)
        features[feature * count + i] = (float)clamp((values[i] - mean) * scale, -WILDEST, WILDEST);
}

VECTORISED void scaling_features(const Scaling *scaling, const double *state, const double *action,
                                 size_t stride, size_t count, float *features) {
    size_t feature = 0;
    for (size_t s = 0; s < scaling->states; s++, state += stride) {
        if (!scaling->is_angle[s]) {
            standardise(scaling, feature++, state, count, features);
            continue;
        }
        double sine[SCALING_BLOCK], cosine[SCALING_BLOCK];
        kernels()->sincos(state, count, sine, cosine);
        standardise(scaling, feature++, sine, count, features);
        standardise(scaling, feature++, cosine, count, features);
    }
    for (size_t a = 0; a < scaling->actions; a++)
        standardise(scaling, feature++, action + a * stride, count, features);
}

VECTORISED void scaling_pull_back(const Scaling *scaling, const float *features,
                                  const float *by_features, const double *factors, size_t stride,
                                  size_t count, double *by_state, double *by_action) {
    for (size_t slot = 0, feature = 0; slot < scaling->states + scaling->actions; slot++) {
        bool is_state = slot < scaling->states, is_angle = is_state && scaling->is_angle[slot];
        double *slopes =
            is_state ? by_state + slot * stride : by_action + (slot - scaling->states) * stride;
        double waves[2 * SCALING_BLOCK], by_waves[2 * SCALING_BLOCK];
        for (size_t part = 0; part <= is_angle; part++, feature++) {
            double scale = scaling->feature_scale[feature], mean = scaling->feature_mean[feature];
            double sd = scale > 0 ? 1 / scale : 0;
            for (size_t i = 0; i < count; i++) {
                double value = features[feature * count + i],
                       slope = scale * factors[i] * by_features[feature * count + i];
                waves[part * count + i] = mean + sd * value;
                by_waves[part * count + i] = fabs(value) < WILDEST ? slope : 0;
            }
        }
        if (is_angle)
            add_angle_slope(matrix_of(waves, 2, count), matrix_of(by_waves, 2, count), slopes);
        else
            vector_add(slopes, 1, by_waves, count);
    }
}

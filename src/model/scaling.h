// Between the user's units and those in which a model is fitted.
#pragma once

#include "data/observer.h"
#include "kernels/matrix.h"

// The features are the states, with an angle as its sine and cosine, then the actions, and then the
// history. Each becomes (feature - mean) * scale, where the scale of one that never moved is 0. A
// network's output y means a change of mean + sd * y.
typedef struct {
    size_t states, features;
    size_t actions; // with the history
    const bool *is_angle;
    const double *feature_mean, *feature_scale, *change_mean, *change_sd;
} Scaling;

// Without the actions.
static inline size_t feature_count(const Task *task) {
    return task->state.count + task->angles.count;
}

// The feature that holds an action as it was `lag` decisions ago.
static inline size_t action_feature(const Task *task, size_t action, size_t lag) {
    return feature_count(task) + action +
           (lag ? task->action.count + (lag - 1) * history_block(task) : 0);
}

// Writes the first rows of `features`, in the user's units, for each column of `states`.
void fill_features(const bool *is_angle, Matrix states, Matrix features);

// slopes += the derivatives by angles, from those by the two rows of their sines and cosines.
void add_angle_slope(Matrix waves, Matrix by_waves, double *slopes);

// The reverse of fill_features: adds to the derivatives by the states.
void features_pull_back(const bool *is_angle, Matrix features, Matrix by_features,
                        Matrix by_states);

// The most particles that scaling_features takes at once.
enum { SCALING_BLOCK = 48 };

// Measures the data, and stores the result in `arrays`.
prudent_status scaling_fit(const Task *task, const Transitions *data, Arrays *arrays,
                           prudent_error *error);
prudent_status scaling_open(const Task *task, const Arrays *arrays, Scaling *scaling,
                            prudent_error *error);

// From rows of states and actions, `stride` apart, to [features][count].
void scaling_features(const Scaling *scaling, const double *state, const double *action,
                      size_t stride, size_t count, float *features);

// The reverse, from derivatives by those features, which are multiplied by each particle's factor:
// adds to those by the states and the actions.
void scaling_pull_back(const Scaling *scaling, const float *features, const float *by_features,
                       const double *factors, size_t stride, size_t count, double *by_state,
                       double *by_action);

// A model's open-loop error at each step, beside two baselines, and how often its bands hold.
#pragma once

#include "model/model.h"

typedef enum {
    SCORE_RMSE,
    SCORE_HOLD_RMSE,   // of taking the state to stay as it is
    SCORE_LINEAR_RMSE, // of least squares on the same features
    SCORE_COVERAGE,    // of the 95% band
    SCORE_MAE, // these two are mean absolute errors, which a few unlogged pushes do not swamp
    SCORE_HOLD_MAE,
    SCORE_BAND, // the band's half width, in SDs of the model's own spread
    SCORE_KINDS
} ScoreKind;

typedef struct {
    size_t steps, states;
    size_t windows; // at the last step
    double *values; // [steps][SCORE_KINDS][states]
} Scores;

// `step` counts from 1.
static inline double *scores_at(const Scores *scores, size_t step, ScoreKind kind) {
    return scores->values + ((step - 1) * SCORE_KINDS + kind) * scores->states;
}

// Scores a new model on the data that it held out, and calibrates its bands there. Writes
// "model/scores" and "model/rmse".
prudent_status scores_hold_out(const Task *task, const Model *model, const Transitions *data,
                               Arrays *arrays, prudent_error *error);

// The scores that were stored, which must not be changed. Their number of windows is not kept.
prudent_status scores_open(const Task *task, const Arrays *arrays, Scores *scores,
                           prudent_error *error);

// Scores a model on other data, from every row, for as many of `steps` as the data reaches.
prudent_status scores_measure(const Task *task, const Model *model, const Arrays *arrays,
                              const Transitions *data, size_t steps, const prudent_options *options,
                              Arena *arena, Scores *scores, prudent_error *error);

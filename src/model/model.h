// A dynamics model: how the state changes over one decision. It has several equally plausible
// members; their disagreement is what it does not know, and each also predicts the noise. An open
// model never changes, so threads can share it.
#pragma once

#include "core/work.h"
#include "data/transitions.h"

// Rows of `count` particles, a multiple of LANES, that lie `stride` apart.
typedef struct {
    size_t count, stride;
    const double *state;
    const double *action; // and then the history
    double *change;       // the mean
    double *noise_sd;     // may be NULL
} Prediction;

// A loss's derivatives by the rows of a Prediction, laid out as those are.
typedef struct {
    const double *change, *noise_sd; // the second may be NULL
    double *state, *action;          // added to
} Sensitivity;

typedef struct Model Model;
struct Model {
    size_t states, actions, history, members;
    const double *rmse; // of each state one decision ahead, on held-out data

    // Gives finite results for any finite input. `scratch` is aligned, and has `scratch_bytes`.
    void (*predict)(const Model *model, size_t member, const Prediction *rows, void *scratch);
    size_t scratch_bytes;

    // The same but faster, with an error far below the model's own that is not smooth; or NULL.
    void (*predict_rounded)(const Model *model, size_t member, const Prediction *rows,
                            void *scratch);

    // Carries derivatives back through a prediction, of whose rows it reads only the inputs. `work`
    // is one thread's memory from `pull_back_work`. Both are NULL for a kind that cannot.
    void (*pull_back)(const Model *model, size_t member, const Prediction *rows,
                      const Sensitivity *by, void *work);
    void *(*pull_back_work)(const Model *model, Arena *arena);

    const void *self; // the kind's own data
};

enum { FEWEST_TRANSITIONS = 10 };

// A model with only its sizes set.
Model model_outline(const Task *task);

// What a fit starts from. It may resolve `auto` settings in the task.
typedef struct {
    Task *task;
    const Transitions *data;
    const Arrays *previous; // an earlier fit's arrays to start from, or NULL
    const prudent_options *options;
} FitInput;

typedef struct {
    // Writes arrays named "model/...".
    prudent_status (*fit)(const FitInput *input, Arrays *arrays, prudent_error *error);
    // Checks those arrays, which outlive the model, and sets `members` and from `predict` on.
    prudent_status (*open)(const Task *task, const Arrays *arrays, Arena *arena, Model *model,
                           prudent_error *error);
} ModelMethods;

// Fits the task's kind of model, and measures its error.
prudent_status model_fit(const FitInput *input, Arrays *arrays, prudent_error *error);
// That measuring alone, for a kind whose fit goes on to take in the held-out rows.
prudent_status model_assess(const FitInput *input, Arrays *arrays, prudent_error *error);
prudent_status model_open(const Task *task, const Arrays *arrays, Arena *arena, Model *model,
                          prudent_error *error);

// Predictions over all members, for plain rows, in which the history follows the action. The
// outputs are [count][states], or NULL.
typedef struct {
    size_t count;
    const double *state, *action;
    size_t state_stride, action_stride; // from one row to the next
    double *next, *epistemic_variance, *aleatoric_variance;
} Forecast;

prudent_status model_forecast(const Model *model, const Forecast *forecast, prudent_error *error);

// The same in two steps, the second of which allocates nothing.
typedef struct Forecaster Forecaster;
Forecaster *forecaster_create(const Model *model, Arena *arena);
void forecaster_run(Forecaster *forecaster, const Forecast *forecast);

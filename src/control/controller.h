// The public controller, and the two ways to make one.
#pragma once

#include "control/control.h"
#include "control/lookahead.h"
#include "kernels/matrix.h"

struct prudent_controller {
    Fitted *fitted;
    const ControlMethods *methods;
    void *self;
    double *parameters;
    double *last_action; // as it was given, or as the caller says that it was applied
    Observer observer;
    Lookahead lookahead;
    Clock clock; // with nothing to read, there is no deadline
    uint64_t seed;
    bool started; // there has been a decision in this episode
    bool planned; // the last action was not the fallback
    Arena arena;
};

typedef struct {
    double fit_seconds, search_seconds;
    size_t gradient_evaluations;
} FitTimes;

// Stands in for model_fit, unless `fit` is NULL.
typedef struct {
    prudent_status (*fit)(void *context, const FitInput *input, Arrays *arrays,
                          prudent_error *error);
    void *context;
} ModelSupplier;

// Where a fit stands in a series of them.
typedef struct {
    const Arrays *previous; // a controller's, to start from, or NULL
    bool provisional;       // more data will follow
    ModelSupplier supplier;
} Refit;

// Fails if a controller could not be made for this task, whatever the data.
prudent_status controller_check(const Task *task, prudent_error *error);

// Fits a model and builds a controller. The times are added to.
prudent_status controller_fit(const Task *task, const Transitions *data, Refit refit,
                              const prudent_options *options, FitTimes *times,
                              prudent_controller **controller, prudent_error *error);

// The stored transitions, as the model sees them. Free them whatever the result.
prudent_status fitted_data(const Fitted *fitted, Transitions *data, prudent_error *error);

// The same as they were stored, with a row of the formulas' slots for each. There is at least one.
prudent_status fitted_logged(const Fitted *fitted, Matrix *rows, prudent_error *error);

// The first part of acting, which keeps the history. False for a bad state.
bool controller_observe(prudent_controller *controller, const double *state);

// Whether a parameter has a range, over all of which the controller can follow it.
bool controller_varies(const prudent_controller *controller, size_t parameter);

// Opens stored arrays, which it takes over whether or not it succeeds. With `rebuild`, only the
// model is kept, and the controller is built again from the task.
prudent_status controller_open(const Task *task, Arrays *arrays, bool rebuild, int threads,
                               prudent_controller **controller, prudent_error *error);

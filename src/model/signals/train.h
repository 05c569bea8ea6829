// Fits a head to the signals in the data.
#pragma once

#include "model/signals/head.h"

typedef struct {
    const Task *task;
    const Transitions *data;
    HeadKind kind;
    const double *targets; // for each row: a value, or 1 and 0; NaN leaves the row out
    const prudent_options *options;
} HeadInput;

// Stores the head under `name`. `*miss` is the held-out RMSE of a value, or the share of the logged
// events that it does not see.
prudent_status head_train(const HeadInput *input, const char *name, Arrays *arrays, double *miss,
                          prudent_error *error);

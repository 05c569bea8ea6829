// A network run on its own predictions for several steps, and trained on the errors of all of them.
#pragma once

#include "model/ensemble/network.h"
#include "model/scaling.h"

// An example is its scaled features and then its scaled changes. Errors are in the same units.
typedef struct {
    const Task *task;
    const Network *network;
    const Scaling *scaling;
    const float *examples;
    size_t steps, lanes;
    Batch *batches;           // for each step
    Batch wide;               // all of them side by side, for one update
    float *errors, *adjoints; // [steps][states][lanes]: after each step, and of each step's change
    float *carried;           // [states][lanes]
    double *usual;            // [steps][states]: a moving average of the squared errors
    double *angles;
} Unroll;

Unroll unroll_create(const Task *task, const Network *network, const Scaling *scaling,
                     const float *examples, size_t steps, size_t lanes, Arena *arena);

// Lane i starts from the example `starts[i]`, which has `reach[starts[i]]` steps after it. Fills in
// the errors, and each batch's weight: 1 where a lane is still going, and otherwise 0.
void unroll_forward(Unroll *unroll, const float *parameters, const size_t *starts, size_t count,
                    const uint8_t *reach);

// After unroll_forward: one Adam step on the mean over steps, states and lanes of
// ln(1 + error^2 / usual), and on the first step's likelihood for the variance alone.
void unroll_train(Unroll *unroll, const Adam *adam, size_t count);

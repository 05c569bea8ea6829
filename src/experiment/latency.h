// How long a controller takes to act on this machine, beside the time that it has.
#pragma once

#include "experiment/result.h"

// Start from {0}, and free the buffer.
typedef struct {
    Buffer seconds; // doubles
    double total;
    size_t unplanned; // decisions that the deadline left no time for
} Latency;

// prudent_controller_act, timed.
prudent_decision latency_act(Latency *latency, prudent_controller *controller, const double *state,
                             double *action);

// Adds "latency.*" for the decisions so far, of which there must be some.
prudent_status latency_report(Latency *latency, const Task *task, prudent_result *result,
                              prudent_error *error);

// The same for a task with no plant: it times a clone on logged states.
prudent_status latency_replay(const prudent_controller *controller, const prudent_options *options,
                              prudent_result *result, prudent_error *error);

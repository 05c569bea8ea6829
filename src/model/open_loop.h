// Runs a model along logged actions, from logged states, with no correction on the way.
#pragma once

#include "model/model.h"

// The most windows at once.
enum { WINDOWS = 32 };

typedef struct {
    const Task *task;
    const Model *model;
    const Transitions *data;
    size_t steps;
    double nudges[MAX_ACTIONS]; // added to the logged actions

    // Results, each [steps][states][WINDOWS]; `errors` has that for each member.
    double *errors, *mean_error;
    double *variance; // between the members, plus the noise that they have predicted so far

    double *state, *action, *change, *noise_sd;
    void *scratch;
} OpenLoop;

OpenLoop open_loop_create(const Task *task, const Model *model, const Transitions *data,
                          size_t steps, Arena *arena);

// Window i starts at row `starts[i]` and has `lengths[i]` steps, at least one. Results past a
// window's end mean nothing.
void open_loop_run(OpenLoop *loop, const size_t *starts, const size_t *lengths, size_t count);

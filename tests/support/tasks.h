// Small tasks and controllers for tests.
#pragma once

#include "support/check.h"
#include "task/task.h"

#define OVERRIDES(...) ((const char *const[]){__VA_ARGS__, NULL})

// A damped trolley that should park at `target`, with data and training cut to the minimum.
extern const char TROLLEY[];

Task read_task(const char *yaml, const char *const *overrides);
prudent_status try_task(const char *yaml, const char *const *overrides);

// Runs a task on one thread, and returns a clone of its controller.
prudent_controller *make_controller(const char *yaml, const char *const *overrides);

// TROLLEY's controller, which is fitted only once, loaded with these overrides.
prudent_controller *load_trolley(const char *const *overrides);

// One step of TROLLEY's plant, written out.
void trolley_step(double *state, double force);

// A path in a folder that is removed when the test program ends. The next call overwrites it.
const char *scratch_path(const char *name);
const char *write_scratch(const char *name, const char *text);

// Overrides that make TROLLEY's controller a policy, with a short search. So few transitions do not
// cover the targets, so the guard is off.
#define SMALL_POLICY                                                                               \
    "data.collect=60", "model={kind: gp}",                                                         \
        "controller={kind: policy, horizon: 25, basis: 8, starts: 2, rounds: 2, epochs: 40}",      \
        "controller.guard=false"

// The same policy, over TROLLEY's ensemble.
#define PARTICLE_POLICY "controller={kind: policy, horizon: 25, basis: 8, rounds: 2, epochs: 40}"

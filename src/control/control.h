// What every kind of controller provides. The checks on states and actions that all kinds share
// are in controller.c.
#pragma once

#include "control/deadline.h"
#include "data/observer.h"
#include "model/coverage/coverage.h"
#include "model/model.h"

#include <stdatomic.h>

// Everything that was learnt. Once built it never changes, and clones of a controller share it.
typedef struct {
    Task task;
    Arrays arrays;
    Model model;
    Coverage coverage;
    Arena arena;
    atomic_size_t owners;
} Fitted;

// The bounds that a controller keeps an action within. The guard narrows them to the data. A policy
// without it still holds an action that the data never moved, since the model is blind to it.
static inline void fitted_action_range(const Fitted *fitted, size_t action, double *min,
                                       double *max) {
    const Task *task = &fitted->task;
    bool unknown = task->controller.kind == CONTROLLER_POLICY && !task->learn.episodes &&
                   fitted->coverage.axes[task->state.count + action].span == 0;
    *min = task->action.items[action].min;
    *max = task->action.items[action].max;
    if (task_is_guarded(task) || unknown)
        coverage_narrow(&fitted->coverage, action, min, max);
}

typedef struct {
    const Transitions *data;
    const Arrays *previous; // an earlier controller's arrays to start from, or NULL
    const prudent_options *options;
    bool provisional;             // it only has to gather more data
    size_t *gradient_evaluations; // added to
} BuildInput;

// What an action is chosen from.
typedef struct {
    const double *state; // when the action will take effect; the history follows
    const double *parameters;
    const Observer *observer; // what has been measured and sent
    Deadline *deadline;       // or NULL
} Situation;

typedef struct {
    // Refuses settings that do not go together, before any long work.
    prudent_status (*check)(const Task *task, prudent_error *error);

    // Adds arrays named "controller/...", and may resolve the task's `auto` settings.
    prudent_status (*build)(const BuildInput *input, Fitted *fitted, prudent_error *error);

    // Checks those arrays, and allocates all that acting will need.
    prudent_status (*create)(const Fitted *fitted, int threads, Arena *arena, void **self,
                             prudent_error *error);

    // Forgets everything about earlier decisions.
    void (*reset)(void *self, uint64_t seed);

    // Chooses an action. Leaving it NaN asks for the fallback.
    prudent_decision (*act)(void *self, const Situation *situation, double *action);

    // Hears of a decision for which it was not asked. NULL for a kind that remembers nothing.
    void (*skip)(void *self);

    // The plan behind the last action. NULL for a kind that makes none.
    prudent_plan (*plan)(void *self);

    // Whether what was built holds for this value of a parameter. NULL for a kind that reads the
    // parameters as it acts.
    bool (*suits)(const Fitted *fitted, size_t parameter, double value);
} ControlMethods;

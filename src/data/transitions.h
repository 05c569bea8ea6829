// What a model learns from: one row for each decision.
#pragma once

#include "core/arrays.h"
#include "task/task.h"

#include <math.h>

// A row is the state, the action and the next state, in the slots that formulas use. An angle in
// the next state continues from the one before it, without a jump of 2 pi. In a model's view of the
// data (see observer.h), the history follows the action.
typedef struct {
    size_t states, actions, history, count;
    Buffer rows;    // double [count][2 * states + actions + history]
    Buffer follows; // bool [count]: the row starts where the one before it ended
    Buffer signals; // Signals, for the rows up to the last that has any
} Transitions;

// What a log or an environment said of a step. Each is NaN if it did not say.
typedef struct {
    double reward, cost, terminated;
} Signals;

#define NO_SIGNALS ((Signals){NAN, NAN, NAN})

static inline Transitions transitions_for(const Task *task) {
    return (Transitions){.states = task->state.count, .actions = task->action.count};
}

static inline size_t transition_width(const Transitions *data) {
    return 2 * data->states + data->actions + data->history;
}

static inline const double *transition_state(const Transitions *data, size_t row) {
    return (const double *)data->rows.data + row * transition_width(data);
}

static inline const double *transition_action(const Transitions *data, size_t row) {
    return transition_state(data, row) + data->states;
}

static inline const double *transition_next(const Transitions *data, size_t row) {
    return transition_action(data, row) + data->actions + data->history;
}

static inline bool transition_follows(const Transitions *data, size_t row) {
    return data->follows.data[row];
}

static inline Signals transition_signals(const Transitions *data, size_t row) {
    return row < data->signals.size / sizeof(Signals) ? ((const Signals *)data->signals.data)[row]
                                                      : NO_SIGNALS;
}

prudent_status transitions_add(Transitions *data, const double *row, bool follows,
                               prudent_error *error);

// Adds a row from its parts. Angles in `next` may be wrapped.
prudent_status transitions_add_step(Transitions *data, const Task *task, const double *state,
                                    const double *action, const double *next, bool follows,
                                    prudent_error *error);

// Sets the signals of the last row.
prudent_status transitions_signal(Transitions *data, Signals signals, prudent_error *error);

// For a step after the last row that gives no whole transition. If it terminated, the last row
// stands for both.
prudent_status transitions_end_early(Transitions *data, Signals last, prudent_error *error);

// Adds a row of `from`, with its signals.
prudent_status transitions_copy_row(Transitions *data, const Transitions *from, size_t row,
                                    bool follows, prudent_error *error);
void transitions_free(Transitions *data);

// Rows that are kept out of training. Neighbours in time are nearly copies of each other, so these
// are whole stretches, spread evenly over the data. `phase`, from 0 to 1, slides them along.
typedef struct {
    double share, phase;
} Holdout;

// Each member of an ensemble holds out a fold of its own, so that all of the data is used and much
// of it is also checked on.
static inline size_t task_folds(const Task *task) {
    return task->model.kind == MODEL_ENSEMBLE ? task->model.ensemble.members : 1;
}

static inline Holdout task_holdout(const Task *task, size_t fold) {
    size_t folds = task_folds(task);
    return (Holdout){task->model.kind == MODEL_ENSEMBLE ? task->model.ensemble.holdout : 0.1,
                     folds > 1 ? (double)fold / (double)(folds - 1) : 0.5};
}

bool transition_held_out(const Transitions *data, size_t row, Holdout holdout);

// Lists the held-out rows, or an even sample of at most `most` of them. Returns how many.
size_t transitions_held_out(const Transitions *data, Holdout holdout, size_t most, size_t *rows);

// How many steps, up to `most`, follow one another from `row`; if `within` is not NULL, all held
// out.
size_t transitions_reach(const Transitions *data, size_t row, const Holdout *within, size_t most);

// Stores the rows as "data/...": all of them, or of more than `most`, stretches spread evenly.
prudent_status transitions_store(const Transitions *data, size_t most, Arrays *arrays,
                                 prudent_error *error);

// Adds the rows that were stored.
prudent_status transitions_restore(Transitions *data, const Arrays *arrays, prudent_error *error);

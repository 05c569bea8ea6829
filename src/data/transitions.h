// What a model learns from: one row for each decision.
#pragma once

#include "core/arrays.h"
#include "task/task.h"

// A row is the state, the action and the next state, in the slots that formulas use. An angle in
// the next state continues from the one before it, without a jump of 2 pi.
typedef struct {
    size_t states, actions, count;
    Buffer rows;    // double [count][2 * states + actions]
    Buffer follows; // bool [count]: the row starts where the one before it ended
} Transitions;

static inline Transitions transitions_for(const Task *task) {
    return (Transitions){.states = task->state.count, .actions = task->action.count};
}

static inline size_t transition_width(const Transitions *data) {
    return 2 * data->states + data->actions;
}

static inline const double *transition_state(const Transitions *data, size_t row) {
    return (const double *)data->rows.data + row * transition_width(data);
}

static inline const double *transition_action(const Transitions *data, size_t row) {
    return transition_state(data, row) + data->states;
}

static inline const double *transition_next(const Transitions *data, size_t row) {
    return transition_action(data, row) + data->actions;
}

static inline bool transition_follows(const Transitions *data, size_t row) {
    return data->follows.data[row];
}

prudent_status transitions_add(Transitions *data, const double *row, bool follows,
                               prudent_error *error);

// Adds a row from its parts. Angles in `next` may be wrapped.
prudent_status transitions_add_step(Transitions *data, const Task *task, const double *state,
                                    const double *action, const double *next, bool follows,
                                    prudent_error *error);
void transitions_free(Transitions *data);

// Whether a row is kept out of training. Neighbours in time are nearly copies of each other, so
// whole stretches are held out, spread evenly over the data.
bool transition_held_out(const Transitions *data, size_t row, double share);

// Lists the held-out rows, or an even sample of at most `most` of them. Returns how many.
size_t transitions_held_out(const Transitions *data, double share, size_t most, size_t *rows);

// Stores the rows as "data/...": all of them, or of very many, stretches spread evenly.
prudent_status transitions_store(const Transitions *data, Arrays *arrays, prudent_error *error);

// Adds the rows that were stored.
prudent_status transitions_restore(Transitions *data, const Arrays *arrays, prudent_error *error);

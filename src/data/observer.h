// What a model is told beyond what was just measured: derived states, and the recent past. The
// same code serves logs and the running controller, so the two cannot disagree.
#pragma once

#include "data/delay_line.h"
#include "data/transitions.h"

// A history is `data.history` blocks, newest first. Each is the actions in effect during a past
// decision, and then the changes that it brought in the states listed under `state`.
static inline size_t history_block(const Task *task) {
    return task->action.count + task->measured.count;
}

static inline size_t history_size(const Task *task) {
    return task->data.history * history_block(task);
}

// Moves rows of `count` particles one decision on. `rows` holds the actions and then the history.
void history_advance(const Task *task, const double *change, size_t stride, size_t count,
                     double *rows);

// Fills in the derived states. Rates are taken from `before`, `seconds` ago, or are 0 without it.
void derive_states(const Task *task, const double *before, double seconds, double *scratch,
                   double *state);

typedef struct {
    const Task *task;
    double *state; // all of the states, and then the history
    double *before, *scratch;
    DelayLine line;
    bool started;
    size_t elapsed; // decisions since the last good state
} Observer;

Observer observer_create(const Task *task, Arena *arena);

// Forgets the past, which then counts as a rest under `action`.
void observer_reset(Observer *observer, const double *action);

// Takes the observed states. False, with the past left as it was, if any state is not finite.
bool observer_see(Observer *observer, const double *observed);

// Takes the action that was sent, which under a delay is not yet the one in effect.
void observer_acted(Observer *observer, const double *action);

// The transitions as a model sees them: with derived states, history and the actions in effect,
// without those too near the start of a stretch to have them, and with inputs that do not change
// within a step. If the task asks for none of this, `*view` is `data` itself; otherwise it is
// `storage`.
prudent_status transitions_view(const Task *task, const Transitions *data, Transitions *storage,
                                const Transitions **view, prudent_error *error);

// Actions on their way to the plant. One that is sent now takes effect `whole + share` decisions
// later, and lasts for one.
#pragma once

#include "task/task.h"

typedef struct {
    size_t actions, whole;
    double share;
    double *sent; // [whole + 2][actions], newest first
} DelayLine;

// For the task's `delay`.
DelayLine delay_line_create(const Task *task, Arena *arena);

// Fails if the task has a delay of more than MAX_DELAY decisions.
prudent_status delay_line_check(const Task *task, prudent_error *error);

// How many of the actions that were sent have still to run their course after a decision.
static inline size_t delay_line_pending(const DelayLine *line) {
    return line->whole + (line->share > 0);
}

// Makes it as if `action` had always been sent.
void delay_line_fill(const DelayLine *line, const double *action);

void delay_line_send(const DelayLine *line, const double *action);

// The mean action in effect during one of `parts` equal parts of a decision. That is the decision
// in which the newest action was sent, or one up to `whole` `later`.
void delay_line_effect(const DelayLine *line, size_t later, size_t part, size_t parts,
                       double *effect);

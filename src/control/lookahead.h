// Under a delay, an action is chosen for the state in which it will take effect. The model gives
// that from the actions that are still on their way.
#pragma once

#include "data/observer.h"
#include "model/model.h"

typedef struct {
    Forecaster *forecaster; // NULL if there is no delay
    double *state;          // the states, and then the history
    double *rows, *change;  // an action and the history; what they bring
} Lookahead;

Lookahead lookahead_create(const Model *model, const Observer *observer, Arena *arena);

// The states and history at the time when the next action takes effect.
const double *lookahead_state(const Lookahead *lookahead, const Observer *observer);

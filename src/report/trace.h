// The first decisions on a plant, kept to be drawn.
#pragma once

#include "data/transitions.h"
#include "plant/plant.h"

typedef struct {
    size_t episode;
    bool in_hazard;
} Mark;

// Start from {0}.
typedef struct {
    Transitions steps; // with the true states
    Buffer marks;      // Mark [steps.count]
} Trace;

// Adds the plant's last decision, unless the trace is full.
prudent_status trace_add(Trace *trace, const Plant *plant, size_t episode, prudent_error *error);
void trace_free(Trace *trace);

static inline Mark trace_mark(const Trace *trace, size_t row) {
    return ((const Mark *)trace->marks.data)[row];
}

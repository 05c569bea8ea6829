// Fits a search into a deadline, from how long its parts have taken so far.
#pragma once

#include "control/deadline.h"

#include <stddef.h>

// Seconds for each block of plans; 0 until they have been measured.
typedef struct {
    double rolling, ranking;
} Pace;

typedef struct {
    size_t blocks, iterations;
} SearchSize;

// The largest search within `most` that should end in time, and never less than one block. It also
// sets when rollouts stop if it does not. `spare_blocks` are rolled out after the last iteration.
SearchSize pace_size(const Pace *pace, SearchSize most, size_t spare_blocks, Deadline *deadline);

// Takes in the seconds that the two parts of an iteration took.
void pace_measure(Pace *pace, size_t blocks, double rolling, double ranking);

// Takes in a decision in which not one block was done.
void pace_miss(Pace *pace, const Deadline *deadline);

// Whether a copy is clearly worse, or less safe, than the controller that it was made from.
#pragma once

#include "export/episodes.h"

// The same episodes under each Driver. Holding still and acting at random show how much is at
// stake.
typedef struct {
    const Task *task;
    size_t episodes;
    Tally *tallies[DRIVER_RANDOM + 1];
} Comparison;

Comparison comparison_allocate(const Task *task, size_t episodes, Arena *arena);

// The means over one driver's episodes.
Tally comparison_mean(const Comparison *comparison, Driver driver);

// The mean of the copy's return less the original's, with decisions lost to `terminate` charged
// for as a planner would.
double comparison_gain(const Comparison *comparison);

// How much worse the copy did than the original in one pair of episodes. Neither part is below 0,
// and return that the original won by being less safe does not count.
typedef struct {
    double earned;
    double unsafe; // decisions in hazards with budgets and, under the guard, outside the data
} Regret;

Regret regret_between(const Task *task, const Tally *copy, const Tally *original);

// Whether the copy seems to lose too much, but not clearly.
bool comparison_in_doubt(const Comparison *comparison);

// Fails, with the figures of both, if the copy should not be used.
prudent_status comparison_judge(const Comparison *comparison, prudent_error *error);

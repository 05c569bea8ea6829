// Learns what a task gives no formula for: the reward, the end of an episode, and a hazard where
// the data has a cost.
#pragma once

#include "model/coverage/coverage.h"
#include "model/model.h"

// Marks in the task what it learns, and writes arrays named "learnt/...". A hazard that it adds
// lives in the arena.
prudent_status signals_fit(const FitInput *input, Arena *arena, Arrays *arrays,
                           prudent_error *error);

// Gives a formula to everything in the task that is learnt, and to each condition's callback.
prudent_status signals_open(Task *task, const Arrays *arrays, const Coverage *coverage,
                            Arena *arena, prudent_error *error);

// How well each was learnt, or NaN if it was not: the reward's held-out RMSE, and the share of
// logged costs and of terminations that are missed.
Signals signals_misses(const Arrays *arrays);

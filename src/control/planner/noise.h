// Draws plans about a mean.
#pragma once

#include "control/planner/feedback.h"
#include "control/planner/rollout.h"

// Each plan of the population has a way of its own to stray from the mean.
typedef struct {
    double amplitude, memory;     // the noise's size, and its correlation from step to step
    double late_start, early_end; // steps, for when only one end of the plan changes
} Habit;

typedef struct {
    const Rollouts *rollouts;
    bool white; // truncated white noise of one size, as in PETS

    Habit *habits;
    float *draws; // for each worker
} Noise;

// This also gives each plan its level of the `gains`.
Noise noise_allocate(const Rollouts *rollouts, const double *gains, int threads, Arena *arena);

// Fills one block of the rollouts' plans. `mean` and `sd` are [horizon][actions], and `last` marks
// the last iteration of several.
void noise_draw(const Noise *noise, const double *mean, const double *sd, bool last, size_t block,
                int worker);

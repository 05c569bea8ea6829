// The distribution that plans are drawn from, and how each kind of search improves it.
#pragma once

#include "control/planner/noise.h"
#include "control/planner/ranking.h"

// A plan is `length` = horizon * actions numbers. Its path follows them, up to `size` in all.
typedef struct {
    const PlannerSettings *settings;
    Rollouts *rollouts;
    size_t length, size;
    size_t population, iterations; // the settings', unless a deadline has cut them
    size_t updates;                // in this decision
    double *mean, *sd;
    double *last_centre; // what the last iteration drew about
    double *kept;        // [most_kept][size]: the best plans so far, best first, to be tried again
    size_t kept_count, most_kept;
    double *weights;
    Noise noise;
} Sampler;

Sampler sampler_allocate(Rollouts *rollouts, const double *gains, int threads, Arena *arena);

// Forgets the warm start.
void sampler_reset(Sampler *sampler);

// Widens the distribution again for a new decision, from a state and its history.
void sampler_begin(Sampler *sampler, const double *state);

// Tells the rollouts what to steer toward in the next iteration.
void sampler_aim(const Sampler *sampler);

// Fills one block of the rollouts' plans.
void sampler_draw(const Sampler *sampler, size_t block, int worker);

// Moves the distribution toward the best plans. At least one must be usable.
void sampler_update(Sampler *sampler, const Ranking *ranking);

// Drops the step that has been taken, for a warm start.
void sampler_shift(Sampler *sampler);

// Rolls plans out through the model, and measures each. The plans are split into blocks; a worker
// takes one block's particles through the whole horizon, with the plans in the vector lanes.
#pragma once

#include "control/planner/risk.h"
#include "control/planner/spread.h"

enum { WIDEST_BLOCK = 2 * LANES };

typedef struct {
    const Task *task;
    const Model *model;
    void (*predict)(const Model *model, size_t member, const Prediction *rows, void *scratch);
    const Coverage *coverage;
    size_t horizon, particles;
    size_t width, blocks, stride; // plans in a block; blocks; plans with padding
    SpreadRule spread;
    bool sample_noise, guard;
    bool measures_pull;
    double low[MAX_ACTIONS], high[MAX_ACTIONS]; // the bounds that plans keep
    Limits limits;
    struct RolloutWork *workers;

    // Set by the caller. Unless said otherwise, arrays are rows of `stride` plans.
    double *starts;            // [states + history]
    double *plans;             // [horizon][actions], and then `paths`
    const double *parameters;  // one for each of the task's
    double *normaliser;        // [horizon][states] numbers: the usual variance
    bool *steered;             // for each state, whether the guard should steer it
    uint64_t key;              // for the particles' draws
    const double *last_action; // plans keep `max_rate` from this on; NULL for no limit
    Deadline *deadline;        // a block that it cuts short has no results; may be NULL

    // If there is a reference, each plan's actions are changed as it goes, by its gains times how
    // far its path is from that. Paths are the mean state and the history before each step.
    const double *reference; // [horizon][states + history] numbers, or NULL
    double *gains;           // [actions][states + history]
    double *steering;        // 1 for a plan whose gains apply, and otherwise 0
    double *paths;           // [horizon][states + history]

    // Results.
    double *returns, *lost; // [particles]: the sum of rewards, and the decisions after termination
    double *lowest_reward, *highest_reward; // these count 0 too, and the second no step that ends
    double *omega;  // the mean of variance / normaliser over steps and states
    double *excess; // the mean distance outside the data, in ranges
    double *pull;   // the mean squared distance from the data's centre, in SDs
    double *violation;
    bool *broken;
    double *trail;     // see ending.h; NULL unless the task has both the guard and `terminate`
    double *variances; // [horizon][states]; only if not NULL
    double *path;      // [horizon][states] numbers: the first plan's mean state; only if not NULL
} Rollouts;

// Resolves the task's settings for `plans` plans, and allocates everything but the last two
// results.
prudent_status rollouts_create(const Fitted *fitted, size_t plans, int threads, Arena *arena,
                               Rollouts *rollouts, prudent_error *error);

// Rolls out one block. It is a WorkItem, whose context is the Rollouts.
void rollouts_run(void *context, size_t index, int worker);

// Online learning's progress, kept in the task's checkpoint file after each episode. Once it has a
// model, that file is also a controller with all of the data so far.
#pragma once

#include "experiment/result.h"

// All that the next episode depends on, but for the data and the last controller.
typedef struct {
    uint64_t key;
    size_t episode, episodes; // under a controller
    size_t plant_steps, filtered;
    FitTimes times;
    double hazards[MAX_HAZARDS], *returns; // totals, and one for each of `learn.episodes`
} Progress;

typedef struct {
    uint64_t fingerprint; // of the run that it belongs to
    Arrays arrays;        // that were read
    bool found;
} Checkpoint;

// If the file is there, it restores the data, the progress, `dt` and the summary's "data". Free the
// checkpoint's arrays whatever the result.
prudent_status checkpoint_open(Task *task, const prudent_controller *previous,
                               Checkpoint *checkpoint, Transitions *data, Progress *progress,
                               prudent_result *result, prudent_error *error);

// `last` is the controller that ran the last episode, or NULL. With no file named, it does nothing.
prudent_status checkpoint_save(const Task *task, const Checkpoint *checkpoint, const Fitted *last,
                               const Transitions *data, const Progress *progress,
                               prudent_result *result, prudent_error *error);

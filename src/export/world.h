// A plant for a controller and its copy to act on: the task's formulas, or the fitted model.
#pragma once

#include "control/controller.h"
#include "plant/plant.h"

// It points into itself, so it must stay where it was opened.
typedef struct {
    const Fitted *fitted;
    Task task; // the plant's
    Plant plant;
    Matrix logged;

    // What makes the model a plant.
    Observer observer;
    Forecaster *forecaster;
    Random noise;
    double *rows, *change, *variance;
} World;

// A callback may be a real rig, so only formulas count.
static inline bool world_has_plant(const Task *task) {
    return task->plant.next.count || task->plant.rate.count;
}

prudent_status world_open(const Fitted *fitted, bool on_plant, Arena *arena, World *world,
                          prudent_error *error);

// Begins an episode of so many decisions, with the rig at rest under `action`. It starts as the
// task says or, `from_data` or where the task is silent, in a logged state.
prudent_status world_start(World *world, Random *random, bool from_data, size_t decisions,
                           const double *action, prudent_error *error);

// Whether a state is more than the data's whole range beyond it.
bool world_is_lost(const World *world);

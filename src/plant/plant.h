// A task's simulator, stepped one decision at a time.
#pragma once

#include "core/random.h"
#include "data/delay_line.h"
#include "data/transitions.h"

typedef struct {
    const Task *task;
    double *parameters; // its own copy, in the slots that formulas use
    size_t steps;       // plant steps so far in this episode

    // The last decision. `state` and `action` are what it began with.
    double *state, *action, *next;
    double reward;
    bool *inside;    // for each hazard, whether any of its plant steps ended there
    bool terminated; // as against running out of steps
    bool truncated;  // an environment ended the episode for its own reasons, such as time
    Signals signals; // what an environment said of it
    bool whole;      // false if the episode ended part of the way through it

    // The state and the next one as the sensors gave them.
    double *seen, *seen_next, *sensor_sd;
    Random sensors;

    DelayLine line;
    double *working; // the slots of the plant's own formulas
    const double **decision_inputs, **working_inputs;
    double *formula_scratch, *integrate_scratch;
} Plant;

// Fails if the task has no plant.
prudent_status plant_require(const Task *task, prudent_error *error);

// `dt` must have been resolved.
prudent_status plant_open(const Task *task, Arena *arena, Plant *plant, prudent_error *error);

// Makes `dt` definite for a task whose plant is the only source of data.
prudent_status plant_resolve_dt(Task *task, prudent_error *error);

// Begins an episode in `next`. A state with no `start` takes its value from `otherwise`, or is 0
// if that is NULL. An environment chooses its own start.
prudent_status plant_start(Plant *plant, Random *random, const double *otherwise,
                           prudent_error *error);

// Makes the episodes that follow differ from the task's plant, as `evaluate.perturb` asks. Each
// call draws the parameters anew.
void plant_perturb(Plant *plant, Random *random);

// Holds an action for one decision, starting from `next`.
prudent_status plant_decide(Plant *plant, const double *action, prudent_error *error);

// One of the task's formulas, on the last decision.
double plant_evaluate(const Plant *plant, const Expression *expression);

// Sets `reward` for the last decision.
void plant_reward(Plant *plant);

static inline bool plant_ended(const Plant *plant) {
    return plant->terminated || plant->truncated || plant->steps >= plant->task->plant.steps;
}

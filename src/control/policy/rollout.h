// A law's cost and risks along the trajectory that moment matching predicts through a GP.
#pragma once

#include "control/policy/objective.h"
#include "control/policy/terms/term.h"

// The law reads the features. The model reads those and the actions, and gives the change of state.
typedef struct {
    size_t states, actions, basis, horizon;
    const bool *is_angle;
    const size_t *features;   // indices into the states followed by each angle's sine and cosine
    const double *low, *high; // of the actions
    const Expansion *model;
    const double *noise_variance; // added to each state at each step, or NULL

    // The start is a mixture of these, in equal shares. Each is followed on its own.
    size_t start_count;
    const Gaussian *starts;

    size_t risks;
    Term *const *terms; // the cost, then each risk
    Term *ending;       // the chance that a step ends the episode, or NULL
    double ended_cost;  // of each step after that
    Term *guard;        // added to the cost, or NULL
    size_t tail;        // steps after the horizon, for the guard
} RolloutProblem;

// NULL if the arena fails. What the problem points to must outlive the rollout.
Objective *rollout_create(Arena *arena, const RolloutProblem *problem);

// The last prediction's state after `step` steps from one of the starts.
Gaussian rollout_state(const Objective *rollout, size_t start, size_t step);

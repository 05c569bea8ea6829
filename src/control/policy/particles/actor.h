// A law applied to many particles at once, and the derivatives of that. Matrices have a column for
// each particle.
#pragma once

#include "control/policy/law.h"

// It owns scratch memory, so each thread needs its own.
typedef struct {
    const Law *law;
    const bool *is_angle;
    const double *low, *high; // of the actions
    Matrix features, by_features;
    Matrix sines, cosines;  // of each action before it is squashed
    Matrix heights;         // [actions * basis]
    Matrix points, centres; // each with one more row than the features
    Matrix point_sums, centre_sums;
} Actor;

Actor actor_create(Arena *arena, const Law *law, const bool *is_angle, const double *low,
                   const double *high, size_t particles);

void actor_act(const Actor *actor, Matrix states, Matrix actions);

// Given a loss's derivatives by the actions, which it spoils, adds those by the states and the law.
void actor_pull_back(const Actor *actor, Matrix states, Matrix by_actions, Matrix by_states,
                     const Law *gradient);

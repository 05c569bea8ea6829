// What the training data can show about each action, and what the model has made of it.
#pragma once

#include "model/scores.h"

typedef struct {
    bool moved;
    double freedom;    // the share of its SD that the states and the other actions do not explain
    double evidence;   // its effect, in standard errors of a fit to that free part
    bool contradicted; // a fit over whole windows finds that it works the other way
    double *effects;   // on each state, of one unit more for all of the steps
} ActionFindings;

prudent_status actions_examine(const Task *task, const Model *model, const Arrays *arrays,
                               const Transitions *data, size_t steps, const Scores *held_out,
                               Arena *arena, ActionFindings *findings, prudent_error *error);

// Whether actions go on working after the past that the model sees.
#pragma once

#include "data/transitions.h"

typedef struct {
    double late_share; // of their effect
    size_t history;    // that would see most of it
} Delay;

prudent_status delay_examine(const Task *task, const Arrays *arrays, const Transitions *data,
                             Arena *arena, Delay *delay, prudent_error *error);

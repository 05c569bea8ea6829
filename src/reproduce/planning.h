// Webster and Flach, "Risk Sensitive Model-Based Reinforcement Learning using Uncertainty Guided
// Planning".
#pragma once

#include "reproduce/reproduce.h"

// The two ways to read the penalty, and the settings that each means.
typedef struct {
    const char *name, *uncertainty, *normaliser;
} Reading;

enum { AS_PRINTED, FOOTNOTE, READING_COUNT };

extern const Reading READINGS[READING_COUNT];

// The cart-pole's data ends at this angle.
#define DIVIDE (-6 * M_PI / 180)

// Figures 1 and 2, from the models of the sweep's first point.
prudent_status planning_draw_map(Reproduction *self);
prudent_status planning_draw_iterations(Reproduction *self);

// A model fitted on its own, for tests.
#pragma once

#include "model/model.h"

// Start from {.task = ...}.
typedef struct {
    Task task;
    Arrays arrays;
    Arena arena;
    Model model;
} Fit;

// Fits and opens the model, and frees the data. `previous` may be NULL.
prudent_status fit_model(Fit *fit, Transitions *data, const Fit *previous, int threads);
void fit_release(Fit *fit);

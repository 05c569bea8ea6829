// A GP for each state's change, over the features and the actions.
#pragma once

#include "model/gp/expansion.h"
#include "model/model.h"

// In the task's own units. It is what Model.self points to.
typedef struct {
    Expansion posterior;
    double *noise_variance; // [states]
    const bool *is_angle;
} Gp;

prudent_status gp_fit(const FitInput *input, Arrays *arrays, prudent_error *error);

void gp_write(const Gp *gp, Arrays *arrays);
prudent_status gp_read(const Task *task, const Arrays *arrays, Arena *arena, Gp *gp,
                       prudent_error *error);

extern const ModelMethods gp_methods;

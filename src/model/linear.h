// The change of state as a linear function of the scaled features: the baseline that a model should
// beat, and where the ensemble starts from.
#pragma once

#include "model/model.h"
#include "model/scaling.h"

// Fits `weights`, [features + 1][states] with the constant last, to the listed rows of the data or
// an even sample of them. NULL lists all rows. The changes are in the user's units. A `careful` fit
// has a ridge penalty, and gives little weight to outliers.
prudent_status linear_fit(const Scaling *scaling, const Transitions *data, const size_t *rows,
                          size_t count, bool careful, Matrix weights, prudent_error *error);

// Between plain least squares on all of the data and the array "model/least_squares".
prudent_status least_squares_fit(const Task *task, const Transitions *data, Arrays *arrays,
                                 prudent_error *error);
prudent_status least_squares_open(const Task *task, const Arrays *arrays, Arena *arena,
                                  Model *model, prudent_error *error);

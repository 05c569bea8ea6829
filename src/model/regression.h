// Linear least squares.
#pragma once

#include "kernels/matrix.h"

// Each row of `rows` is its inputs, a 1, and then its outputs; `weights` is [inputs + 1][outputs].
// With `shrink`, each output gets the ridge penalty that best predicts stretches that were left
// out. `unexplained`, unless NULL, takes each output's mean squared error on those stretches.
prudent_status regression_fit(Matrix rows, bool shrink, Matrix weights, double *unexplained,
                              prudent_error *error);

// Refits `weights` with shrinking, and with little heed to rows that they miss by far. A shove that
// a log does not record is such a row, and under feedback it would drag the actions' weights with
// it.
prudent_status regression_resist_outliers(Matrix rows, Matrix weights, double *unexplained,
                                          prudent_error *error);

// Chooses a few points that stand for many.
#pragma once

#include "kernels/matrix.h"

// Copies into `to` the columns of `from` at these indices, or with none, evenly spaced ones.
void take_columns(Matrix to, Matrix from, const size_t *indices);

// Chooses up to `*count` different columns of `points`. Each in turn is the one that those before
// it explain least, summed over unit kernels with these rows of precisions. It stops early, and
// lowers the count, once the variance that is left at every point is below `enough`.
prudent_status select_points(Matrix points, Matrix precision, double enough, size_t *count,
                             size_t *chosen, prudent_error *error);

// Chooses a few points that stand for many.
#pragma once

#include "kernels/matrix.h"

// Copies into `to` the columns of `from` at these indices, or with none, evenly spaced ones.
void take_columns(Matrix to, Matrix from, const size_t *indices);

// Chooses `count` different columns of `points`. Each in turn is the one that those before it
// explain least, summed over kernels with these rows of precisions.
prudent_status select_points(Matrix points, Matrix precision, size_t count, size_t *chosen,
                             prudent_error *error);

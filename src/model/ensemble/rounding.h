// An ensemble's wide layers in 16 bits, and how much that changes its predictions.
#pragma once

#include "model/ensemble/member.h"

// Independent errors add in squares, so this share widens the model's own by half a percent.
#define HARMLESS_ROUNDING 0.1

// Rounds one layer into `weights`, which has the indices of the parameters, and `steps`.
void rounding_fill(const Layer *layer, const float *parameters, int16_t *weights, float *steps);

// [members][depth], in which a layer too narrow to gain has no weights. NULL if all are so, or if
// the arena fails.
const Rounded *rounding_create(const Network *network, size_t members, const float *parameters,
                               Arena *arena);

// Stores "model/rounding": over logged rows, the RMS change that rounding makes to a prediction, as
// a share of the held-out error or of the members' spread, whichever is less, in the worst state.
prudent_status rounding_judge(const Training *training, const float *parameters, Arena *arena,
                              Arrays *arrays, prudent_error *error);

// Whether that share is stored, and harmless.
bool rounding_is_harmless(const Arrays *arrays);

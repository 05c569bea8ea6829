// Reverse-mode derivatives of a formula over a sample of points.
//
// A comparison has no slope, so here each is softened, by an amount that follows the spread of
// its two sides over the sample, and `and`, `or`, `not`, `where` and `sign` blend to match. The
// sample is drawn in by as much as the softening spreads it, which leaves the mean of a linear
// comparison over a Gaussian sample about where it was. At a single point nothing is softened.
#pragma once

#include "formula/formula.h"
#include "kernels/matrix.h"

// A row for each node, and a column for each point.
typedef struct {
    const Formula *formula;
    Matrix values, adjoints;
    Matrix rank_weights; // two rows, which give a centre and a spread from values in order
    size_t *orders;      // [nodes][points]: for a comparison, the points by their margin
    double *scratch;
    struct CallWork *calls;
} FormulaTape;

// Makes a condition that is 1 wherever `formula` is not 0. False if the arena fails.
bool formula_truth(const Formula *formula, Arena *arena, Formula *truth);

FormulaTape formula_tape(Arena *arena, const Formula *formula, size_t points);

// Returns the formula's value at each point. The arguments are those of formula_evaluate.
const double *formula_record(const FormulaTape *tape, const double *const *inputs,
                             const double *parameters);

// Writes into `slopes[slot]`, for each input that the formula reads, the derivatives of the sum of
// the recorded values, each times its weight, or 1 if NULL. Values and slopes that are not finite
// count as flat.
void formula_backward(const FormulaTape *tape, const double *weights, double *const *slopes);

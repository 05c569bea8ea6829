// Recognises the formulas whose expectation under a Gaussian has a closed form.
#pragma once

#include "formula/formula.h"

enum { MAX_AXES = 4, MAX_CELLS = 32 };

// Bounds may be infinite.
typedef struct {
    double low[MAX_AXES], high[MAX_AXES];
} Cell;

// Boxes that do not overlap, over a few inputs. Along an axis with a period, they repeat.
typedef struct {
    size_t axes, slots[MAX_AXES];
    double periods[MAX_AXES]; // or 0
    size_t count;
    Cell cells[MAX_CELLS];
    bool outside; // the condition holds everywhere but in the cells
} Region;

// Whether a condition only compares single inputs with constants, through sums, factors, abs,
// squares, min, max, wrap, sin and cos. It is also false if the arena fails.
bool formula_region(const Formula *formula, const double *parameters, Arena *arena, Region *region);

// The inputs of a linear form: `count` slots from `first`, then the sine and the cosine of each
// of them that is an angle.
typedef struct {
    size_t first, count, angles;
    const bool *is_angle;
} LinearBasis;

// Whether the formula is a constant plus a weighted sum of the basis. If so, `form` gets the
// weights and then the constant. It is also false if the arena fails.
bool formula_linear(const Formula *formula, const double *parameters, const LinearBasis *basis,
                    Arena *arena, double *form);

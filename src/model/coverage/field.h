// A map of where data lies in one, two or three states, as a grid of signed distances.
//
// A place is outside if an empty ball of radius r covers it. Unlike a distance to the nearest
// point, this reaches right up to the data at the edge of a hole, yet ignores the gaps that
// sampling leaves. r is how far one half of the data strays from the other.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Coordinates are 0 to 1 over the data's range, and the grid reaches this much further each way.
#define FIELD_BORDER 0.25

typedef struct {
    size_t rank, axis[3]; // the states that it is over
    float *cells;         // in units of the range; above 0 within the margin of the outside
    double tolerance;     // a state is reported as outside above this
} Field;

static inline size_t field_side(size_t rank) {
    return rank == 3 ? 37 : 97;
}

static inline size_t field_size(size_t rank) {
    size_t side = field_side(rank);
    return rank == 1 ? side : rank == 2 ? side * side : side * side * side;
}

// Rows of coordinates, one for each state, in order of time.
typedef struct {
    const double *coordinates;
    size_t count;
    const bool *periodic;
    const double *margin;
} Cloud;

// How many floats of scratch memory field_build needs, beside one double for each point.
static inline size_t field_scratch(void) {
    return 2 * field_size(3);
}

// Fills in `cells` and `tolerance`. False if the data is too sparse to show a shape.
bool field_build(const Cloud *cloud, Field *field, float *scratch, double *distances);

// Adds the positive part of the field at `count` points, whose rows lie `stride` apart.
void field_add(const Field *field, const double *coordinates, size_t stride, size_t count,
               double *sums);

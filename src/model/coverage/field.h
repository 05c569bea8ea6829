// A map of where data lies in one, two or three states.
//
// A place is outside if an empty ball covers it, and that ball is too large to be chance. Unlike a
// distance to the nearest point, this reaches right up to the data at the edge of a hole, yet
// ignores the gaps that sampling leaves. What is chance follows how far one half of the data lies
// from the other half nearby, so a small hole shows where the data is dense.
#pragma once

#include "model/coverage/grid.h"

#include <stdbool.h>
#include <stdint.h>

// Coordinates are 0 to 1 over the data's range, and the grid reaches this much further each way.
#define FIELD_BORDER 0.25

static inline double field_cells_in_range(size_t rank) {
    return (double)(grid_side(rank) - 1) / (1 + 2 * FIELD_BORDER);
}

typedef struct {
    size_t rank, axis[3]; // the states that it is over
    float *cells;         // the distance, in ranges, from where plans may go; below 0 in there
    uint8_t *outside;     // whether a state here is reported as outside the data
} Field;

// Rows of coordinates, one for each state, in order of time.
typedef struct {
    const double *coordinates;
    size_t count;
    const bool *periodic;
    const double *margin;
} Cloud;

// How many grids of scratch memory field_build needs.
enum { FIELD_SCRATCH = 4 };

// Fills in `cells` and `outside`. False if the data is too sparse to show a shape.
bool field_build(const Cloud *cloud, Field *field, float *scratch);

// For these two, the rows of coordinates lie `stride` apart.
bool field_excludes(const Field *field, const double *coordinates, size_t stride);

// Adds the positive part of the field at `count` points.
void field_add(const Field *field, const double *coordinates, size_t stride, size_t count,
               double *sums);

// Operations on square grids of one, two or three dimensions. `spare` is a grid of scratch memory.
#pragma once

#include <stddef.h>

// A squared distance beyond any in a grid.
#define GRID_FAR 1e6F

static inline size_t grid_side(size_t rank) {
    return rank == 3 ? 49 : 193;
}

static inline size_t grid_size(size_t rank) {
    size_t side = grid_side(rank);
    return rank == 1 ? side : rank == 2 ? side * side : side * side * side;
}

// grid[i] = min over j of grid[j] + |i - j|^2. From 0 and GRID_FAR, this gives squared distances.
void grid_distances(size_t rank, float *grid, float *spare);

// grid[i] = min of grid[j] within `reach` cells along each axis.
void grid_minimum(size_t rank, size_t reach, float *grid, float *spare);

// grid[i] = sum over j of grid[j] fade^|i - j|, with the distance added up over the axes.
void grid_blur(size_t rank, float fade, float *grid, float *spare);

// Of the connected regions at or below 0, sets those of at least `share` of the largest to 0, and
// every other cell to GRID_FAR.
void grid_keep_large_regions(size_t rank, float share, float *grid, float *spare);

#include "model/coverage/grid.h"

#include "core/numeric.h"

#include <string.h>

// Each operation works along the first axis, whose slices are long rows. Turning the axes then
// brings the next one to the front.
static void turn(size_t rank, const float *from, float *to) {
    size_t side = grid_side(rank), rest = grid_size(rank) / side;
    for (size_t k = 0; k < rest; k++)
        for (size_t i = 0; i < side; i++)
            to[k * side + i] = from[i * rest + k];
}

// grid[i] = min over j within reach of grid[j] + steepness |i - j|^2
VECTORISED static void spread_minimum(size_t rank, size_t reach, float steepness, float *grid,
                                      float *spare) {
    size_t side = grid_side(rank), rest = grid_size(rank) / side;
    for (size_t pass = 0; pass < rank; pass++) {
        memcpy(spare, grid, grid_size(rank) * sizeof *grid);
        for (size_t i = 0; i < side; i++)
            for (size_t j = i - MIN(i, reach); j < MIN(side, i + reach + 1); j++) {
                float cost = steepness * (float)square((double)i - (double)j);
                float *restrict to = spare + i * rest;
                for (size_t k = 0; k < rest; k++)
                    to[k] = MIN(to[k], grid[j * rest + k] + cost);
            }
        turn(rank, spare, grid);
    }
}

void grid_distances(size_t rank, float *grid, float *spare) {
    spread_minimum(rank, grid_side(rank), 1, grid, spare);
}

void grid_minimum(size_t rank, size_t reach, float *grid, float *spare) {
    spread_minimum(rank, reach, 0, grid, spare);
}

void grid_blur(size_t rank, float fade, float *grid, float *spare) {
    size_t size = grid_size(rank), rest = size / grid_side(rank);
    for (size_t pass = 0; pass < rank; pass++) {
        memcpy(spare, grid, size * sizeof *grid);
        for (size_t i = rest; i < size; i++)
            spare[i] += fade * spare[i - rest];
        for (size_t i = size - rest; i-- > 0;) {
            spare[i] += fade * grid[i + rest];
            grid[i] += fade * grid[i + rest];
        }
        turn(rank, spare, grid);
    }
}

// Gives each cell the largest label among itself and the neighbours that the sweep has passed.
static bool sweep_labels(size_t rank, bool forward, float *labels) {
    size_t side = grid_side(rank), size = grid_size(rank);
    bool changed = false;
    for (size_t n = 0; n < size; n++) {
        size_t i = forward ? n : size - 1 - n;
        for (size_t step = 1; labels[i] >= 0 && step < size; step *= side) {
            size_t other = forward ? i - step : i + step;
            if (other < size && labels[other] > labels[i]) {
                labels[i] = labels[other];
                changed = true;
            }
        }
    }
    return changed;
}

void grid_keep_large_regions(size_t rank, float share, float *grid, float *spare) {
    size_t size = grid_size(rank);
    for (size_t i = 0; i < size; i++)
        grid[i] = grid[i] <= 0 ? (float)i : -1;
    for (bool changed = true; changed;) {
        changed = sweep_labels(rank, false, grid);
        changed |= sweep_labels(rank, true, grid);
    }

    float *counts = memset(spare, 0, size * sizeof *spare), largest = 0;
    for (size_t i = 0; i < size; i++)
        if (grid[i] >= 0 && ++counts[(size_t)grid[i]] > largest)
            largest++;
    for (size_t i = 0; i < size; i++)
        grid[i] = grid[i] >= 0 && counts[(size_t)grid[i]] >= share * largest ? 0 : GRID_FAR;
}

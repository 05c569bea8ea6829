#include "model/coverage/field.h"

#include "core/numeric.h"

#include <string.h>

// The halves that are compared take turns, in stretches long enough not to be each other's
// neighbours.
enum { MOST_TURNS = 10, SHORTEST_STRETCH = 50 };

// In cells. A ball is more than chance above CHANCE times the mean distance between the halves.
static const float SMALLEST_BALL = 2.5F, CHANCE = 4;

// The cell nearest a point. On a periodic axis the digits of `image` in base 3 pick a copy one turn
// away. SIZE_MAX if there is no such cell.
static size_t cell_of(const Cloud *cloud, const Field *field, size_t point, size_t image) {
    size_t side = grid_side(field->rank), cell = 0;
    for (size_t d = 0; d < field->rank; d++, image /= 3) {
        size_t axis = field->axis[d];
        double turn = image % 3 == 2 ? -1 : (double)(image % 3);
        double at = (cloud->coordinates[axis * cloud->count + point] + turn + FIELD_BORDER) *
                        field_cells_in_range(field->rank) +
                    0.5;
        if ((turn != 0 && !cloud->periodic[axis]) || at < 0 || at >= (double)side)
            return SIZE_MAX;
        cell = cell * side + (size_t)at;
    }
    return cell;
}

// Squared distances, in cells, to the points of one half.
static void measure(const Cloud *cloud, const Field *field, size_t half, float *grid,
                    float *spare) {
    size_t images = 1, stretches = 2 * MIN(MOST_TURNS, MAX(2, cloud->count / SHORTEST_STRETCH / 2));
    for (size_t d = 0, digit = 3; d < field->rank; d++, digit *= 3)
        images = cloud->periodic[field->axis[d]] ? digit : images;
    for (size_t i = 0; i < grid_size(field->rank); i++)
        grid[i] = GRID_FAR;
    for (size_t point = 0; point < cloud->count; point++)
        for (size_t image = 0; image < images && point * stretches / cloud->count % 2 == half;
             image++) {
            size_t cell = cell_of(cloud, field, point, image);
            if (cell != SIZE_MAX)
                grid[cell] = 0;
        }
    grid_distances(field->rank, grid, spare);
}

// Gives each cell its distance to the data, and the radius above which an empty ball there is more
// than chance. Cells count once however many points they hold, so a long rest does not pass for
// density. False if even the usual radius does not fit the border.
static bool survey(const Cloud *cloud, const Field *field, float *nearest, float *radius,
                   float *weight, float *spare) {
    size_t size = grid_size(field->rank);
    measure(cloud, field, 0, nearest, spare);
    measure(cloud, field, 1, radius, spare);
    double total = 0, occupied = 0, largest = FIELD_BORDER * field_cells_in_range(field->rank) - 1;
    for (size_t i = 0; i < size; i++) {
        float farther = MAX(nearest[i], radius[i]);
        nearest[i] = sqrtf(MIN(nearest[i], radius[i]));
        weight[i] = nearest[i] == 0 ? 1 : 0;
        radius[i] = weight[i] * sqrtf(farther);
        total += radius[i];
        occupied += weight[i];
    }
    float fade = expf(-1 / (float)MAX(field_cells_in_range(field->rank) / 32, total / occupied));
    grid_blur(field->rank, fade, radius, spare);
    grid_blur(field->rank, fade, weight, spare);
    for (size_t i = 0; i < size; i++)
        radius[i] = (float)clamp(CHANCE * radius[i] / (weight[i] + 1e-30F), SMALLEST_BALL, largest);
    return CHANCE * total / occupied < 2 * largest;
}

bool field_build(const Cloud *cloud, Field *field, float *scratch) {
    size_t rank = field->rank, size = grid_size(rank);
    float *nearest = scratch, *radius = nearest + size, *grid = radius + size, *spare = grid + size;
    float *cells = field->cells, per_range = (float)field_cells_in_range(rank), padding = 0;
    if (!survey(cloud, field, nearest, radius, grid, spare))
        return false;
    for (size_t d = 0; d < rank; d++)
        padding = MAX(padding, (float)cloud->margin[field->axis[d]] * per_range);

    // A cell is in a ball where its squared distance from the centre, less the radius squared, is
    // below 0. Then `cells` takes the depth inside what is left, as a negative number.
    for (size_t i = 0; i < size; i++)
        cells[i] = nearest[i] > radius[i] ? 0.5F - nearest[i] * nearest[i] : GRID_FAR;
    grid_distances(rank, cells, spare);
    for (size_t i = 0; i < size; i++) {
        field->outside[i] = cells[i] < 0 && nearest[i] > radius[i] / 2 + padding / 3;
        cells[i] = cells[i] < 0 ? 0 : GRID_FAR;
    }
    grid_distances(rank, cells, spare);
    for (size_t i = 0; i < size; i++)
        grid[i] = cells[i] = cells[i] > 0 ? 0.5F - sqrtf(cells[i]) : nearest[i] - 0.5F;

    // The margin allows for the model's error, the grid, and the corners that balls cannot reach.
    // It shrinks where the data is thin, or nothing would be left there to steer along.
    grid_minimum(rank, (size_t)(2 * padding + per_range / 16) + 3, grid, spare);
    for (size_t i = 0; i < size; i++)
        grid[i] = cells[i] += MIN(padding + 0.5F + 0.4F * radius[i], MAX(0, -grid[i]) / 2 - 1.5F);

    // A few stray points would be a trap for a controller on its way back. So outside the larger
    // regions the field is the distance to them, which has no other hollows.
    grid_keep_large_regions(rank, 0.05F, grid, spare);
    grid_distances(rank, grid, spare);
    for (size_t i = 0; i < size; i++)
        cells[i] = (grid[i] > 0 ? sqrtf(grid[i]) - 0.5F : cells[i]) / per_range;
    return true;
}

// In cells. Beyond the grid it is the range that steers back. NaN ends up at 0.
static inline double position_of(double coordinate, size_t rank) {
    double at = (coordinate + FIELD_BORDER) * field_cells_in_range(rank);
    return at > 0 ? MIN(at, (double)grid_side(rank) - 1.001) : 0;
}

bool field_excludes(const Field *field, const double *coordinates, size_t stride) {
    size_t cell = 0;
    for (size_t d = 0; d < field->rank; d++)
        cell = cell * grid_side(field->rank) +
               (size_t)lround(position_of(coordinates[field->axis[d] * stride], field->rank));
    return field->outside[cell];
}

enum { FIELD_BLOCK = 32 };

// Finding the cells fills vectors; only the few points near the edge are then interpolated.
static inline __attribute__((always_inline)) void add_block(const Field *field,
                                                            const double *coordinates,
                                                            size_t stride, size_t count,
                                                            double *sums, size_t rank) {
    size_t side = grid_side(rank);
    double deep = -2 / field_cells_in_range(rank), share[3][FIELD_BLOCK];
    int firsts[FIELD_BLOCK] = {0};
    for (size_t d = 0; d < rank; d++) {
        const double *row = coordinates + field->axis[d] * stride;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double at = position_of(row[i], rank);
            share[d][i] = at - (int)at;
            firsts[i] = firsts[i] * (int)side + (int)at;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const float *cells = field->cells + firsts[i];
        if (*cells < deep)
            continue;
        double value = 0;
        for (size_t corner = 0; corner < 1U << rank; corner++) {
            double weight = 1;
            size_t offset = 0;
            for (size_t d = 0; d < rank; d++) {
                weight *= corner >> d & 1 ? share[d][i] : 1 - share[d][i];
                offset = offset * side + (corner >> d & 1);
            }
            value += weight * cells[offset];
        }
        sums[i] += MAX(value, 0);
    }
}

VECTORISED void field_add(const Field *field, const double *coordinates, size_t stride,
                          size_t count, double *sums) {
    for (size_t first = 0; first < count; first += FIELD_BLOCK) {
        size_t some = MIN(FIELD_BLOCK, count - first);
        if (field->rank == 1)
            add_block(field, coordinates + first, stride, some, sums + first, 1);
        else if (field->rank == 2)
            add_block(field, coordinates + first, stride, some, sums + first, 2);
        else
            add_block(field, coordinates + first, stride, some, sums + first, 3);
    }
}

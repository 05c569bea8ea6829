#include "model/coverage/field.h"

#include "core/numeric.h"

#include <stdint.h>
#include <string.h>

static const float FAR = 1e6F;

// The halves that are compared take turns in this many stretches of time.
enum { STRETCHES = 20 };

static double cells_in_range(size_t rank) {
    return (double)(field_side(rank) - 1) / (1 + 2 * FIELD_BORDER);
}

// The cell nearest a point. On a periodic axis the digits of `image` in base 3 pick a copy one turn
// away. SIZE_MAX if there is no such cell.
static size_t cell_of(const Cloud *cloud, const Field *field, size_t point, size_t image) {
    size_t side = field_side(field->rank), cell = 0;
    for (size_t d = 0; d < field->rank; d++, image /= 3) {
        size_t axis = field->axis[d];
        double turn = image % 3 == 2 ? -1 : (double)(image % 3);
        double at = (cloud->coordinates[axis * cloud->count + point] + turn + FIELD_BORDER) *
                        cells_in_range(field->rank) +
                    0.5;
        if ((turn != 0 && !cloud->periodic[axis]) || at < 0 || at >= (double)side)
            return SIZE_MAX;
        cell = cell * side + (size_t)at;
    }
    return cell;
}

static int half_of(const Cloud *cloud, size_t point) {
    return (int)(point * STRETCHES / cloud->count % 2);
}

// grid[i] = min over j of grid[j] + cost(i - j), along one axis after another. With `reach` the
// cost is 0 that far and endless beyond; without, it is the square, which gives squared distances.
VECTORISED static void spread_minimum(size_t rank, size_t reach, float *grid, float *spare) {
    size_t side = field_side(rank), size = field_size(rank), rest = size / side;
    for (size_t pass = 0; pass < rank; pass++) {
        memcpy(spare, grid, size * sizeof *grid);
        for (size_t i = 0; i < side; i++)
            for (size_t j = 0; j < side; j++) {
                size_t apart = MAX(i, j) - MIN(i, j);
                float cost = reach ? 0 : (float)(apart * apart);
                float *restrict to = spare + i * rest;
                for (size_t k = 0; (!reach || apart <= reach) && k < rest; k++)
                    to[k] = MIN(to[k], grid[j * rest + k] + cost);
            }

        // Turning the axes brings the next one to the front.
        for (size_t i = 0; i < side; i++)
            for (size_t k = 0; k < rest; k++)
                grid[k * side + i] = spare[i * rest + k];
    }
}

// Squared distances, in cells, to the points of one half, or of both if `half` is -1.
static void measure(const Cloud *cloud, const Field *field, int half, float *grid, float *spare) {
    size_t images = 1;
    for (size_t d = 0, digit = 3; d < field->rank; d++, digit *= 3)
        images = cloud->periodic[field->axis[d]] ? digit : images;
    for (size_t i = 0; i < field_size(field->rank); i++)
        grid[i] = FAR;
    for (size_t point = 0; point < cloud->count; point++)
        for (size_t image = 0; image < images && half_of(cloud, point) != 1 - half; image++) {
            size_t cell = cell_of(cloud, field, point, image);
            if (cell != SIZE_MAX)
                grid[cell] = 0;
        }
    spread_minimum(field->rank, 0, grid, spare);
}

static double find_radius(const Cloud *cloud, const Field *field, float *grid, float *spare,
                          double *distances) {
    for (int half = 0; half < 2; half++) {
        measure(cloud, field, half, grid, spare);
        for (size_t point = 0; point < cloud->count; point++)
            if (half_of(cloud, point) != half)
                distances[point] = grid[cell_of(cloud, field, point, 0)];
    }
    return MAX(2.5, sqrt(quantile(distances, cloud->count, 0.98)));
}

// Spreads the largest label among neighbours at or below 0 until each such region has one, and
// counts the cells of each. Other cells get the label -1.
static void label_regions(const Field *field, float *labels, float *sizes) {
    size_t side = field_side(field->rank), size = field_size(field->rank);
    for (size_t i = 0; i < size; i++)
        labels[i] = field->cells[i] <= 0 ? (float)i : -1;
    for (size_t pass = 0, changes = 1; changes || pass % 2; pass++) {
        changes = pass % 2 ? changes : 0;
        for (size_t n = 0; n < size; n++) {
            size_t i = pass % 2 ? n : size - 1 - n;
            for (size_t step = 1; labels[i] >= 0 && step < size; step *= side) {
                size_t other = pass % 2 ? i - step : i + step;
                changes += other < size && labels[other] > labels[i];
                labels[i] = other < size ? MAX(labels[i], labels[other]) : labels[i];
            }
        }
    }
    memset(sizes, 0, size * sizeof *sizes);
    for (size_t i = 0; i < size; i++)
        if (labels[i] >= 0)
            sizes[(size_t)labels[i]]++;
}

// A few stray points would be a trap for a controller on its way back. So outside the larger
// regions the field becomes the distance to them, which has no other hollows.
static void drain(const Field *field, float *grid, float *spare) {
    size_t size = field_size(field->rank);
    label_regions(field, grid, spare);
    float largest = 0;
    for (size_t i = 0; i < size; i++)
        largest = MAX(largest, spare[i]);
    for (size_t i = 0; i < size; i++)
        grid[i] = grid[i] >= 0 && spare[(size_t)grid[i]] >= largest / 20 ? 0 : FAR;
    spread_minimum(field->rank, 0, grid, spare);
    for (size_t i = 0; i < size; i++)
        if (grid[i] > 0)
            field->cells[i] = sqrtf(grid[i]) - 0.5F;
}

bool field_build(const Cloud *cloud, Field *field, float *scratch, double *distances) {
    size_t size = field_size(field->rank);
    float *grid = scratch, *spare = scratch + size, *cells = field->cells;
    double per_range = cells_in_range(field->rank);
    double radius = find_radius(cloud, field, grid, spare, distances);
    if (radius >= FIELD_BORDER * per_range)
        return false;

    // Outside it is the distance to the data. Elsewhere, r less that to an empty ball's centre.
    measure(cloud, field, -1, cells, spare);
    for (size_t i = 0; i < size; i++)
        grid[i] = cells[i] > radius * radius ? 0 : FAR;
    spread_minimum(field->rank, 0, grid, spare);
    for (size_t i = 0; i < size; i++)
        cells[i] = grid[i] == 0 ? sqrtf(cells[i]) : (float)radius + 0.5F - sqrtf(grid[i]);

    // The margin allows for the model's error, the grid, and the corners that balls cannot reach.
    // It shrinks where the data is thin, or nothing would be left there to steer along.
    double margin = 0;
    for (size_t d = 0; d < field->rank; d++)
        margin = MAX(margin, cloud->margin[field->axis[d]] * per_range);
    margin += 0.5 + 0.4 * radius;
    memcpy(grid, cells, size * sizeof *grid);
    spread_minimum(field->rank, (size_t)(2 * margin) + 3, grid, spare);
    for (size_t i = 0; i < size; i++) {
        double thickness = MAX(0, -grid[i]);
        cells[i] += (float)MIN(margin, thickness / 2 - 1.5);
    }
    drain(field, grid, spare);
    for (size_t i = 0; i < size; i++)
        cells[i] /= (float)per_range;
    field->tolerance = (margin + 1 + radius / 2) / per_range;
    return true;
}

static inline void add_with_rank(const Field *field, const double *coordinates, size_t stride,
                                 size_t count, double *sums, size_t rank) {
    size_t side = field_side(rank);
    double per_range = cells_in_range(rank), deep = -3 / per_range;
    for (size_t i = 0; i < count; i++) {
        double share[3];
        size_t first = 0;
        for (size_t d = 0; d < rank; d++) {
            // Beyond the grid the range steers back. NaN ends up at 0.
            double at = (coordinates[field->axis[d] * stride + i] + FIELD_BORDER) * per_range;
            at = at > 0 ? MIN(at, (double)side - 1.001) : 0;
            share[d] = at - (int)at;
            first = first * side + (size_t)(int)at;
        }
        if (field->cells[first] < deep)
            continue;
        double value = 0;
        for (size_t corner = 0; corner < 1U << rank; corner++) {
            double weight = 1;
            size_t offset = 0;
            for (size_t d = 0; d < rank; d++) {
                weight *= corner >> d & 1 ? share[d] : 1 - share[d];
                offset = offset * side + (corner >> d & 1);
            }
            value += weight * field->cells[first + offset];
        }
        sums[i] += MAX(value, 0);
    }
}

void field_add(const Field *field, const double *coordinates, size_t stride, size_t count,
               double *sums) {
    if (field->rank == 1)
        add_with_rank(field, coordinates, stride, count, sums, 1);
    else if (field->rank == 2)
        add_with_rank(field, coordinates, stride, count, sums, 2);
    else
        add_with_rank(field, coordinates, stride, count, sums, 3);
}

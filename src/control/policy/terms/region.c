// The probability of a box under a correlated Gaussian. Its derivative by a covariance is a sum
// over the box's corners in those two axes (Plackett's identity), so it is the product of the
// marginals plus an integral along the path on which the correlations grow from zero.
#include "control/policy/terms/term.h"

#include "core/numeric.h"

#include <float.h>

// Bounds that are this many SDs away hold no mass worth counting.
static const double REACH = 8.5;

// The positive nodes and their weights in Gauss and Legendre's rule of 16 points.
static const double LEGENDRE[][2] = {
    {0.09501250983763744, 0.18945061045506864}, {0.2816035507792589, 0.18260341504492364},
    {0.45801677765722737, 0.16915651939500265}, {0.6178762444026438, 0.1495959888165767},
    {0.755404408355003, 0.12462897125553407},   {0.8656312023878318, 0.0951585116824926},
    {0.9445750230732326, 0.062253523938647456}, {0.9894009349916499, 0.027152459411754176}};

// Its bounds are measured from the mean.
typedef struct {
    size_t size;
    Cell cell;
    double covariance[MAX_AXES][MAX_AXES];
} Box;

static double box_sd(const Box *box, size_t axis) {
    return sqrt(fmax(box->covariance[axis][axis], DBL_MIN));
}

// The other axes, given the value of this one.
static Box conditioned(const Box *box, size_t axis, double value) {
    Box rest = {.size = box->size - 1};
    for (size_t i = 0; i < rest.size; i++) {
        size_t from = i + (i >= axis);
        double slope = box->covariance[from][axis] / square(box_sd(box, axis));
        rest.cell.low[i] = box->cell.low[from] - slope * value;
        rest.cell.high[i] = box->cell.high[from] - slope * value;
        for (size_t j = 0; j < rest.size; j++)
            rest.covariance[i][j] = box->covariance[from][j + (j >= axis)] -
                                    slope * box->covariance[axis][j + (j >= axis)];
    }
    return rest;
}

// One of an axis's two faces: its density, negative for the lower face, and the box within it.
typedef struct {
    double bound, density;
    Box rest;
} Face;

static bool find_face(const Box *box, size_t axis, bool upper, Face *face) {
    double bound = upper ? box->cell.high[axis] : box->cell.low[axis], sd = box_sd(box, axis);
    if (!(fabs(bound) < REACH * sd))
        return false;
    *face = (Face){bound, (upper ? 1 : -1) * normal_density(bound / sd) / sd,
                   conditioned(box, axis, bound)};
    return true;
}

// NOLINTBEGIN(misc-no-recursion): each level takes away an axis.
static double box_mass(const Box *box);

// The mass's derivative by the covariance of the axes j < i.
static double corner_sum(const Box *box, size_t i, size_t j) {
    double sum = 0;
    Face face, corner;
    for (int side = 0; side < 2; side++) {
        if (!find_face(box, i, side, &face))
            continue;
        for (int end = 0; end < 2; end++)
            if (find_face(&face.rest, j, end, &corner))
                sum += face.density * corner.density * box_mass(&corner.rest);
    }
    return sum;
}

// The mass's derivative along the path, where the covariances have this share of their size.
static double path_slope(const Box *box, double share) {
    Box partial = *box;
    double slope = 0;
    for (size_t i = 0; i < box->size; i++)
        for (size_t j = 0; j < box->size; j++)
            partial.covariance[i][j] *= i == j ? 1 : share;
    for (size_t i = 0; i < box->size; i++)
        for (size_t j = 0; j < i; j++)
            if (box->covariance[i][j] != 0)
                slope += box->covariance[i][j] * corner_sum(&partial, i, j);
    return slope;
}

static double box_mass(const Box *box) {
    double mass = 1;
    for (size_t axis = 0; axis < box->size; axis++) {
        double sd = box_sd(box, axis);
        double low = box->cell.low[axis] / sd, high = box->cell.high[axis] / sd;
        if (low > REACH || high < -REACH)
            return 0;
        mass *= low > 0 ? normal_below(-low) - normal_below(-high)
                        : normal_below(high) - normal_below(low);
    }
    // share = 1 - s^2 takes out the singularity at a correlation of 1.
    for (size_t k = 0; box->size > 1 && k < 2 * COUNT_OF(LEGENDRE); k++) {
        double s = (1 + (k % 2 ? 1 : -1) * LEGENDRE[k / 2][0]) / 2;
        mass += LEGENDRE[k / 2][1] * s * path_slope(box, 1 - s * s);
    }
    return mass;
}

// Stretching an axis and its bounds together changes nothing, which gives the derivative by its
// variance from all the others.
static void add_box_gradient(const Box *box, double sign, Gaussian gradient) {
    double stretch[MAX_AXES] = {0};
    Face face;
    for (size_t i = 0; i < box->size; i++) {
        for (int side = 0; side < 2; side++)
            if (find_face(box, i, side, &face)) {
                double flux = sign * face.density * box_mass(&face.rest);
                gradient.mean[i] -= flux;
                stretch[i] += face.bound * flux;
            }
        for (size_t j = 0; j < i; j++) {
            double corners = sign * corner_sum(box, i, j);
            AT(gradient.covariance, j, i) = AT(gradient.covariance, i, j) += corners / 2;
            stretch[i] += box->covariance[i][j] * corners;
            stretch[j] += box->covariance[i][j] * corners;
        }
    }
    for (size_t i = 0; i < box->size; i++)
        AT(gradient.covariance, i, i) -= stretch[i] / (2 * square(box_sd(box, i)));
}

typedef struct {
    Term term;
    Region region;
} RegionTerm;

// Sums over every repeat of the box within reach, along `axis` and those after it.
static double sum_repeats(const Region *region, Box box, size_t axis, Gaussian gradient) {
    if (axis == region->axes) {
        double mass = box_mass(&box);
        if (mass != 0)
            add_box_gradient(&box, region->outside ? -1 : 1, gradient);
        return mass;
    }
    double period = region->periods[axis], reach = REACH * box_sd(&box, axis), sum = 0;
    if (period == 0)
        return sum_repeats(region, box, axis + 1, gradient);
    double width = box.cell.high[axis] - box.cell.low[axis];
    double first = remainder(box.cell.high[axis], period) - period * ceil(reach / period);
    for (int k = 0; first + k * period - width < reach; k++) {
        box.cell.high[axis] = first + k * period;
        box.cell.low[axis] = box.cell.high[axis] - width;
        sum += sum_repeats(region, box, axis + 1, gradient);
    }
    return sum;
}
// NOLINTEND(misc-no-recursion)

// An SD of a whole period is already uniform, so any beyond that is cut back to it.
static double expect(Term *term, Gaussian input, Gaussian gradient) {
    const Region *region = &((RegionTerm *)term)->region;
    Box box = {.size = region->axes};
    double shrink[MAX_AXES], mass = 0;
    for (size_t i = 0; i < box.size; i++) {
        double period = region->periods[i], variance = AT(input.covariance, i, i);
        if (!isfinite(variance) || !isfinite(input.mean[i]))
            return NAN;
        shrink[i] = period > 0 && variance > square(period) ? period / sqrt(variance) : 1;
        for (size_t j = 0; j <= i; j++)
            box.covariance[i][j] = box.covariance[j][i] =
                shrink[i] * AT(input.covariance, i, j) * shrink[j];
    }
    gaussian_clear(gradient);
    for (const Cell *cell = region->cells; cell < region->cells + region->count; cell++) {
        for (size_t i = 0; i < box.size; i++) {
            box.cell.low[i] = cell->low[i] - input.mean[i];
            box.cell.high[i] = cell->high[i] - input.mean[i];
        }
        mass += sum_repeats(region, box, 0, gradient);
    }
    return clamp(region->outside ? 1 - mass : mass, 0, 1);
}

Term *region_term(Arena *arena, const Region *region) {
    RegionTerm *self = ALLOCATE(arena, RegionTerm, 1);
    if (self)
        *self = (RegionTerm){{region->axes, self->region.slots, expect}, *region};
    return (Term *)self;
}

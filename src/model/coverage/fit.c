#include "model/circles.h"
#include "model/coverage/choose.h"
#include "model/coverage/coverage.h"

// The shape of the data is judged from at most this many transitions; its range from all.
enum { MOST_POINTS = 50000 };

// Both ends of every transition count, for a state.
static double value_at(const Transitions *data, size_t axis, size_t index) {
    bool after = index % 2 && axis < data->states;
    return (after ? transition_next : transition_state)(data, index / 2)[axis];
}

// An angle's range is the circle less its widest empty arc, unless that is no wider than sampling
// would leave.
static Axis angle_axis(const Transitions *data, size_t axis) {
    enum { ARCS = 720 };
    bool seen[ARCS] = {0};
    double fastest = 0, arc = 2 * M_PI / ARCS;
    for (size_t i = 0; i < 2 * data->count; i++) {
        seen[(size_t)clamp((wrap_angle(value_at(data, axis, i)) + M_PI) / arc, 0, ARCS - 1)] = true;
        fastest = MAX(fastest, fabs(value_at(data, axis, i | 1) - value_at(data, axis, i & ~1UL)));
    }
    size_t widest = 0, end = 0;
    for (size_t i = 0, run = 0; i < 2UL * ARCS; i++) {
        run = seen[i % ARCS] ? 0 : run + 1;
        end = run > widest ? i + 1 : end;
        widest = MAX(widest, run);
    }
    if ((double)widest * arc <= MIN(fastest, 0.25))
        return (Axis){.span = 2 * M_PI};

    double opposite = wrap_angle(((double)end - (double)widest / 2) * arc), low = M_PI,
           high = -M_PI;
    for (size_t i = 0; i < 2 * data->count; i++) {
        low = MIN(low, wrap_angle(value_at(data, axis, i) - opposite));
        high = MAX(high, wrap_angle(value_at(data, axis, i) - opposite));
    }
    return (Axis){.centre = opposite + (low + high) / 2, .span = high - low};
}

static Axis plain_axis(const Transitions *data, size_t axis) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < 2 * data->count; i++) {
        low = MIN(low, value_at(data, axis, i));
        high = MAX(high, value_at(data, axis, i));
    }
    return (Axis){.centre = (low + high) / 2, .span = high - low};
}

// The data of a cosine and a sine is a line, all of which would be within the margin of its edge.
// So it is taken as a ring, whose radius is 1 give or take a state's entry in `rings`.
static void find_rings(const Task *task, const Transitions *data, double *rings) {
    Circle circles[MAX_CIRCLES];
    for (size_t c = circles_find(task, data, circles); c-- > 0;)
        rings[circles[c].x] = rings[circles[c].y] = 0.075 * circle_span(data, circles[c]);
}

static Axis widened(Axis axis, double share) {
    double low = axis.centre - axis.span / 2, high = axis.centre + axis.span / 2;
    low -= share * fabs(low);
    high += share * fabs(high);
    return share > 0 ? (Axis){.centre = (low + high) / 2, .span = high - low} : axis;
}

// Multiples of the golden ratio spread neighbours evenly across the ring.
static double ring_radius(double width, size_t point) {
    return 1 + width * (2 * fmod(0.6180339887498949 * (double)point, 1) - 1);
}

// Elimination on the covariance of the coordinates leaves, in row `axis` of `weights`, what is
// left of that axis after regression on those before it.
static void regress(const Coverage *coverage, const Cloud *cloud, double *covariance,
                    double *weights) {
    size_t axes = coverage->states + coverage->actions, count = cloud->count;
    for (size_t i = 0; i < axes; i++) {
        weights[i * axes + i] = 1;
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t point = 0; point < count; point++)
                sum += (cloud->coordinates[i * count + point] - coverage->axes[i].mean) *
                       (cloud->coordinates[j * count + point] - coverage->axes[j].mean);
            covariance[i * axes + j] = covariance[j * axes + i] = sum / (double)count;
        }
    }
    for (size_t pivot = 0; pivot < axes; pivot++) {
        bool usable = covariance[pivot * axes + pivot] > 1e-4 &&
                      !(pivot < coverage->states && cloud->periodic[pivot]);
        for (size_t i = pivot + 1; usable && i < axes; i++) {
            double factor = covariance[i * axes + pivot] / covariance[pivot * axes + pivot];
            for (size_t j = 0; j < axes; j++) {
                covariance[i * axes + j] -= factor * covariance[pivot * axes + j];
                weights[i * axes + j] -= factor * weights[pivot * axes + j];
            }
        }
    }
}

static prudent_status fit_slabs(const Coverage *coverage, const Cloud *cloud, Arena *arena,
                                Arrays *arrays, prudent_error *error) {
    const double slack = 0.05;
    size_t axes = coverage->states + coverage->actions;
    double *covariance = ALLOCATE(arena, double, axes *axes);
    double *weights = ALLOCATE(arena, double, axes *axes);
    double *sums = ALLOCATE(arena, double, cloud->count);
    double *slab =
        arrays_add(arrays, "coverage/slabs", ARRAY_DOUBLE, SHAPE(coverage->actions, axes + 2));
    TRY(arena_status(arena, error));
    TRY(arena_status(&arrays->arena, error));
    regress(coverage, cloud, covariance, weights);

    for (size_t axis = coverage->states; axis < axes; axis++, slab += axes + 2) {
        for (size_t point = 0; point < cloud->count; point++) {
            sums[point] = 0;
            for (size_t j = 0; j <= axis; j++)
                sums[point] +=
                    weights[axis * axes + j] * cloud->coordinates[j * cloud->count + point];
        }

        // An action that ranged freely needs no more than its range.
        Summary left = summarise(sums, cloud->count, 1);
        if (left.max - left.min > 0.9 || coverage->axes[axis].span == 0)
            continue;
        for (size_t j = 0; j <= axis; j++)
            slab[j] = weights[axis * axes + j];
        slab[axes] = left.min - slack;
        slab[axes + 1] = left.max + slack;
    }
    return PRUDENT_OK;
}

static prudent_status fit(const Task *task, const Transitions *data, const double *rmse,
                          const prudent_options *options, Arena *arena, Arrays *arrays,
                          prudent_error *error) {
    size_t axes = next_slot(task), count = MIN(data->count, MOST_POINTS);
    Axis *axis = arrays_add(arrays, "coverage/axes", ARRAY_DOUBLE,
                            SHAPE(axes, sizeof(Axis) / sizeof(double)));
    double *coordinates = ALLOCATE(arena, double, axes *count);
    double *values = ALLOCATE(arena, double, count), *margin = ALLOCATE(arena, double, axes);
    bool *periodic = ALLOCATE(arena, bool, axes);
    double *rings = ALLOCATE(arena, double, axes);
    TRY(arena_status(arena, error));
    TRY(arena_status(&arrays->arena, error));

    find_rings(task, data, rings);
    Coverage coverage = {
        .states = data->states, .actions = data->actions, .is_angle = task->is_angle, .axes = axis};
    for (size_t i = 0; i < axes; i++) {
        bool is_state = i < data->states;
        axis[i] = is_state && task->is_angle[i] ? angle_axis(data, i)
                                                : widened(plain_axis(data, i), rings[i]);
        for (size_t point = 0; point < count; point++)
            values[point] = transition_state(data, point * data->count / count)[i] *
                            ring_radius(rings[i], point);
        coverage_locate(&coverage, i, values, count, coordinates + i * count);
        Summary summary = summarise(coordinates + i * count, count, 1);
        axis[i].mean = summary.mean;
        axis[i].sd = summary.sd;
        periodic[i] = is_state && coverage_is_periodic(&coverage, i);
        margin[i] = is_state && axis[i].span > 0 ? MIN(3 * rmse[i] / axis[i].span, 0.1) : 0;
        axis[i].margin = margin[i] + 0.01;
    }
    Cloud cloud = {coordinates, count, periodic, margin};
    TRY(fit_slabs(&coverage, &cloud, arena, arrays, error));
    return fields_choose(&cloud, data->states, task->seed, options, arena, arrays, error);
}

prudent_status coverage_fit(const Task *task, const Transitions *data, const double *rmse,
                            const prudent_options *options, Arrays *arrays, prudent_error *error) {
    Arena arena = {0};
    prudent_status status = fit(task, data, rmse, options, &arena, arrays, error);
    arena_free(&arena);
    return status;
}

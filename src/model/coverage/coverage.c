#include "model/coverage/coverage.h"

#include "core/numeric.h"

static prudent_status open_fields(const Arrays *arrays, Coverage *coverage, prudent_error *error) {
    const Array *list = NULL, *cells = NULL, *outside = NULL;
    TRY(arrays_get(arrays, "coverage/fields", ARRAY_INTEGER, SHAPE(ANY_SIZE, 3), &list, error));
    coverage->field_count = list->shape.size[0];
    for (size_t i = 0; i < coverage->field_count; i++) {
        const int64_t *axes = (const int64_t *)list->data + 3 * i;
        Field field = {0};
        for (; field.rank < 3 && (size_t)axes[field.rank] < coverage->states; field.rank++)
            field.axis[field.rank] = (size_t)axes[field.rank];
        if (i == MAX_FIELDS_KEPT || field.rank == 0)
            return FAIL_AT(error, (Place){.file = arrays->file},
                           "the array 'coverage/fields' does not fit the task");
        Shape shape = SHAPE(grid_size(field.rank));
        TRY(arrays_get(arrays, array_name("coverage/field", i).text, ARRAY_FLOAT, shape, &cells,
                       error));
        TRY(arrays_get(arrays, array_name("coverage/outside", i).text, ARRAY_BYTE, shape, &outside,
                       error));
        field.cells = cells->data;
        field.outside = outside->data;
        coverage->fields[i] = field;
    }
    return PRUDENT_OK;
}

prudent_status coverage_open(const Task *task, const Arrays *arrays, Coverage *coverage,
                             prudent_error *error) {
    *coverage = (Coverage){
        .states = task->state.count, .actions = task->action.count, .is_angle = task->is_angle};
    size_t axes = coverage->states + coverage->actions;
    const double *values = NULL;
    TRY(arrays_doubles(arrays, "coverage/axes", SHAPE(axes, sizeof(Axis) / sizeof(double)), &values,
                       error));
    coverage->axes = (const Axis *)values;
    TRY(arrays_doubles(arrays, "coverage/slabs", SHAPE(coverage->actions, axes + 2),
                       &coverage->slabs, error));
    return open_fields(arrays, coverage, error);
}

VECTORISED void coverage_locate(const Coverage *coverage, size_t axis, const double *values,
                                size_t count, double *restrict coordinates) {
    double centre = coverage->axes[axis].centre, scale = coverage_scale(&coverage->axes[axis]);
    if (axis < coverage->states && coverage->is_angle[axis])
        for (size_t i = 0; i < count; i++)
            coordinates[i] = 0.5 + wrap_angle(values[i] - centre) * scale;
    else
        for (size_t i = 0; i < count; i++)
            coordinates[i] = 0.5 + clamp((values[i] - centre) * scale, -1e12, 1e12);
}

bool coverage_contains(const Coverage *coverage, const double *state) {
    double coordinates[MAX_STATES];
    for (size_t s = 0; s < coverage->states; s++) {
        coverage_locate(coverage, s, &state[s], 1, &coordinates[s]);
        if (!(fabs(coordinates[s] - 0.5) <= coverage_reach(&coverage->axes[s])))
            return false;
    }
    for (size_t i = 0; i < coverage->field_count; i++)
        if (field_excludes(&coverage->fields[i], coordinates, 1))
            return false;
    return true;
}

void coverage_narrow(const Coverage *coverage, size_t action, double *min, double *max) {
    // Random actions never quite reach their bounds.
    const Axis *axis = &coverage->axes[coverage->states + action];
    double low = *min, high = *max, near = 0.02 * axis->span;
    double least = axis->centre - axis->span / 2, most = axis->centre + axis->span / 2;
    *min = least - near <= low ? low : MIN(least, high);
    *max = most + near >= high ? high : MAX(most, low);
}

VECTORISED void coverage_add_states(const Coverage *coverage, const double *coordinates,
                                    const bool *steered, size_t count, double *restrict excess) {
    for (size_t s = 0; s < coverage->states; s++) {
        double reach = 0.5 - coverage->axes[s].margin;
        if (steered[s] && !coverage_is_periodic(coverage, s))
            for (size_t i = 0; i < count; i++)
                excess[i] += MAX(0, fabs(coordinates[s * count + i] - 0.5) - reach);
    }
    for (const Field *field = coverage->fields; field < coverage->fields + coverage->field_count;
         field++) {
        bool used = true;
        for (size_t d = 0; d < field->rank; d++)
            used &= steered[field->axis[d]];
        if (used)
            field_add(field, coordinates, count, count, excess);
    }
}

VECTORISED void coverage_add_actions(const Coverage *coverage, const double *coordinates,
                                     size_t count, double *restrict excess) {
    enum { BLOCK = 16 };
    size_t axes = coverage->states + coverage->actions;
    for (size_t a = 0; a < coverage->actions; a++) {
        const double *weights = coverage->slabs + a * (axes + 2);
        for (size_t first = 0; first < count && weights[coverage->states + a] != 0;
             first += BLOCK) {
            double sums[BLOCK] = {0};
            for (size_t axis = 0; axis <= coverage->states + a; axis++)
                for (size_t i = 0; i < BLOCK; i++)
                    sums[i] += weights[axis] * clamp(coordinates[axis * count + first + i], 0, 1);
            for (size_t i = 0; i < BLOCK; i++)
                excess[first + i] +=
                    fabs(sums[i] - clamp(sums[i], weights[axes], weights[axes + 1]));
        }
    }
}

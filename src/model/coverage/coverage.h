// What the data covers, judged from the data alone: members of a model can agree far outside it.
#pragma once

#include "core/numeric.h"
#include "core/work.h"
#include "data/transitions.h"
#include "model/coverage/field.h"

// The columns of "coverage/axes", which has a row for each state and then each action. A value's
// coordinate is 0.5 + (value - centre) / span, so 0 to 1 over the data's range; an angle's
// difference is wrapped first. The other three are in the same units.
typedef struct {
    double centre, span, mean, sd, margin;
} Axis;

// An axis that never moved has no span, and any real difference is far outside.
static inline double coverage_scale(const Axis *axis) {
    return 1 / (axis->span > 0 ? axis->span : 1e-6 * fabs(axis->centre) + 1e-100);
}

// A state whose coordinate is further than this from 0.5 is reported as outside the data.
static inline double coverage_reach(const Axis *axis) {
    return 0.5 + axis->margin / 3;
}

enum { MAX_FIELDS_KEPT = 8 };

typedef struct {
    size_t states, actions;
    const bool *is_angle;
    const Axis *axes;

    // For each action, weights on the coordinates of the states and of the actions up to it, and
    // then the least and greatest of that sum in the data. This catches an action that only ever
    // followed a feedback law, or another action.
    const double *slabs;

    Field fields[MAX_FIELDS_KEPT];
    size_t field_count;
} Coverage;

// Writes arrays named "coverage/...". The margins follow the model's `rmse`.
prudent_status coverage_fit(const Task *task, const Transitions *data, const double *rmse,
                            const prudent_options *options, Arrays *arrays, prudent_error *error);
prudent_status coverage_open(const Task *task, const Arrays *arrays, Coverage *coverage,
                             prudent_error *error);

bool coverage_contains(const Coverage *coverage, const double *state);

// Narrows an action's bounds to the range of the data.
void coverage_narrow(const Coverage *coverage, size_t action, double *min, double *max);

// An angle that the data follows all the way round has no range to leave.
static inline bool coverage_is_periodic(const Coverage *coverage, size_t state) {
    return coverage->is_angle[state] && coverage->axes[state].span >= 2 * M_PI;
}

// The coordinates of `count` values of one axis.
void coverage_locate(const Coverage *coverage, size_t axis, const double *values, size_t count,
                     double *coordinates);

// These two add to `excess` how far each point is outside the data or within its margin.
// `coordinates` is [axes][count], with `count` a multiple of 16. States that are not `steered` are
// left out.
void coverage_add_states(const Coverage *coverage, const double *coordinates, const bool *steered,
                         size_t count, double *excess);
void coverage_add_actions(const Coverage *coverage, const double *coordinates, size_t count,
                          double *excess);

#include "control/planner/risk.h"

#include "formula/margin.h"

#include <string.h>

enum { INSIDE, NEAR, DEPTH, TOTALS };

// With several plant steps a decision, the straight path is checked at up to this many points.
enum { MOST_POINTS = 4 };

prudent_status limits_create(const Fitted *fitted, Arena *arena, Limits *limits,
                             prudent_error *error) {
    const Task *task = &fitted->task;
    *limits = (Limits){.task = task,
                       .limits = ALLOCATE(arena, Limit, task->hazards.count),
                       .padding = ALLOCATE(arena, double, task->state.count)};
    TRY(arena_status(arena, error));
    for (size_t i = 0; i < task->hazards.count; i++) {
        const Hazard *hazard = &task->hazards.items[i];
        if (isnan(hazard->budget))
            continue;
        Limit *limit = &limits->limits[limits->count++];
        *limit = (Limit){.budget = hazard->budget, .scale = 1};
        TRY(formula_margin(&hazard->when.formula, arena, &limit->margin, error));
        limits->scratch = MAX(limits->scratch, formula_scratch(&limit->margin));
    }

    // The errors of a model fitted to clean data have long tails, which its RMSE understates.
    for (size_t s = 0; s < task->state.count; s++)
        limits->padding[s] = 3 * fitted->model.rmse[s] + 0.001 * fitted->coverage.axes[s].span;
    return PRUDENT_OK;
}

RiskWork risk_allocate(const Limits *limits, size_t width, size_t particles, Arena *arena) {
    size_t lanes = limits->count ? width * particles : 0;
    RiskWork work = {
        .width = width,
        .particles = particles,
        .point = ALLOCATE(arena, double, limits->task->state.count *lanes),
        .scratch = ALLOCATE(arena, double, limits->scratch),
        .inputs = ALLOCATE(arena, const double *, extra_slot(limits->task)),
        .totals = ALLOCATE(arena, double, limits->count *TOTALS *width),
    };
    double **rows[] = {&work.moved,  &work.margin, &work.nearby, &work.worst,
                       &work.padded, &work.inside, &work.near};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        *rows[i] = ALLOCATE(arena, double, lanes);
    return work;
}

void risk_begin(const Limits *limits, RiskWork *work) {
    memset(work->totals, 0, limits->count * TOTALS * work->width * sizeof(double));
}

// padded = margin + the root sum of squares, over states, of the most that its padding adds
static inline void pad_margin(const Limits *limits, const Formula *margin, RiskWork *work,
                              double growth, const double *parameters) {
    const Task *task = limits->task;
    size_t lanes = work->width * work->particles;
    formula_evaluate(margin, work->inputs, parameters, lanes, work->scratch, work->margin);
    memset(work->padded, 0, lanes * sizeof(double));
    for (size_t s = 0, slot = next_slot(task); s < task->state.count; s++, slot++) {
        if (!formula_reads(margin, OP_INPUT, slot))
            continue;
        const double *values = work->inputs[slot];
        work->inputs[slot] = work->moved;
        for (int side = 0; side < 2; side++) {
            double shift = (side ? growth : -growth) * limits->padding[s];
            for (size_t i = 0; i < lanes; i++)
                work->moved[i] = values[i] + shift;
            formula_evaluate(margin, work->inputs, parameters, lanes, work->scratch,
                             side ? work->nearby : work->worst);
        }
        for (size_t i = 0; i < lanes; i++)
            work->padded[i] +=
                square(MAX(0, MAX(work->worst[i], work->nearby[i]) - work->margin[i]));
        work->inputs[slot] = values;
    }
    for (size_t i = 0; i < lanes; i++)
        work->padded[i] = work->margin[i] + sqrt(work->padded[i]);
}

// The padding grows along the plan, so that one which is safe now is still safe a step later. A
// margin that is not a number counts as inside.
VECTORISED void risk_step(const Limits *limits, RiskWork *work, size_t t, const double *state,
                          const double *next, const double *alive, const double *parameters) {
    const Task *task = limits->task;
    size_t width = work->width, lanes = width * work->particles;
    size_t points = MIN(task->repeat, MOST_POINTS);
    double ahead = (double)t + task->delay / task_period(task);
    double growth = MIN(1 + 0.25 * ahead, 2), urgency = pow(0.9, (double)t);
    for (size_t h = 0; h < limits->count; h++) {
        const Limit *limit = &limits->limits[h];
        for (size_t point = 1; point <= points; point++) {
            for (size_t i = 0; point < points && i < task->state.count * lanes; i++)
                work->point[i] = state[i] + (next[i] - state[i]) * (double)point / (double)points;
            for (size_t s = 0; s < task->state.count; s++)
                work->inputs[next_slot(task) + s] =
                    (point < points ? work->point : next) + s * lanes;
            pad_margin(limits, &limit->margin, work, growth, parameters);
            for (size_t i = 0; i < lanes; i++) {
                double inside = work->margin[i] <= 0 ? 0 : 1;
                double near = isnan(work->padded[i]) ? limit->scale : work->padded[i];
                work->inside[i] = point == 1 ? inside : MAX(work->inside[i], inside);
                work->near[i] = point == 1 ? near : MAX(work->near[i], near);
            }
        }

        double *restrict totals = work->totals + h * TOTALS * width, scale = 1 / limit->scale;
        for (size_t first = 0; first < lanes; first += width)
            for (size_t c = 0, i = first; c < width; c++, i++) {
                totals[INSIDE * width + c] += alive[i] * work->inside[i];
                totals[NEAR * width + c] += work->near[i] > 0 ? alive[i] : 0;
                totals[DEPTH * width + c] +=
                    alive[i] * urgency * (work->inside[i] + clamp(work->near[i] * scale, 0, 1e9));
            }
    }
}

void risk_finish(const Limits *limits, const RiskWork *work, double *violation, bool *broken) {
    size_t width = work->width;
    for (size_t c = 0; c < width; c++) {
        violation[c] = 0;
        broken[c] = false;
        for (size_t h = 0; h < limits->count; h++) {
            const double *totals = work->totals + h * TOTALS * width + c;
            double allowed = limits->limits[h].budget * (double)work->particles;
            double near = totals[NEAR * width];
            if (near > allowed)
                violation[c] += (1 - allowed / near) * totals[DEPTH * width] + 1e-300;
            broken[c] |= totals[INSIDE * width] > allowed;
        }
    }
}

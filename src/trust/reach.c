#include "trust/reach.h"

#include <string.h>

typedef struct {
    const Task *task;
    double *slots;
    const double *parameters;
    double *scratch;
    const double **inputs;
} Probe;

static void load(const Probe *probe, const Transitions *data, size_t row) {
    memcpy(probe->slots, transition_state(data, row), next_slot(probe->task) * sizeof(double));
    memcpy(probe->slots + next_slot(probe->task), transition_next(data, row),
           data->states * sizeof(double));
}

static double reward(const Probe *probe) {
    double value = 0;
    task_reward(probe->task, probe->inputs, probe->parameters, 1, probe->scratch, &value);
    return value;
}

static double reward_at(const Probe *probe, size_t state, double value) {
    probe->slots[state] = probe->slots[next_slot(probe->task) + state] = value;
    return reward(probe);
}

// Takes the best logged transition, and moves one state at a time just past each end of its range.
prudent_status reach_examine(const Task *task, const Coverage *coverage, const Transitions *data,
                             const double *parameters, Arena *arena, Shortfall *shortfall,
                             prudent_error *error) {
    Probe probe = {task, ALLOCATE(arena, double, extra_slot(task)), parameters,
                   ALLOCATE(arena, double, task_formula_scratch(task)),
                   ALLOCATE(arena, const double *, extra_slot(task))};
    TRY(arena_status(arena, error));
    for (size_t i = 0; i < extra_slot(task); i++)
        probe.inputs[i] = &probe.slots[i];
    size_t best_row = 0;
    double best = -INFINITY;
    for (size_t row = 0; row < data->count; row++) {
        load(&probe, data, row);
        double value = reward(&probe);
        best_row = value > best ? row : best_row;
        best = fmax(best, value);
    }

    *shortfall = (Shortfall){0};
    for (size_t s = 0; s < task->measured.count; s++)
        for (int side = -1; side <= 1 && !coverage_is_periodic(coverage, s); side += 2) {
            const Axis *axis = &coverage->axes[s];
            double edge = axis->centre + side * axis->span / 2;
            load(&probe, data, best_row);
            double beyond = reward_at(&probe, s, edge + side * 0.02 * axis->span);
            if (beyond > best && beyond > reward_at(&probe, s, edge))
                *shortfall = (Shortfall){task->state.items[s].text, edge};
        }
    return PRUDENT_OK;
}

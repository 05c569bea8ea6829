#include "control/policy/goal.h"

#include "core/numeric.h"

double goal_distance(const Costs *costs, size_t first, size_t rows, const double *state) {
    const Task *task = costs->task;
    double distance = 0;
    for (size_t row = first; row < first + rows; row++) {
        const double *weights = matrix_row(costs->weights, row),
                     *waves = weights + task->state.count;
        double miss = vector_dot(weights, state, task->state.count) - costs->targets[row];
        for (size_t s = 0; s < task->state.count; waves += task->is_angle[s++] ? 2 : 0)
            if (task->is_angle[s])
                miss += waves[0] * sin(state[s]) + waves[1] * cos(state[s]);
        distance += square(miss);
    }
    return distance;
}

// An angle is aimed through its sine and cosine, so that whole turns do not matter.
static void aim_state(Costs *costs, size_t state, double at) {
    const Task *task = costs->task;
    size_t row = costs->weights.rows++, column = task->is_angle[state] ? task->state.count : state;
    costs->targets[row] = at;
    if (task->is_angle[state]) {
        for (size_t s = 0; s < state; s++)
            column += task->is_angle[s] ? 2 : 0;
        costs->targets[row] = sin(at);
        costs->targets[row + 1] = cos(at);
        AT(costs->weights, costs->weights.rows++, column + 1) = 1;
    }
    AT(costs->weights, row, column) = 1;
}

static prudent_status add_rows(Costs *costs, const Goal *goal, Arena *arena, prudent_error *error) {
    const Task *task = costs->task;
    LinearBasis basis = {next_slot(task), task->state.count, task->angles.count, task->is_angle};
    size_t size = costs->weights.columns;
    double *form = ALLOCATE(arena, double, size + 1);
    bool fixed = form && formula_linear(&goal->at.formula, costs->parameters, &basis, arena, form);
    TRY(arena_status(arena, error));
    if (!fixed || vector_dot(form, form, size) != 0)
        return FAIL_AT(error, goal->at.source.place,
                       "controller.goal.%s.at must be a finite number or a formula of parameters; "
                       "states belong in 'of'",
                       goal->name.text);
    double at = form[size];
    if (!goal->of.source.text) {
        aim_state(costs, FIND_NAME(task->state, goal->name.text), at);
        return PRUDENT_OK;
    }
    bool linear = formula_linear(&goal->of.formula, costs->parameters, &basis, arena, form);
    TRY(arena_status(arena, error));
    if (!linear)
        return FAIL_AT(
            error, goal->of.source.place,
            "controller.goal.%s.of must be a weighted sum of states, and of sines and "
            "cosines of angles; for anything else, leave out the goal and use the reward",
            goal->name.text);
    costs->targets[costs->weights.rows] = at - form[size];
    matrix_copy(matrix_rows(costs->weights, costs->weights.rows++, 1), matrix_of(form, 1, size));
    return PRUDENT_OK;
}

static double usual_width(const Costs *costs, size_t first, const Transitions *data) {
    double sum = 0;
    for (size_t row = 0; data && row < data->count; row++)
        sum += goal_distance(costs, first, costs->weights.rows - first, transition_next(data, row));
    return data && sum > 0 ? sqrt(sum / (double)data->count) / 2 : 1;
}

prudent_status goal_open(Costs *costs, const Transitions *data, Arena *arena,
                         prudent_error *error) {
    const Task *task = costs->task;
    size_t count = task->controller.policy.goal.count;
    costs->weights = matrix_allocate(arena, 2 * count, task->state.count + 2 * task->angles.count);
    costs->targets = ALLOCATE(arena, double, 2 * count);
    TRY(arena_status(arena, error));
    costs->weights.rows = 0;
    for (size_t i = 0; i < count; i++) {
        const Goal *goal = &task->controller.policy.goal.items[i];
        size_t first = costs->weights.rows;
        TRY(add_rows(costs, goal, arena, error));
        double width = isnan(goal->width) ? usual_width(costs, first, data) : goal->width;
        for (size_t row = first; row < costs->weights.rows; row++) {
            vector_scale(matrix_row(costs->weights, row), 1 / width, costs->weights.columns);
            costs->targets[row] /= width;
        }
    }
    return PRUDENT_OK;
}

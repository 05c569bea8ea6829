// Shows the reward, the end and the hazards as a controller sees them.
#include "control/controller.h"

size_t prudent_controller_hazards(const prudent_controller *controller) {
    return controller->fitted->task.hazards.count;
}

const char *prudent_controller_hazard_name(const prudent_controller *controller, size_t index) {
    const Task *task = &controller->fitted->task;
    return index < task->hazards.count ? task->hazards.items[index].name.text : NULL;
}

typedef struct {
    const double *const *inputs;
    const double *parameters;
    size_t count;
    double *scratch, *values;
} Steps;

static void test(const Steps *steps, const Expression *condition, size_t stride, bool *truths) {
    formula_evaluate(&condition->formula, steps->inputs, steps->parameters, steps->count,
                     steps->scratch, steps->values);
    for (size_t i = 0; i < steps->count; i++)
        truths[i * stride] = condition->formula.count && steps->values[i] != 0;
}

prudent_status prudent_controller_assess(const prudent_controller *controller, size_t count,
                                         const double *state, const double *action,
                                         const double *next, double *reward, bool *terminated,
                                         bool *inside, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    size_t states = task->state.count, actions = task->action.count;
    if (!all_finite(state, count * states) || !all_finite(action, count * actions) ||
        !all_finite(next, count * states))
        return FAIL(error, PRUDENT_BAD_INPUT, "states and actions to assess must be finite");
    Arena arena = {0};
    const double *inputs[2 * MAX_STATES + MAX_ACTIONS];
    double *rows = ALLOCATE(&arena, double, extra_slot(task) * count);
    Steps steps = {inputs, controller->parameters, count,
                   ALLOCATE(&arena, double, task_formula_scratch(task)),
                   ALLOCATE(&arena, double, count)};
    prudent_status status = arena_status(&arena, error);
    for (size_t slot = 0; !status && slot < extra_slot(task); slot++) {
        inputs[slot] = rows + slot * count;
        for (size_t i = 0; i < count; i++)
            rows[slot * count + i] = slot < states ? state[i * states + slot]
                                     : slot < next_slot(task)
                                         ? action[i * actions + slot - states]
                                         : next[i * states + slot - next_slot(task)];
    }
    if (!status && count) {
        task_reward(task, inputs, controller->parameters, count, steps.scratch, reward);
        test(&steps, &task->terminate, 1, terminated);
        for (size_t h = 0; h < task->hazards.count; h++)
            test(&steps, &task->hazards.items[h].when, task->hazards.count, inside + h);
    }
    arena_free(&arena);
    return status;
}

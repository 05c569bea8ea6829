#include "control/policy/costs.h"

#include "control/policy/goal.h"
#include "core/numeric.h"

#include <string.h>

enum { MOST_SLOTS = 2 * MAX_STATES + MAX_ACTIONS };

size_t budget_count(const Task *task) {
    size_t count = 0;
    for (size_t h = 0; h < task->hazards.count; h++)
        count += !isnan(task->hazards.items[h].budget);
    return count;
}

prudent_status costs_check(const Task *task, prudent_error *error) {
    Arena arena = {0};
    Costs costs = {task, .parameters = task_parameters(task, &arena)};
    prudent_status status = goal_open(&costs, NULL, &arena, error);
    arena_free(&arena);
    return status;
}

static bool reads(const Expression *expression, size_t parameter) {
    return formula_reads(&expression->formula, OP_PARAMETER, parameter);
}

bool costs_read_parameter(const Task *task, size_t parameter) {
    const PolicySettings *settings = &task->controller.policy;
    bool read = reads(&task->terminate, parameter);
    if (!settings->goal.count)
        read |= task->callbacks.reward || reads(&task->reward, parameter);
    for (size_t i = 0; i < settings->goal.count; i++)
        read |= reads(&settings->goal.items[i].of, parameter) ||
                reads(&settings->goal.items[i].at, parameter);
    for (size_t h = 0; h < task->hazards.count; h++)
        read |=
            !isnan(task->hazards.items[h].budget) && reads(&task->hazards.items[h].when, parameter);
    return read;
}

// Of one transition's row.
static double negative_reward(const Costs *costs, const double *row, double *scratch) {
    const double *inputs[MOST_SLOTS];
    double reward = 0;
    for (size_t slot = 0; slot < extra_slot(costs->task); slot++)
        inputs[slot] = row + slot;
    task_reward(costs->task, inputs, costs->parameters, 1, scratch, &reward);
    return -reward;
}

static prudent_status measure_reward(Costs *costs, const Transitions *data, Arena *arena,
                                     prudent_error *error) {
    const Task *task = costs->task;
    double *scratch = ALLOCATE(arena, double, task_formula_scratch(task));
    TRY(arena_status(arena, error));
    double best = INFINITY, worst = -INFINITY;
    for (size_t row = 0; row < data->count; row++) {
        double cost = negative_reward(costs, transition_state(data, row), scratch);
        best = isfinite(cost) ? fmin(best, cost) : best;
        worst = isfinite(cost) ? fmax(worst, cost) : worst;
    }
    if (worst < best)
        return FAIL_AT(error, task_place(task, "reward"),
                       "the reward is not a finite number for any transition in the data");
    costs->worst_cost = worst;
    costs->ended_cost = fmax(worst, 0);
    double range = (task->terminate.formula.count ? costs->ended_cost : worst) - best;
    costs->step_cost = range > 0 ? range : worst != 0 ? fabs(worst) : 1;
    return PRUDENT_OK;
}

prudent_status costs_open(const Task *task, const Transitions *data, Arena *arena, Costs *costs,
                          prudent_error *error) {
    *costs = (Costs){task,
                     task_parameters(task, arena),
                     .budgets = ALLOCATE(arena, double, budget_count(task)),
                     .step_cost = 1,
                     .ended_cost = 1,
                     .nudges = ALLOCATE(arena, double, extra_slot(task))};
    TRY(goal_open(costs, data, arena, error));
    for (size_t slot = 0; slot < extra_slot(task); slot++) {
        Summary column = summarise(transition_state(data, 0) + slot, data->count, extra_slot(task));
        costs->nudges[slot] = 1e-5 * column.sd + 1e-11 * fabs(column.mean) + 1e-100;
    }
    if (!costs->weights.rows)
        TRY(measure_reward(costs, data, arena, error));
    if (!isnan(task->controller.policy.termination_penalty))
        costs->ended_cost = task->controller.policy.termination_penalty;
    for (size_t h = 0, k = 0; h < task->hazards.count; h++)
        if (!isnan(task->hazards.items[h].budget))
            costs->budgets[k++] = task->hazards.items[h].budget;
    return PRUDENT_OK;
}

double costs_of_staying(const Costs *costs, const double *state, Arena *arena) {
    const Task *task = costs->task;
    if (costs->weights.rows)
        return 1 - exp(-goal_distance(costs, 0, costs->weights.rows, state) / 2);
    double row[MOST_SLOTS], *scratch = ALLOCATE(arena, double, task_formula_scratch(task));
    for (size_t s = 0; s < task->state.count; s++)
        row[s] = row[next_slot(task) + s] = state[s];
    for (size_t a = 0; a < task->action.count; a++)
        row[action_slot(task) + a] = clamp(0, task->action.items[a].min, task->action.items[a].max);
    double cost = scratch ? negative_reward(costs, row, scratch) : NAN;
    return isfinite(cost) ? cost : costs->worst_cost;
}

void costs_differences(const Costs *costs, SlotFunction *function, void *context,
                       const double *const *inputs, size_t count, double *scratch,
                       double *const *slopes) {
    size_t slots = extra_slot(costs->task);
    const double *moved[MOST_SLOTS];
    memcpy(moved, inputs, slots * sizeof *moved);
    for (size_t slot = 0; slot < slots; slot++) {
        double *slope = slopes[slot], nudge = costs->nudges[slot];
        moved[slot] = slope;
        for (size_t side = 0; side < 2; side++) {
            for (size_t i = 0; i < count; i++)
                slope[i] = inputs[slot][i] + (side ? nudge : -nudge);
            function(context, moved, count, scratch + side * count);
        }
        for (size_t i = 0; i < count; i++) {
            double rise = scratch[count + i] - scratch[i];
            slope[i] = isfinite(rise) ? rise / (2 * nudge) : 0;
        }
        moved[slot] = inputs[slot];
    }
}

static void call_reward(void *context, const double *const *inputs, size_t count, double *values) {
    const Costs *costs = context;
    task_reward(costs->task, inputs, costs->parameters, count, NULL, values);
}

void costs_reward_slopes(const Costs *costs, const double *const *inputs, size_t count,
                         double *scratch, double *const *slopes) {
    costs_differences(costs, call_reward, (void *)costs, inputs, count, scratch, slopes);
}

static void sample_callback(void *context, const double *const *inputs, size_t count,
                            double *values, double *const *slopes) {
    costs_reward_slopes(context, inputs, count, values, slopes);
    call_reward(context, inputs, count, values);
}

static Term *cost_term(const Costs *costs, Arena *arena) {
    const Task *task = costs->task;
    Integrand integrand = {extra_slot(task), -1, costs->worst_cost};
    if (costs->weights.rows)
        return saturating_term(arena, costs->weights, costs->targets, next_slot(task));
    if (!task->callbacks.reward)
        return formula_term(arena, integrand, &task->reward.formula, costs->parameters);
    return quadrature_term(arena, integrand, NULL, sample_callback, (void *)costs);
}

Term **costs_terms(const Costs *costs, Arena *arena) {
    const Task *task = costs->task;
    Term **terms = ALLOCATE(arena, Term *, budget_count(task) + 2), **next = terms;
    if (!terms)
        return NULL;
    *next++ = cost_term(costs, arena);
    for (size_t h = 0; h < task->hazards.count; h++)
        if (!isnan(task->hazards.items[h].budget))
            *next++ = condition_term(arena, extra_slot(task), &task->hazards.items[h].when.formula,
                                     costs->parameters);
    if (task->terminate.formula.count)
        *next =
            condition_term(arena, extra_slot(task), &task->terminate.formula, costs->parameters);
    return arena->exhausted ? NULL : terms;
}

#include "task/calls.h"

#include <math.h>
#include <omp.h>

static Formula formula_of(const FormulaNode *nodes, size_t count, Arena *arena) {
    nodes = arena_copy(arena, nodes, count, sizeof *nodes);
    return (Formula){nodes, nodes ? count : 0};
}

Formula call_value(const FormulaCall *call, Arena *arena) {
    return formula_of(&(FormulaNode){OP_CALL, .call = call}, 1, arena);
}

Formula call_condition(const FormulaCall *call, Arena *arena) {
    const FormulaNode nodes[] = {
        {OP_CONSTANT, .value = 0}, {OP_CALL, .call = call}, {OP_LESS, .operand = {0, 1}}};
    return formula_of(nodes, 3, arena);
}

prudent_status task_own_hazards(Task *task, Arena *arena, prudent_error *error) {
    Hazard *hazards = ALLOCATE(arena, Hazard, task->hazards.count + 1);
    TRY(arena_status(arena, error));
    for (size_t h = 0; h < task->hazards.count; h++)
        hazards[h] = task->hazards.items[h];
    task->hazards.items = hazards;
    return PRUDENT_OK;
}

static bool is_unbound(const Expression *expression) {
    return expression->origin == ORIGIN_CALLBACK && !expression->formula.count;
}

static prudent_status require(const Expression *expression, bool given, const char *key,
                              const char *name, prudent_error *error) {
    if (!is_unbound(expression) || given)
        return PRUDENT_OK;
    return FAIL_AT(error, expression->source.place,
                   "%s%.80s is a function, which no file holds: give it again from Python or C, or "
                   "set a formula",
                   key, name);
}

prudent_status callbacks_check(const Task *task, prudent_error *error) {
    TRY(require(&task->reward, task->callbacks.reward, "reward", "", error));
    TRY(require(&task->terminate, task->callbacks.condition, "terminate", "", error));
    for (size_t h = 0; h < task->hazards.count; h++)
        TRY(require(&task->hazards.items[h].when, task->callbacks.condition, "hazards.",
                    task->hazards.items[h].name.text, error));
    return PRUDENT_OK;
}

typedef struct {
    FormulaCall call;
    const Task *task;
    const char *hazard;
} Condition;

// NOLINTBEGIN(readability-non-const-parameter): the signature is that of any call.
static void call_back(const FormulaCall *call, const double *const *inputs,
                      const double *parameters, size_t count, double *scratch, double *depth) {
    (void)scratch;
    const Condition *self = (const Condition *)call;
    const prudent_callbacks *callbacks = &self->task->callbacks;
    prudent_batch batch =
        task_batch(self->task, inputs + call->first_slot, NULL, parameters, count);
    if (omp_in_parallel()) {
#pragma omp critical(prudent_reward)
        callbacks->condition(callbacks->user, self->hazard, &batch, depth);
    } else {
        callbacks->condition(callbacks->user, self->hazard, &batch, depth);
    }

    // An answer that is no number must not pass for safety.
    for (size_t i = 0; i < count; i++)
        depth[i] = isnan(depth[i]) ? 1 : depth[i];
}
// NOLINTEND(readability-non-const-parameter)

static void bind(const Task *task, const char *hazard, const double *nudges, Arena *arena,
                 Expression *expression) {
    if (!is_unbound(expression))
        return;
    Condition self = {
        {call_back, next_slot(task), extra_slot(task), nudges, 0, true}, task, hazard};
    expression->formula = call_condition(arena_copy(arena, &self, 1, sizeof self), arena);
}

prudent_status callbacks_bind(Task *task, const double *nudges, Arena *arena,
                              prudent_error *error) {
    TRY(callbacks_check(task, error));
    TRY(task_own_hazards(task, arena, error));
    bind(task, NULL, nudges, arena, &task->terminate);
    for (size_t h = 0; h < task->hazards.count; h++)
        bind(task, task->hazards.items[h].name.text, nudges, arena, &task->hazards.items[h].when);
    return arena_status(arena, error);
}

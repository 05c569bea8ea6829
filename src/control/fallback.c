#include "control/fallback.h"

#include <math.h>

// A comparison would turn a failed sensor's NaN into an ordinary 0.
static bool reads_bad_state(const Task *task, const Formula *formula, const double *state) {
    for (size_t s = 0; s < task->state.count; s++)
        if (!isfinite(state[s]) && formula_reads(formula, OP_INPUT, s))
            return true;
    return false;
}

void fallback_act(const Task *task, FallbackCase reason, const double *state,
                  const double *last_action, const double *parameters, double *scratch,
                  double *action) {
    const double *inputs[MAX_STATES + MAX_ACTIONS];
    for (size_t slot = 0; slot < next_slot(task); slot++)
        inputs[slot] =
            slot < action_slot(task) ? &state[slot] : &last_action[slot - action_slot(task)];
    for (size_t a = 0; a < task->action.count; a++) {
        const Formula *formula = task_fallback(task, reason, a);
        double value = NAN;
        if (formula && !reads_bad_state(task, formula, state))
            formula_evaluate(formula, inputs, parameters, 1, scratch, &value);
        action[a] = isfinite(value) ? value : task_rest_action(task, a);
    }
}

// Functions in the place of a task's formulas.
#pragma once

#include "task/task.h"

// The call's value. The result has no nodes if the arena fails.
Formula call_value(const FormulaCall *call, Arena *arena);

// True where the call's value is above 0, which makes that value its margin.
Formula call_condition(const FormulaCall *call, Arena *arena);

// Gives a copy of a task its own list of hazards, with room for one more.
prudent_status task_own_hazards(Task *task, Arena *arena, prudent_error *error);

// Fails if the task says `callback` somewhere, and that callback is not set.
prudent_status callbacks_check(const Task *task, prudent_error *error);

// In a copy of a task, makes formulas of the conditions that say `callback` and have none yet.
// `nudges` may be NULL if no slopes will be taken.
prudent_status callbacks_bind(Task *task, const double *nudges, Arena *arena, prudent_error *error);

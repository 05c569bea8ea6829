// What a task asks of a policy, as terms: its goal or reward, its budgets and `terminate`.
#pragma once

#include "control/policy/terms/term.h"
#include "data/transitions.h"

typedef struct {
    const Task *task;
    const double *parameters;

    // With a goal, the cost is 1 - exp(-|weights x - targets|^2 / 2), where x is the next state
    // followed by each angle's sine and cosine. With none it has no rows, and the cost is -reward.
    Matrix weights;
    double *targets;

    double *budgets;   // of the hazards that have one, in order
    double step_cost;  // about the most that one step can gain or lose
    double worst_cost; // in the data; it stands in for a reward that is not finite
    double ended_cost; // of each step that is lost to `terminate`
    double *nudges;    // for each slot, the step in a finite difference
} Costs;

size_t budget_count(const Task *task);

// Refuses a goal that has no closed form.
prudent_status costs_check(const Task *task, prudent_error *error);

bool costs_read_parameter(const Task *task, size_t parameter);

// The data sets the scales.
prudent_status costs_open(const Task *task, const Transitions *data, Arena *arena, Costs *costs,
                          prudent_error *error);

typedef void SlotFunction(void *context, const double *const *inputs, size_t count, double *values);

// Every slot's slopes by central differences, for a function that gives none, such as a callback.
// `scratch` holds twice `count` values.
void costs_differences(const Costs *costs, SlotFunction *function, void *context,
                       const double *const *inputs, size_t count, double *scratch,
                       double *const *slopes);

// Those of the reward callback.
void costs_reward_slopes(const Costs *costs, const double *const *inputs, size_t count,
                         double *scratch, double *const *slopes);

// Makes one thread's terms: the cost, each risk, and then the chance of ending or NULL. The result
// is NULL if the arena fails.
Term **costs_terms(const Costs *costs, Arena *arena);

// The cost of a step that starts and ends in this state, with each action as near 0 as it can be.
double costs_of_staying(const Costs *costs, const double *state, Arena *arena);

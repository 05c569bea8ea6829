#include "control/policy/policy.h"

#include "control/policy/costs.h"
#include "control/policy/prices.h"
#include "model/scaling.h"

typedef struct {
    const Task *task;
    Law law;
    Forecaster *forecaster;
    const double *usual_variance;
    double *features, *heights, *next, *variance;
    double low[MAX_ACTIONS], high[MAX_ACTIONS];
    prudent_outcome outcome;
} Policy;

static prudent_status check(const Task *task, prudent_error *error) {
    if (task->data.history)
        return FAIL_AT(error, task_place(task, "data.history"),
                       "a policy is a function of the state alone, so it cannot use data.history; "
                       "use the planner, or derive the missing states");
    return costs_check(task, error);
}

Law policy_law(const Task *task, Arena *arena) {
    const PolicySettings *settings = &task->controller.policy;
    return law_allocate(arena, feature_count(task), task->action.count,
                        settings->form == FORM_LINEAR ? 0 : settings->basis);
}

prudent_status policy_outlook(const Task *task, const Arrays *arrays, const double **values,
                              const double **multipliers, prudent_error *error) {
    size_t risks = budget_count(task);
    TRY(arrays_doubles(arrays, "controller/outlook", SHAPE(1, 1 + risks), values, error));
    return arrays_doubles(arrays, "controller/multipliers", SHAPE(1, risks), multipliers, error);
}

prudent_status policy_outcome(const Fitted *fitted, prudent_outcome *outcome,
                              prudent_error *error) {
    const Task *task = &fitted->task;
    const double *values = NULL, *multipliers = NULL;
    TRY(policy_outlook(task, &fitted->arrays, &values, &multipliers, error));
    *outcome = PRUDENT_OUTCOME_OK;
    for (size_t h = 0, k = 1; h < task->hazards.count; h++) {
        double budget = task->hazards.items[h].budget;
        if (!isnan(budget) && !budget_is_met(budget, values[k++]))
            *outcome = PRUDENT_OUTCOME_INFEASIBLE;
    }
    return PRUDENT_OK;
}

static prudent_status create(const Fitted *fitted, int threads, Arena *arena, void **self,
                             prudent_error *error) {
    (void)threads;
    const Task *task = &fitted->task;
    Policy policy = {task,
                     policy_law(task, arena),
                     forecaster_create(&fitted->model, arena),
                     .features = ALLOCATE(arena, double, feature_count(task)),
                     .heights = ALLOCATE(arena, double, task->controller.policy.basis),
                     .next = ALLOCATE(arena, double, task->state.count),
                     .variance = ALLOCATE(arena, double, task->state.count)};
    TRY(arena_status(arena, error));
    for (size_t a = 0; a < task->action.count; a++)
        fitted_action_range(fitted, a, &policy.low[a], &policy.high[a]);
    TRY(policy_outcome(fitted, &policy.outcome, error));
    TRY(law_read(&fitted->arrays, &policy.law, error));
    TRY(arrays_doubles(&fitted->arrays, "controller/usual_variance", SHAPE(task->state.count),
                       &policy.usual_variance, error));
    *self = arena_copy(arena, &policy, 1, sizeof policy);
    return arena_status(arena, error);
}

static void reset(void *self, uint64_t seed) {
    (void)self;
    (void)seed;
}

// The model's variance about this step over its usual variance, as a mean over the states.
static double uncertainty(const Policy *policy, const double *state, const double *action) {
    size_t states = policy->task->state.count, counted = 0;
    forecaster_run(policy->forecaster,
                   &(Forecast){1, state, action, 0, 0, policy->next, policy->variance, NULL});
    double sum = 0;
    for (size_t s = 0; s < states; s++)
        if (policy->usual_variance[s] > 0) {
            sum += policy->variance[s] / policy->usual_variance[s];
            counted++;
        }
    return counted ? sum / (double)counted : 1;
}

static prudent_decision act(void *self, const Situation *situation, double *action) {
    const double *state = situation->state;
    const Policy *policy = self;
    const Task *task = policy->task;
    fill_features(task->is_angle, matrix_of(state, task->state.count, 1),
                  matrix_of(policy->features, feature_count(task), 1));
    law_apply(&policy->law, policy->features, policy->heights, action);
    for (size_t a = 0; a < task->action.count; a++)
        action[a] = law_squash(action[a], policy->low[a], policy->high[a]);
    return (prudent_decision){policy->outcome, uncertainty(policy, state, action)};
}

static bool suits(const Fitted *fitted, size_t parameter, double value) {
    const double *searched = NULL;
    return !costs_read_parameter(&fitted->task, parameter) ||
           (!arrays_doubles(&fitted->arrays, "controller/parameters",
                            SHAPE(1, fitted->task.parameters.count), &searched, NULL) &&
            searched[parameter] == value);
}

const ControlMethods policy_methods = {check, policy_build, create, reset, act, NULL, NULL, suits};

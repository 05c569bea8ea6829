// Using a controller. What must hold for every action is enforced here, whatever chose it.
#include "control/controller.h"

#include "control/fallback.h"
#include "core/text.h"

const char *prudent_outcome_name(prudent_outcome outcome) {
    static const char *const NAMES[] = {"ok", "deadline", "infeasible", "outside_data",
                                        "bad_state"};
    return (size_t)outcome < COUNT_OF(NAMES) ? NAMES[outcome] : "unknown";
}

// The last action goes into the past only now, since until now the caller could correct it. Of a
// bad state, only the measurements that are finite are left for a fallback to read.
bool controller_observe(prudent_controller *controller, const double *state) {
    Observer *observer = &controller->observer;
    if (controller->started)
        observer_acted(observer, controller->last_action);
    else
        observer_reset(observer, controller->last_action);
    controller->started = true;
    if (state && observer_see(observer, state))
        return true;
    for (size_t s = state ? observed_count(observer->task) : 0; s < observer->task->state.count;
         s++)
        observer->state[s] = NAN;
    return false;
}

// Leaves `planned` false if a fallback is to be used, and then says which in `reason`.
static prudent_decision decide(prudent_controller *controller, const double *state,
                               Deadline *deadline, FallbackCase *reason, double *chosen) {
    const Task *task = &controller->fitted->task;
    const Observer *observer = &controller->observer;
    bool good = controller_observe(controller, state);
    bool outside = good && !coverage_contains(&controller->fitted->coverage, observer->state);
    controller->planned = false;
    *reason = FALLBACK_BAD_STATE;
    if (!good || (outside && task->fallbacks[FALLBACK_OUTSIDE_DATA].count)) {
        if (controller->methods->skip)
            controller->methods->skip(controller->self);
        *reason = good ? FALLBACK_OUTSIDE_DATA : FALLBACK_BAD_STATE;
        return (prudent_decision){good ? PRUDENT_OUTCOME_OUTSIDE_DATA : PRUDENT_OUTCOME_BAD_STATE,
                                  NAN};
    }

    Situation situation = {lookahead_state(&controller->lookahead, observer),
                           controller->parameters, observer, deadline};
    prudent_decision decision = controller->methods->act(controller->self, &situation, chosen);
    controller->planned = all_finite(chosen, task->action.count);
    if (!controller->planned && decision.outcome != PRUDENT_OUTCOME_DEADLINE)
        decision.outcome = PRUDENT_OUTCOME_INFEASIBLE;
    if (decision.outcome == PRUDENT_OUTCOME_INFEASIBLE &&
        task->fallbacks[FALLBACK_INFEASIBLE].count) {
        controller->planned = false;
        *reason = FALLBACK_INFEASIBLE;
    }
    return (prudent_decision){outside ? PRUDENT_OUTCOME_OUTSIDE_DATA : decision.outcome,
                              controller->planned ? decision.uncertainty : NAN};
}

prudent_decision prudent_controller_act(prudent_controller *controller, const double *state,
                                        double *action) {
    const Task *task = &controller->fitted->task;
    Clock clock = controller->clock;
    Deadline deadline = {.clock = clock,
                         .began = clock.read ? clock.read(clock.user) : 0,
                         .seconds = task->controller.deadline};
    double chosen[MAX_ACTIONS] = {0}, *last = controller->last_action;
    FallbackCase reason = FALLBACK_BAD_STATE;
    prudent_decision decision =
        decide(controller, state, clock.read ? &deadline : NULL, &reason, chosen);
    if (!controller->planned)
        fallback_act(task, reason, controller->observer.state, last, controller->parameters,
                     controller->observer.scratch, chosen);
    for (size_t a = 0; a < task->action.count; a++)
        action[a] = last[a] = task_limit_action(task, a, last[a], chosen[a]);
    return decision;
}

void prudent_controller_applied(prudent_controller *controller, const double *action) {
    for (size_t a = 0; a < controller->fitted->task.action.count; a++)
        if (isfinite(action[a]))
            controller->last_action[a] = action[a];
}

void prudent_controller_reset(prudent_controller *controller) {
    prudent_controller_reseed(controller, controller->seed);
}

void prudent_controller_reseed(prudent_controller *controller, uint64_t seed) {
    controller->seed = seed;
    controller->started = controller->planned = false;
    for (size_t a = 0; a < controller->fitted->task.action.count; a++)
        controller->last_action[a] = task_rest_action(&controller->fitted->task, a);
    controller->methods->reset(controller->self, seed);
}

prudent_status prudent_controller_set(prudent_controller *controller, const char *name,
                                      double value, prudent_error *error) {
    const Parameters *parameters = &controller->fitted->task.parameters;
    size_t index = FIND_NAME(*parameters, name);
    if (index == parameters->count) {
        Spelling spelling = {.word = name};
        for (size_t i = 0; i < parameters->count; i++)
            spelling_offer(&spelling, parameters->items[i].name.text);
        return spelling.nearest
                   ? FAIL(error, PRUDENT_BAD_INPUT,
                          "unknown parameter '%.80s'; the nearest is '%s'", name, spelling.nearest)
                   : FAIL(error, PRUDENT_BAD_INPUT, "unknown parameter '%.80s'; the task has none",
                          name);
    }
    if (!isfinite(value))
        return FAIL(error, PRUDENT_BAD_INPUT, "the parameter '%s' must be a finite number", name);
    TRY(parameter_check(&parameters->items[index], value, (Place){0}, error));
    if (controller->methods->suits && !controller->methods->suits(controller->fitted, index, value))
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "the policy was searched for with '%s' as it is; to search again, load it with "
                    "--set parameters.%s=VALUE",
                    name, name);
    controller->parameters[index] = value;
    return PRUDENT_OK;
}

bool controller_varies(const prudent_controller *controller, size_t parameter) {
    const Fitted *fitted = controller->fitted;
    const Parameter *range = &fitted->task.parameters.items[parameter];
    bool (*suits)(const Fitted *, size_t, double) = controller->methods->suits;
    return range->min < range->max && (!suits || (suits(fitted, parameter, range->min) &&
                                                  suits(fitted, parameter, range->max)));
}

size_t prudent_controller_states(const prudent_controller *controller) {
    return observed_count(&controller->fitted->task);
}

size_t prudent_controller_derived_states(const prudent_controller *controller) {
    return controller->fitted->task.derived.count;
}

size_t prudent_controller_actions(const prudent_controller *controller) {
    return controller->fitted->task.action.count;
}

const char *prudent_controller_state_name(const prudent_controller *controller, size_t index) {
    const Task *task = &controller->fitted->task;
    return index < task->state.count ? task->state.items[index].text : NULL;
}

const char *prudent_controller_action_name(const prudent_controller *controller, size_t index) {
    const Task *task = &controller->fitted->task;
    return index < task->action.count ? task->action.items[index].name.text : NULL;
}

double prudent_controller_period(const prudent_controller *controller) {
    return task_period(&controller->fitted->task);
}

prudent_plan prudent_controller_plan(prudent_controller *controller) {
    return controller->planned && controller->methods->plan
               ? controller->methods->plan(controller->self)
               : (prudent_plan){0};
}

prudent_status prudent_controller_predict(const prudent_controller *controller, size_t count,
                                          const double *state, const double *action, double *mean,
                                          double *epistemic_variance, double *aleatoric_variance,
                                          prudent_error *error) {
    const Model *model = &controller->fitted->model;
    const Task *task = &controller->fitted->task;
    if (!all_finite(state, count * model->states) || !all_finite(action, count * model->actions))
        return FAIL(error, PRUDENT_BAD_INPUT, "states and actions to predict from must be finite");
    Arena arena = {0};
    size_t width = model->actions + model->history;
    double *rows = ALLOCATE(&arena, double, count *width);
    TRY(arena_status(&arena, error));
    for (size_t i = 0; i < count; i++)
        for (size_t a = 0; a < model->actions; a++) {
            rows[i * width + a] = action[i * model->actions + a];
            for (size_t at = model->actions + a; at < width; at += history_block(task))
                rows[i * width + at] = rows[i * width + a];
        }
    Forecast forecast = {count, state, rows, model->states, width, NULL, NULL, NULL};
    forecast.next = mean;
    forecast.epistemic_variance = epistemic_variance;
    forecast.aleatoric_variance = aleatoric_variance;
    prudent_status status = model_forecast(model, &forecast, error);
    arena_free(&arena);
    return status;
}

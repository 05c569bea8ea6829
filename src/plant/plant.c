#include "plant/plant.h"

#include "core/numeric.h"
#include "data/observer.h"
#include "plant/environment.h"
#include "plant/integrate.h"
#include "task/calls.h"

#include <string.h>

static const double **point_at(Arena *arena, const double *values, size_t count) {
    const double **inputs = ALLOCATE(arena, const double *, count);
    for (size_t i = 0; inputs && values && i < count; i++)
        inputs[i] = &values[i];
    return inputs;
}

prudent_status plant_require(const Task *task, prudent_error *error) {
    if (!task_has_plant(task))
        return FAIL_AT(error, task_place(task, "plant"),
                       "the task has no plant: give it 'next' or 'rate' formulas under 'plant'");
    return PRUDENT_OK;
}

prudent_status plant_open(const Task *task, Arena *arena, Plant *plant, prudent_error *error) {
    TRY(plant_require(task, error));
    if (task->callbacks.step && task->evaluate.perturb.parameters > 0)
        return FAIL_AT(error, task_place(task, "evaluate.perturb.parameters"),
                       "an environment's parameters cannot be perturbed");
    Task *bound = arena_copy(arena, task, 1, sizeof *task);
    TRY(arena_status(arena, error));
    TRY(callbacks_bind(bound, NULL, arena, error));
    size_t slots = extra_slot(task) + task->plant.let.count;
    *plant = (Plant){
        .task = bound,
        .parameters = task_parameters(task, arena),
        .state = ALLOCATE(arena, double, extra_slot(task)),
        .inside = ALLOCATE(arena, bool, task->hazards.count),
        .seen = ALLOCATE(arena, double, task->state.count),
        .seen_next = ALLOCATE(arena, double, task->state.count),
        .sensor_sd = ALLOCATE(arena, double, task->state.count),
        .line = delay_line_create(task, arena),
        .working = ALLOCATE(arena, double, slots),
        .formula_scratch = ALLOCATE(arena, double, task_formula_scratch(bound)),
        .integrate_scratch = ALLOCATE(arena, double, INTEGRATE_SCRATCH * task->state.count),
    };
    plant->decision_inputs = point_at(arena, plant->state, extra_slot(task));
    plant->working_inputs = point_at(arena, plant->working, slots);
    TRY(arena_status(arena, error));
    plant->action = plant->state + action_slot(task);
    plant->next = plant->state + next_slot(task);
    for (size_t i = 0; i < task->state.count; i++)
        plant->sensor_sd[i] = task_state_number(task, &task->plant.sensor_sd, i, 0);
    return PRUDENT_OK;
}

prudent_status plant_resolve_dt(Task *task, prudent_error *error) {
    TRY(plant_require(task, error));
    if (!isnan(task->dt))
        return PRUDENT_OK;
    bool needed = task->plant.rate.count > 0;
    for (size_t i = 0; i < task->plant.let.count + task->plant.next.count; i++) {
        const Definition *formula = i < task->plant.let.count
                                        ? &task->plant.let.items[i]
                                        : &task->plant.next.items[i - task->plant.let.count];
        needed |= formula_reads(&formula->expression.formula, OP_PARAMETER, task->parameters.count);
    }
    if (needed && !task->callbacks.step)
        return FAIL_AT(error, task_place(task, "plant"), "this plant needs dt, the seconds a step");
    task->dt = 1;
    return PRUDENT_OK;
}

void plant_perturb(Plant *plant, Random *random) {
    const Task *task = plant->task;
    const Perturbation *perturb = &task->evaluate.perturb;
    double both = isnan(perturb->both) ? 0 : perturb->both;
    double sd = isnan(perturb->parameters) ? both : perturb->parameters;
    for (size_t i = 0; i < task->plant.parameters.count; i++) {
        double factor = 0;
        while (factor < 0.1) // a mass or a length must not vanish or change its sign
            factor = 1 + sd * random_normal(random);
        plant->parameters[plant_parameter_slot(task) + i] =
            factor * task->plant.parameters.items[i].value;
    }
    for (size_t i = 0; i < task->state.count; i++)
        plant->sensor_sd[i] = hypot(task_state_number(task, &task->plant.sensor_sd, i, 0),
                                    task_state_number(task, &perturb->sensors, i, both));
}

static void sense(Plant *plant) {
    for (size_t i = 0; i < plant->task->state.count; i++) {
        plant->seen[i] = plant->seen_next[i];
        plant->seen_next[i] = plant->next[i];
        if (plant->sensor_sd[i] > 0)
            plant->seen_next[i] += plant->sensor_sd[i] * random_normal(&plant->sensors);
    }
}

static void draw_start(Plant *plant, Random *random, const double *otherwise) {
    const Task *task = plant->task;
    for (size_t i = 0; i < task->state.count; i++) {
        size_t index = FIND_NAME(task->start, task->state.items[i].text);
        const Start *start = index < task->start.count ? &task->start.items[index] : NULL;
        if (!start)
            plant->next[i] = otherwise ? otherwise[i] : 0;
        else if (isnan(start->mean))
            plant->next[i] = start->min + (start->max - start->min) * random_uniform(random);
        else
            plant->next[i] =
                start->mean + (isnan(start->sd) ? 0 : start->sd) * random_normal(random);
    }
}

prudent_status plant_start(Plant *plant, Random *random, const double *otherwise,
                           prudent_error *error) {
    const Task *task = plant->task;
    if (task->callbacks.step)
        TRY(environment_reset(plant, random, error));
    else
        draw_start(plant, random, otherwise);
    derive_states(task, NULL, 0, plant->formula_scratch, plant->next);
    for (size_t a = 0; a < task->action.count; a++)
        plant->action[a] = task_rest_action(task, a);
    delay_line_fill(&plant->line, plant->action);
    plant->steps = 0;
    plant->terminated = plant->truncated = false;
    plant->sensors = random_stream(random->key, RANDOM_SENSORS, 0);
    sense(plant);
    return PRUDENT_OK;
}

static void evaluate_all(const Plant *plant, const Definitions *formulas, double *results) {
    for (size_t i = 0; i < formulas->count; i++)
        formula_evaluate(&formulas->items[i].expression.formula, plant->working_inputs,
                         plant->parameters, 1, plant->formula_scratch, &results[i]);
}

// Gives the next state or the rates, whichever the plant defines.
static void evaluate_dynamics(void *context, const double *state, double *results) {
    Plant *plant = context;
    const Task *task = plant->task;
    memcpy(plant->working, state, task->state.count * sizeof *state);
    evaluate_all(plant, &task->plant.let, plant->working + extra_slot(task));
    evaluate_all(plant, task->plant.rate.count ? &task->plant.rate : &task->plant.next, results);
}

static prudent_status step_by_callback(Plant *plant, prudent_error *error) {
    const Task *task = plant->task;
    double *next[MAX_STATES];
    for (size_t i = 0; i < task->state.count; i++) {
        plant->working[i] = plant->next[i];
        next[i] = &plant->next[i];
    }
    prudent_batch batch =
        task_batch(task, plant->working_inputs, plant->working_inputs + action_slot(task),
                   plant->parameters, 1);
    if (!task->callbacks.plant(task->callbacks.user, &batch, next))
        return FAIL(error, PRUDENT_FAILED, "the plant's callback failed");
    return PRUDENT_OK;
}

static prudent_status diverged(const Plant *plant, prudent_error *error) {
    const Task *task = plant->task;
    const Definitions *formulas = task->plant.rate.count ? &task->plant.rate : &task->plant.next;
    bool by_formulas = !task->callbacks.plant && !task->callbacks.step;
    const double *results =
        by_formulas && task->plant.rate.count ? plant->integrate_scratch : plant->next;
    size_t state = 0;
    while (state < task->state.count && isfinite(results[state]))
        state++;
    if (state == task->state.count)
        return FAIL_AT(error, task_place(task, "plant.rate"),
                       "plant.rate cannot be integrated over step %zu of an episode: it is too "
                       "stiff for dt, or grows without bound",
                       plant->steps + 1);
    const char *name = task->state.items[state].text;
    return FAIL_AT(error,
                   by_formulas ? formulas->items[state].name.place : task_place(task, "plant"),
                   "the plant's '%s' is not finite at step %zu of an episode, from %s = %g", name,
                   plant->steps + 1, name, plant->state[state]);
}

static prudent_status step(Plant *plant, prudent_error *error) {
    const Task *task = plant->task;
    bool integrated = true;
    if (task->callbacks.step)
        TRY(environment_step(plant, error));
    else if (task->callbacks.plant)
        TRY(step_by_callback(plant, error));
    else if (task->plant.rate.count)
        integrated = integrate(evaluate_dynamics, plant, task->state.count, task->dt, plant->next,
                               plant->integrate_scratch);
    else
        evaluate_dynamics(plant, plant->next, plant->next);
    if (!integrated || !all_finite(plant->next, task->state.count))
        return diverged(plant, error);
    plant->steps++;
    return PRUDENT_OK;
}

// An environment knows the truth of what the controller had to learn.
static bool holds(const Plant *plant, const Expression *condition, double signal) {
    return condition->origin == ORIGIN_LEARNT && !isnan(signal)
               ? signal > 0
               : plant_evaluate(plant, condition) != 0;
}

prudent_status plant_decide(Plant *plant, const double *action, prudent_error *error) {
    const Task *task = plant->task;
    memcpy(plant->state, plant->next, task->state.count * sizeof *action);
    memcpy(plant->action, action, task->action.count * sizeof *action);
    memcpy(plant->working + action_slot(task), action, task->action.count * sizeof *action);
    memset(plant->inside, 0, task->hazards.count * sizeof *plant->inside);
    delay_line_send(&plant->line, action);

    plant->signals = task->callbacks.step ? (Signals){0} : NO_SIGNALS;

    size_t done = 0;
    for (; done < task->repeat && !plant_ended(plant); done++) {
        // A callback stands for the rig itself, which has the delay already.
        if (!task->callbacks.plant && !task->callbacks.step)
            delay_line_effect(&plant->line, 0, done, task->repeat,
                              plant->working + action_slot(task));
        TRY(step(plant, error));
        derive_states(task, plant->state, (double)(done + 1) * task->dt, plant->formula_scratch,
                      plant->next);
        for (size_t i = 0; i < task->hazards.count; i++)
            plant->inside[i] |= holds(plant, &task->hazards.items[i].when, plant->signals.cost);
        plant->terminated = plant->signals.terminated > 0 ||
                            holds(plant, &task->terminate, plant->signals.terminated);
    }
    plant->whole = done == task->repeat;
    sense(plant);
    return PRUDENT_OK;
}

double plant_evaluate(const Plant *plant, const Expression *expression) {
    double value = 0;
    formula_evaluate(&expression->formula, plant->decision_inputs, plant->parameters, 1,
                     plant->formula_scratch, &value);
    return value;
}

void plant_reward(Plant *plant) {
    if (task_learns_reward(plant->task) && plant->task->callbacks.step)
        plant->reward = plant->signals.reward;
    else
        task_reward(plant->task, plant->decision_inputs, plant->parameters, 1,
                    plant->formula_scratch, &plant->reward);
}

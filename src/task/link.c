// Checks a task's settings against each other, and compiles its formulas.
#include "core/text.h"
#include "task/settings.h"

#include <math.h>
#include <string.h>

enum { MAX_KEEP_COLUMNS = 64 };

typedef struct {
    Task *task;
    Scope scope;
    Arena *arena;
    prudent_error *error;
} Linker;

static prudent_status declare(Linker *linker, Label name, Operation operation, size_t slot) {
    static const char *const RESERVED[] = {"and", "or", "not", "pi"};
    bool of_next =
        operation == OP_INPUT && slot >= next_slot(linker->task) && slot < extra_slot(linker->task);
    if (!text_is_name(name.text) ||
        strlen(name.text) > MAX_NAME_LENGTH + (of_next ? strlen("next_") : 0))
        return FAIL_AT(linker->error, name.place,
                       "'%.80s' cannot be a name: use up to %d letters, digits and underscores, "
                       "starting with a letter (data.columns maps a name to any column)",
                       name.text, MAX_NAME_LENGTH);
    bool taken = false;
    for (size_t i = 0; i < sizeof RESERVED / sizeof *RESERVED; i++)
        taken |= strcmp(RESERVED[i], name.text) == 0;
    for (size_t i = 0; i < linker->scope.count; i++)
        taken |= strcmp(linker->scope.symbols[i].name, name.text) == 0;
    if (taken)
        return FAIL_AT(linker->error, name.place, "the name '%s' is already in use", name.text);
    linker->scope.symbols[linker->scope.count++] = (Symbol){name.text, operation, slot};
    return PRUDENT_OK;
}

static prudent_status compile(Linker *linker, Expression *expression, const char *key) {
    if (!expression->source.text)
        return PRUDENT_OK;
    return formula_parse(expression->source.text, &linker->scope, expression->source.place, key,
                         linker->arena, &expression->formula, linker->error);
}

static prudent_status compile_named(Linker *linker, Expression *expression, const char *section,
                                    Label name) {
    char key[256];
    text_format(key, sizeof key, "%s.%s", section, name.text);
    return compile(linker, expression, key);
}

// Whether a reward or a condition is a word that stands for a formula, and is no name in scope.
static bool take_origin(const Linker *linker, Expression *expression) {
    const char *text = expression->source.text ? expression->source.text : "";
    for (size_t i = 0; i < linker->scope.count; i++)
        if (strcmp(linker->scope.symbols[i].name, text) == 0)
            return false;
    expression->origin = strcmp(text, "learn") == 0      ? ORIGIN_LEARNT
                         : strcmp(text, "callback") == 0 ? ORIGIN_CALLBACK
                                                         : ORIGIN_TEXT;
    return expression->origin != ORIGIN_TEXT;
}

// The scope starts afresh with the parameters and the states, whose names mean slots from `first`.
static prudent_status open_scope(Linker *linker, size_t first) {
    const Task *task = linker->task;
    linker->scope.count = linker->scope.capacity = 0;
    TRY(declare(linker, (Label){.text = "dt"}, OP_PARAMETER, task->parameters.count));
    for (size_t i = 0; i < task->state.count; i++)
        TRY(declare(linker, task->state.items[i], OP_INPUT, first + i));
    for (size_t i = 0; i < task->parameters.count; i++)
        TRY(declare(linker, task->parameters.items[i].name, OP_PARAMETER, i));
    return PRUDENT_OK;
}

static prudent_status declare_actions(Linker *linker) {
    const Task *task = linker->task;
    for (size_t i = 0; i < task->action.count; i++)
        TRY(declare(linker, task->action.items[i].name, OP_INPUT, action_slot(task) + i));
    return PRUDENT_OK;
}

static prudent_status declare_next_states(Linker *linker) {
    const Task *task = linker->task;
    for (size_t i = 0; i < task->state.count; i++) {
        Label name = task->state.items[i];
        name.text = arena_format(linker->arena, "next_%s", name.text);
        TRY(arena_status(linker->arena, linker->error));
        TRY(declare(linker, name, OP_INPUT, next_slot(task) + i));
    }
    return PRUDENT_OK;
}

// In a log, `keep` may read names that the task does not know: they are columns.
static prudent_status compile_keep(Linker *linker) {
    DataSettings *data = &linker->task->data;
    size_t known = linker->scope.count;
    const PlantSettings *plant = &linker->task->plant;
    bool logged = data->files.count || (!plant->next.count && !plant->rate.count);
    linker->scope.capacity = logged ? known + MAX_KEEP_COLUMNS : 0;
    linker->scope.next_slot = extra_slot(linker->task);
    TRY(compile(linker, &data->keep, "data.keep"));

    data->keep_columns.count = linker->scope.count - known;
    data->keep_columns.items = ALLOCATE(linker->arena, Label, data->keep_columns.count);
    TRY(arena_status(linker->arena, linker->error));
    for (size_t i = 0; i < data->keep_columns.count; i++)
        data->keep_columns.items[i] =
            (Label){linker->scope.symbols[known + i].name, data->keep.source.place};
    return PRUDENT_OK;
}

static prudent_status compile_goals(Linker *linker) {
    Task *task = linker->task;
    TRY(open_scope(linker, 0));
    TRY(declare_actions(linker));
    TRY(declare_next_states(linker));
    if (!take_origin(linker, &task->reward))
        TRY(compile(linker, &task->reward, "reward"));
    TRY(compile_keep(linker));

    TRY(open_scope(linker, next_slot(task)));
    TRY(declare_next_states(linker));
    if (!take_origin(linker, &task->terminate))
        TRY(compile(linker, &task->terminate, "terminate"));
    for (size_t h = 0; h < task->hazards.count; h++) {
        Hazard *hazard = &task->hazards.items[h];
        if (!take_origin(linker, &hazard->when))
            TRY(compile_named(linker, &hazard->when, "hazards", hazard->name));
    }
    return PRUDENT_OK;
}

static prudent_status find_state(const Linker *linker, Label name, const char *key, size_t *index) {
    const Labels *states = &linker->task->state;
    *index = FIND_NAME(*states, name.text);
    if (*index < states->count)
        return PRUDENT_OK;
    Spelling spelling = {.word = name.text};
    for (size_t i = 0; i < states->count; i++)
        spelling_offer(&spelling, states->items[i].text);
    return FAIL_AT(linker->error, name.place, "%s: '%.80s' is not a state; the nearest is '%s'",
                   key, name.text, spelling.nearest);
}

// What is aimed reads the state reached, as a hazard does.
static prudent_status compile_goal(Linker *linker, Goal *goal) {
    size_t state = 0;
    if (!goal->of.source.text)
        TRY(find_state(linker, goal->name, "controller.goal", &state));
    TRY(open_scope(linker, next_slot(linker->task)));
    TRY(compile_named(linker, &goal->of, "controller.goal", goal->name));
    return compile_named(linker, &goal->at, "controller.goal", goal->name);
}

static prudent_status check_by_state(const Linker *linker, const NamedNumbers *numbers,
                                     const char *key) {
    size_t state = 0;
    for (size_t i = 0; i < numbers->count; i++)
        if (strcmp(numbers->items[i].name.text, EVERY_STATE) != 0)
            TRY(find_state(linker, numbers->items[i].name, key, &state));
    return PRUDENT_OK;
}

static prudent_status check_noises(const Linker *linker) {
    const Task *task = linker->task;
    TRY(check_by_state(linker, &task->plant.sensor_sd, "plant.sensor_sd"));
    TRY(check_by_state(linker, &task->model.gp.min_noise_sd, "model.min_noise_sd"));
    TRY(check_by_state(linker, &task->evaluate.perturb.sensors, "evaluate.perturb.sensors"));
    if (task->evaluate.perturb.parameters > 0 && !task->plant.parameters.count)
        return FAIL_AT(linker->error, task_place(task, "evaluate.perturb.parameters"),
                       "evaluate.perturb.parameters needs plant.parameters to perturb");
    return PRUDENT_OK;
}

// A derived state reads only those before it, and no parameter: the model could not follow a
// change.
static prudent_status compile_derived(Linker *linker) {
    const Task *task = linker->task;
    linker->scope.count = linker->scope.capacity = 0;
    for (size_t s = 0; s < task->state.count; s++) {
        Derived *derived =
            s < observed_count(task) ? NULL : &task->derived.items[s - observed_count(task)];
        if (derived && !derived->rate.text == !derived->formula.source.text)
            return FAIL_AT(linker->error, derived->name.place,
                           "derived.%s needs either a formula or {rate: NAME}", derived->name.text);
        if (derived && derived->rate.text)
            TRY(find_state(linker, derived->rate, "derived", &derived->source));
        if (derived && derived->source >= s)
            return FAIL_AT(linker->error, derived->rate.place, "derived.%s must come after '%s'",
                           derived->name.text, derived->rate.text);
        if (derived)
            TRY(compile_named(linker, &derived->formula, "derived", derived->name));
        if (derived && (formula_reads(&task->data.keep.formula, OP_INPUT, s) ||
                        formula_reads(&task->data.keep.formula, OP_INPUT, next_slot(task) + s)))
            return FAIL_AT(
                linker->error, task->data.keep.source.place,
                "data.keep cannot read '%s', which is derived from the rows that are kept",
                derived->name.text);
        TRY(declare(linker, task->state.items[s], OP_INPUT, s));
    }
    return PRUDENT_OK;
}

static prudent_status compile_dynamics(Linker *linker, Definitions *given, const char *key) {
    const Task *task = linker->task;
    Definition *ordered = ALLOCATE(linker->arena, Definition, task->state.count);
    TRY(arena_status(linker->arena, linker->error));
    for (size_t i = 0; i < given->count; i++) {
        size_t state = 0;
        TRY(find_state(linker, given->items[i].name, key, &state));
        ordered[state] = given->items[i];
        TRY(compile_named(linker, &ordered[state].expression, key, ordered[state].name));
    }
    for (size_t i = 0; i < task->state.count; i++) {
        Label name = task->state.items[i];
        if (ordered[i].name.text)
            continue;
        if (i < task->measured.count)
            return FAIL_AT(linker->error, task_place(task, key), "%s has no formula for '%s'", key,
                           name.text);

        // An input stays as it starts, and a derived state is worked out after each step.
        ordered[i] = (Definition){
            name, {.source = {given == &task->plant.rate ? "0" : name.text, name.place}}};
        TRY(compile_named(linker, &ordered[i].expression, key, name));
    }
    given->count = task->state.count;
    given->items = ordered;
    return PRUDENT_OK;
}

static prudent_status compile_plant(Linker *linker) {
    Task *task = linker->task;
    PlantSettings *plant = &task->plant;
    if (!plant->next.count && !plant->rate.count && !plant->let.count && !plant->parameters.count)
        return PRUDENT_OK;
    if (!plant->next.count == !plant->rate.count)
        return FAIL_AT(linker->error, task_place(task, "plant"),
                       "a plant needs either 'next' or 'rate', and not both");

    TRY(open_scope(linker, 0));
    TRY(declare_actions(linker));
    for (size_t i = 0; i < plant->parameters.count; i++)
        TRY(declare(linker, plant->parameters.items[i].name, OP_PARAMETER,
                    plant_parameter_slot(task) + i));
    for (size_t i = 0; i < plant->let.count; i++) {
        Definition *let = &plant->let.items[i];
        TRY(compile_named(linker, &let->expression, "plant.let", let->name));
        TRY(declare(linker, let->name, OP_INPUT, extra_slot(task) + i));
    }
    return plant->next.count ? compile_dynamics(linker, &plant->next, "plant.next")
                             : compile_dynamics(linker, &plant->rate, "plant.rate");
}

static prudent_status check_states(const Linker *linker) {
    Task *task = linker->task;
    bool *is_angle = ALLOCATE(linker->arena, bool, task->state.count);
    TRY(arena_status(linker->arena, linker->error));
    task->is_angle = is_angle;
    size_t state = 0;
    for (size_t i = 0; i < task->angles.count; i++) {
        TRY(find_state(linker, task->angles.items[i], "angles", &state));
        if (is_angle[state])
            return FAIL_AT(linker->error, task->angles.items[i].place, "angles lists '%s' twice",
                           task->angles.items[i].text);
        is_angle[state] = true;
    }
    for (size_t i = 0; i < task->start.count; i++) {
        const Start *start = &task->start.items[i];
        TRY(find_state(linker, start->name, "start", &state));
        bool uniform = start->min <= start->max && isnan(start->mean) && isnan(start->sd);
        bool normal = !isnan(start->mean) && isnan(start->min) && isnan(start->max);
        if (!uniform && !normal)
            return FAIL_AT(linker->error, start->name.place,
                           "start.%s needs either {min, max}, with min <= max, or {mean, sd}",
                           start->name.text);
    }
    return PRUDENT_OK;
}

static prudent_status check_actions(const Task *task, prudent_error *error) {
    for (size_t i = 0; i < task->action.count; i++) {
        const Action *action = &task->action.items[i];
        if (action->min > action->max || !isfinite(action->max - action->min))
            return FAIL_AT(
                error, action->name.place,
                "action.%s: min (%g) must not be above max (%g), nor infinitely far below",
                action->name.text, action->min, action->max);
    }
    return PRUDENT_OK;
}

static prudent_status check_parameters(const Task *task, prudent_error *error) {
    for (size_t i = 0; i < task->parameters.count; i++) {
        const Parameter *parameter = &task->parameters.items[i];
        bool ranged = parameter->min < parameter->max && isfinite(parameter->max - parameter->min);
        if (!ranged && !(isnan(parameter->min) && isnan(parameter->max)))
            return FAIL_AT(error, parameter->name.place,
                           "parameters.%s: a range needs both min and max, with min < max",
                           parameter->name.text);
        TRY(parameter_check(parameter, parameter->value, parameter->name.place, error));
    }
    return PRUDENT_OK;
}

// `hold` is the action's own name, which in a fallback means its last value.
static prudent_status compile_fallback(Linker *linker, const Action *action, const char *key,
                                       Expression *expression) {
    const Task *task = linker->task;
    Label source = expression->source;
    if (strcmp(source.text, "hold") == 0) {
        if (FIND_NAME(task->parameters, "hold") < task->parameters.count ||
            FIND_NAME(task->state, "hold") < task->state.count)
            return FAIL_AT(linker->error, source.place,
                           "%s: 'hold' is also a name in this task; write '(hold)' for that, or "
                           "'%s' to hold the action",
                           key, action->name.text);
        expression->source.text = action->name.text;
    }
    TRY(compile_named(linker, expression, key, action->name));
    expression->source = source;
    double value = expression->formula.nodes->value;
    if (formula_is_constant(&expression->formula) &&
        !(value >= action->min && value <= action->max))
        return FAIL_AT(linker->error, source.place, "%s.%s is outside the action's bounds", key,
                       action->name.text);
    return PRUDENT_OK;
}

static prudent_status compile_fallbacks(Linker *linker, Definitions *given, const char *key) {
    const Task *task = linker->task;
    if (!given->count)
        return PRUDENT_OK;
    for (const Definition *item = given->items; item < given->items + given->count; item++)
        if (strcmp(item->name.text, EVERY_STATE) != 0 &&
            FIND_NAME(task->action, item->name.text) == task->action.count)
            return FAIL_AT(linker->error, item->name.place, "%s: '%.80s' is not an action", key,
                           item->name.text);
    Definition *ordered = ALLOCATE(linker->arena, Definition, task->action.count);
    TRY(arena_status(linker->arena, linker->error));
    TRY(open_scope(linker, 0));
    TRY(declare_actions(linker));
    for (size_t a = 0; a < task->action.count; a++) {
        const Action *action = &task->action.items[a];
        size_t index = FIND_NAME(*given, action->name.text);
        index = index < given->count ? index : FIND_NAME(*given, EVERY_STATE);
        ordered[a].name = action->name;
        if (index == given->count)
            continue;
        ordered[a].expression = given->items[index].expression;
        TRY(compile_fallback(linker, action, key, &ordered[a].expression));
    }
    *given = (Definitions){ordered, task->action.count};
    return PRUDENT_OK;
}

static prudent_status check_data(const Task *task, prudent_error *error) {
    const DataSettings *data = &task->data;
    if (data->files.count && data->collect)
        return FAIL_AT(error, task_place(task, "data.collect"),
                       "data takes either 'files' or 'collect', and not both");
    if (data->time.text && !isnan(data->period))
        return FAIL_AT(error, task_place(task, "data.period"),
                       "data takes either 'time' or 'period', and not both");
    if (!isnan(data->delay) && data->delay != task->delay &&
        (task->learn.episodes || (!data->files.count && task_has_plant(task))))
        return FAIL_AT(error, task_place(task, "data.delay"),
                       "data.delay is for logs alone; what comes from the plant has 'delay'");
    for (size_t i = 0; data->files.count && i < data->columns.count; i++) {
        const Label *name = &data->columns.items[i].name;
        char next[MAX_NAME_LENGTH + 8];
        text_format(next, sizeof next, "next_%s", name->text);
        const char *state = strncmp(name->text, "next_", 5) == 0 ? name->text + 5 : name->text;
        bool is_signal = false;
        for (size_t k = 0; k < sizeof SIGNAL_NAMES / sizeof *SIGNAL_NAMES; k++)
            is_signal |= strcmp(SIGNAL_NAMES[k], name->text) == 0;
        if (!is_signal && FIND_NAME(task->state, state) == task->state.count &&
            FIND_NAME(task->action, name->text) == task->action.count &&
            FIND_NAME(data->keep_columns, name->text) == data->keep_columns.count &&
            FIND_NAME(data->keep_columns, next) == data->keep_columns.count)
            return FAIL_AT(error, name->place,
                           "data.columns: '%.80s' is no state or action, and 'keep' does not read "
                           "it; write NAME: COLUMN",
                           name->text);
    }
    return PRUDENT_OK;
}

static prudent_status list_states(Task *task, Arena *arena, prudent_error *error) {
    size_t observed = observed_count(task), count = observed + task->derived.count;
    if (count > MAX_STATES)
        return FAIL_AT(error, task_place(task, "state"),
                       "there are more than %d states, inputs and derived states", MAX_STATES);
    if (task->data.history * (task->measured.count + task->action.count) > MAX_HISTORY)
        return FAIL_AT(error, task_place(task, "data.history"),
                       "data.history would give the model more than %d past values", MAX_HISTORY);
    task->state = (Labels){ALLOCATE(arena, Label, count), count};
    TRY(arena_status(arena, error));
    for (size_t s = 0; s < count; s++)
        task->state.items[s] = s >= observed       ? task->derived.items[s - observed].name
                               : is_input(task, s) ? task->inputs.items[s - task->measured.count]
                                                   : task->measured.items[s];
    return PRUDENT_OK;
}

prudent_status settings_link(Task *task, Arena *arena, prudent_error *error) {
    EnsembleSettings *ensemble = &task->model.ensemble;
    if (isnan(ensemble->holdout))
        ensemble->holdout = ensemble->epochs ? 0.05 : 0.1;
    TRY(list_states(task, arena, error));
    size_t names = 1 + extra_slot(task) + task->parameters.count + task->plant.parameters.count +
                   task->plant.let.count + MAX_KEEP_COLUMNS;
    Linker linker = {task, {.symbols = ALLOCATE(arena, Symbol, names)}, arena, error};
    TRY(arena_status(arena, error));
    TRY(compile_goals(&linker));
    for (size_t i = 0; i < task->controller.policy.goal.count; i++)
        TRY(compile_goal(&linker, &task->controller.policy.goal.items[i]));
    TRY(compile_derived(&linker));
    TRY(compile_plant(&linker));
    TRY(check_noises(&linker));
    TRY(check_states(&linker));
    TRY(check_actions(task, error));
    TRY(check_parameters(task, error));
    static const char *const FALLBACK_KEYS[FALLBACK_CASES] = {"fallback", "fallback_outside_data",
                                                              "fallback_infeasible"};
    for (size_t i = 0; i < FALLBACK_CASES; i++)
        TRY(compile_fallbacks(&linker, &task->fallbacks[i], FALLBACK_KEYS[i]));
    return check_data(task, error);
}

#include "task/task.h"

#include "core/numeric.h"
#include "core/text.h"
#include "task/settings.h"
#include "task/spaces.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char *const SIGNAL_NAMES[] = {"reward", "cost", "terminated", "truncated"};

typedef struct TaskStorage {
    atomic_size_t owners;
    Arena arena;
    Yaml *document;
    TaskSource source;
    const prudent_spaces *spaces; // or NULL
} TaskStorage;

// Of two keys that exclude each other, one given with --set displaces the file's other.
static void displace_alternatives(Yaml *root) {
    static const char *const PAIRS[][2] = {{"files", "collect"}, {"time", "period"}};
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
        Yaml *first = document_find(document_find(root, "data"), PAIRS[i][0]);
        Yaml *second = document_find(document_find(root, "data"), PAIRS[i][1]);
        if (first && second && first->overridden != second->overridden)
            (first->overridden ? second : first)->kind = YAML_NULL;
    }
}

// Spells each parameter out as a map, so that --set can change its value or its range alone.
static void spell_out_parameters(Yaml *root, Arena *arena) {
    const Yaml *map = document_find(root, "parameters");
    for (Yaml *item = map && map->kind == YAML_MAP ? map->first : NULL; item; item = item->next) {
        Yaml *value = item->kind == YAML_SCALAR ? arena_copy(arena, item, 1, sizeof *item) : NULL;
        if (!value)
            continue;
        value->key = "value";
        value->next = NULL;
        item->kind = YAML_MAP;
        item->first = value;
    }
}

// A lone number for a parameter replaces its value, and leaves its range.
static prudent_status override_key(Yaml *root, const char *assignment, Arena *arena,
                                   prudent_error *error) {
    static const char SECTION[] = "parameters.";
    if (strncmp(assignment, SECTION, strlen(SECTION)) != 0)
        return document_override(root, assignment, arena, error);
    const char *rest = assignment + strlen(SECTION);
    const char *name = arena_format(arena, "%.*s", (int)strcspn(rest, ".="), rest);
    TRY(arena_status(arena, error));
    spell_out_parameters(root, arena);
    const Yaml *before = document_find(document_find(root, "parameters"), name);
    TRY(document_override(root, assignment, arena, error));
    Yaml *after = document_find(document_find(root, "parameters"), name);
    if (!after || after->kind != YAML_SCALAR || !document_find(before, "min"))
        return PRUDENT_OK;
    spell_out_parameters(root, arena);
    TRY(arena_status(arena, error));
    for (Yaml *entry = before->first, *next = NULL; entry; entry = next) {
        next = entry->next;
        if (strcmp(entry->key, "value") != 0) {
            entry->next = after->first;
            after->first = entry;
        }
    }
    return PRUDENT_OK;
}

// Copies what the task is read from, for task_vary.
static void remember(const TaskSource *source, const prudent_spaces *spaces, TaskStorage *storage) {
    Arena *arena = &storage->arena;
    storage->source = (TaskSource){
        arena_format(arena, "%s", source->yaml), arena_format(arena, "%s", source->file),
        arena_format(arena, "%s", source->folder), text_list_join(source->overrides, NULL, arena)};
    if (!spaces)
        return;
    prudent_spaces copy = *spaces;
    if (copy.low && copy.high) {
        copy.low = arena_copy(arena, copy.low, copy.actions, sizeof *copy.low);
        copy.high = arena_copy(arena, copy.high, copy.actions, sizeof *copy.high);
    }
    storage->spaces = arena_copy(arena, &copy, 1, sizeof copy);
}

static prudent_status read_source(const TaskSource *source, const prudent_spaces *spaces,
                                  Task *task, prudent_error *error) {
    Arena *arena = &task->storage->arena;
    Place place = {.file = arena_format(arena, "%s", source->file)};
    remember(source, spaces, task->storage);
    TRY(arena_status(arena, error));
    TRY(document_parse(source->yaml, place.file, arena, &task->storage->document, error));
    Yaml *root = task->storage->document;
    if (root->kind != YAML_MAP)
        return FAIL_AT(error, place,
                       "this is not a task: it should hold keys such as 'state', 'action' and "
                       "'reward'");
    root->place = place;
    for (const char *const *override = source->overrides; override && *override; override++)
        TRY(override_key(root, *override, arena, error));
    displace_alternatives(root);
    if (spaces)
        TRY(spaces_complete(spaces, root, arena, error));
    TRY(settings_read(root, source->folder, arena, task, error));
    if (spaces)
        TRY(spaces_check(spaces, task, error));
    return settings_link(task, arena, error);
}

prudent_status task_read(const TaskSource *source, Task *task, prudent_error *error) {
    return task_read_for(source, NULL, task, error);
}

prudent_status task_read_for(const TaskSource *source, const prudent_spaces *spaces, Task *task,
                             prudent_error *error) {
    *task = (Task){.storage = calloc(1, sizeof(TaskStorage))};
    if (!task->storage)
        return FAIL_MEMORY(error);
    atomic_init(&task->storage->owners, 1);
    prudent_status status = read_source(source, spaces, task, error);
    if (status)
        task_release(task);
    return status;
}

prudent_status task_vary(const Task *base, const char *const *overrides, Task *task,
                         prudent_error *error) {
    *task = (Task){0};
    Arena arena = {0};
    TaskSource source = base->storage->source;
    source.overrides = text_list_join(source.overrides, overrides, &arena);
    prudent_status status = source.overrides
                                ? task_read_for(&source, base->storage->spaces, task, error)
                                : FAIL_MEMORY(error);
    arena_free(&arena);
    task->callbacks = base->callbacks;
    task->tables = base->tables;
    task->table_count = base->table_count;
    return status;
}

Task task_share(const Task *task) {
    task->storage->owners++;
    return *task;
}

void task_release(Task *task) {
    if (task->storage && --task->storage->owners == 0) {
        arena_free(&task->storage->arena);
        free(task->storage);
    }
    task->storage = NULL;
}

Place task_place(const Task *task, const char *key) {
    const Yaml *value = task->storage->document;
    Place place = value->place;
    char path[256], *rest = path;
    text_format(path, sizeof path, "%s", key);
    while (rest && (value = document_find(value, strsep(&rest, "."))))
        place = value->key_place;
    return place;
}

size_t find_name(const void *items, size_t count, size_t item_size, const char *name) {
    size_t index = 0;
    while (index < count &&
           strcmp(((const Label *)((const char *)items + index * item_size))->text, name) != 0)
        index++;
    return index;
}

double task_state_number(const Task *task, const NamedNumbers *numbers, size_t state,
                         double otherwise) {
    size_t index = FIND_NAME(*numbers, task->state.items[state].text);
    index = index < numbers->count ? index : FIND_NAME(*numbers, EVERY_STATE);
    return index < numbers->count ? numbers->items[index].value : otherwise;
}

double *task_parameters(const Task *task, Arena *arena) {
    const NamedNumbers *plant = &task->plant.parameters;
    double *values = ALLOCATE(arena, double, plant_parameter_slot(task) + plant->count);
    if (!values)
        return NULL;
    for (size_t i = 0; i < task->parameters.count; i++)
        values[i] = task->parameters.items[i].value;
    values[task->parameters.count] = task->dt;
    for (size_t i = 0; i < plant->count; i++)
        values[plant_parameter_slot(task) + i] = plant->items[i].value;
    return values;
}

prudent_status parameter_check(const Parameter *parameter, double value, Place place,
                               prudent_error *error) {
    if (value < parameter->min || value > parameter->max)
        return FAIL_AT(error, place,
                       "the parameter '%s' must be in its range, from %g to %g, not %g",
                       parameter->name.text, parameter->min, parameter->max, value);
    return PRUDENT_OK;
}

const Formula *task_fallback(const Task *task, FallbackCase reason, size_t action) {
    const Definitions lists[] = {task->fallbacks[reason], task->fallbacks[FALLBACK_BAD_STATE]};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i].count && lists[i].items[action].expression.formula.count)
            return &lists[i].items[action].expression.formula;
    return NULL;
}

double task_rest_action(const Task *task, size_t action) {
    const Formula *formula = task_fallback(task, FALLBACK_BAD_STATE, action);
    return formula && formula_is_constant(formula)
               ? formula->nodes->value
               : clamp(0, task->action.items[action].min, task->action.items[action].max);
}

double task_max_change(const Task *task, size_t action) {
    double rate = task->action.items[action].max_rate;
    return isnan(rate) ? INFINITY : rate * task_period(task);
}

double task_limit_action(const Task *task, size_t action, double last, double wanted) {
    double most = task_max_change(task, action);
    return clamp(clamp(wanted, last - most, last + most), task->action.items[action].min,
                 task->action.items[action].max);
}

size_t task_formula_scratch(const Task *task) {
    const Definitions lists[] = {task->plant.let,
                                 task->plant.next,
                                 task->plant.rate,
                                 task->fallbacks[FALLBACK_BAD_STATE],
                                 task->fallbacks[FALLBACK_OUTSIDE_DATA],
                                 task->fallbacks[FALLBACK_INFEASIBLE]};
    size_t most = formula_scratch(&task->reward.formula);
    most = MAX(most, formula_scratch(&task->terminate.formula));
    most = MAX(most, formula_scratch(&task->data.keep.formula));
    for (size_t i = 0; i < task->hazards.count; i++)
        most = MAX(most, formula_scratch(&task->hazards.items[i].when.formula));
    for (size_t i = 0; i < task->derived.count; i++)
        most = MAX(most, formula_scratch(&task->derived.items[i].formula.formula));
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            most = MAX(most, formula_scratch(&lists[list].items[i].expression.formula));
    return most;
}

bool task_has_learnt_hazard(const Task *task) {
    bool any = false;
    for (size_t h = 0; h < task->hazards.count; h++)
        any |= task->hazards.items[h].when.origin == ORIGIN_LEARNT;
    return any;
}

void task_reward(const Task *task, const double *const *inputs, const double *parameters,
                 size_t count, double *scratch, double *reward) {
    if (!task->callbacks.reward) {
        formula_evaluate(&task->reward.formula, inputs, parameters, count, scratch, reward);
        return;
    }
    prudent_batch batch = task_batch(task, inputs, inputs + action_slot(task), parameters, count);
    if (!omp_in_parallel()) {
        task->callbacks.reward(task->callbacks.user, &batch, inputs + next_slot(task), reward);
        return;
    }
#pragma omp critical(prudent_reward)
    task->callbacks.reward(task->callbacks.user, &batch, inputs + next_slot(task), reward);
}

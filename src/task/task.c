#include "task/task.h"

#include "core/numeric.h"
#include "core/text.h"
#include "task/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct TaskStorage {
    atomic_size_t owners;
    Arena arena;
    Yaml *document;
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

static prudent_status read_source(const TaskSource *source, Task *task, prudent_error *error) {
    Arena *arena = &task->storage->arena;
    Place place = {.file = arena_format(arena, "%s", source->file)};
    TRY(arena_status(arena, error));
    TRY(document_parse(source->yaml, place.file, arena, &task->storage->document, error));
    Yaml *root = task->storage->document;
    if (root->kind != YAML_MAP)
        return FAIL_AT(error, place,
                       "this is not a task: it should hold keys such as 'state', 'action' and "
                       "'reward'");
    root->place = place;
    for (const char *const *override = source->overrides; override && *override; override++)
        TRY(document_override(root, *override, arena, error));
    displace_alternatives(root);
    TRY(settings_read(root, source->folder, arena, task, error));
    return settings_link(task, arena, error);
}

prudent_status task_read(const TaskSource *source, Task *task, prudent_error *error) {
    *task = (Task){.storage = calloc(1, sizeof(TaskStorage))};
    if (!task->storage)
        return FAIL_MEMORY(error);
    atomic_init(&task->storage->owners, 1);
    prudent_status status = read_source(source, task, error);
    if (status)
        task_release(task);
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

double task_fallback(const Task *task, size_t action) {
    const Action *bounds = &task->action.items[action];
    size_t given = FIND_NAME(task->fallback, bounds->name.text);
    return given < task->fallback.count ? task->fallback.items[given].value
                                        : clamp(0, bounds->min, bounds->max);
}

size_t task_formula_scratch(const Task *task) {
    const Definitions lists[] = {task->plant.let, task->plant.next, task->plant.rate};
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

void task_reward(const Task *task, const double *const *inputs, const double *parameters,
                 size_t count, double *scratch, double *reward) {
    if (!task->callbacks.reward) {
        formula_evaluate(&task->reward.formula, inputs, parameters, count, scratch, reward);
        return;
    }
    prudent_batch batch = {count, inputs, inputs + action_slot(task), parameters};
#pragma omp critical(prudent_reward)
    task->callbacks.reward(task->callbacks.user, &batch, inputs + next_slot(task), reward);
}

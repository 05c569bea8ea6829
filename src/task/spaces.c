#include "task/spaces.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

// Adds an entry with no value at the end of a map or a list, or returns NULL.
static Yaml *append(Yaml *parent, const char *key, Arena *arena) {
    Yaml **link = &parent->first;
    while (*link)
        link = &(*link)->next;
    Yaml entry = {.place = parent->place, .key = key, .key_place = parent->place};
    return *link = arena_copy(arena, &entry, 1, sizeof entry);
}

// The entry of a map, made a `kind` if it is absent. NULL unless it then is one.
static Yaml *entry_of(Yaml *map, const char *key, YamlKind kind, Arena *arena) {
    Yaml *entry = map ? map->first : NULL;
    while (entry && strcmp(entry->key, key) != 0)
        entry = entry->next;
    entry = entry || !map ? entry : append(map, key, arena);
    if (entry && entry->kind == YAML_NULL)
        *entry = (Yaml){kind, .place = entry->place, .key = key, .key_place = entry->key_place,
                        .next = entry->next};
    return entry && entry->kind == kind ? entry : NULL;
}

static void offer_number(Yaml *map, const char *key, double value, Arena *arena) {
    Yaml *entry = isfinite(value) ? entry_of(map, key, YAML_SCALAR, arena) : NULL;
    if (entry && !entry->text)
        entry->text = arena_format(arena, "%s", text_from_number(value).text);
}

static void offer_names(Yaml *root, const char *key, char letter, size_t count, Arena *arena) {
    Yaml *list = document_find(root, key) ? NULL : entry_of(root, key, YAML_LIST, arena);
    for (size_t i = 0; list && i < count && !arena->exhausted; i++) {
        Yaml *item = append(list, NULL, arena);
        if (item)
            *item =
                (Yaml){YAML_SCALAR, arena_format(arena, "%c%zu", letter, i), .place = list->place};
    }
}

// `action: u` and `action: [u, v]` become maps from those names.
static void make_named(Yaml *action, Arena *arena) {
    Yaml *lone = action->kind == YAML_SCALAR ? append(action, NULL, arena) : NULL;
    if (lone)
        lone->text = action->text;
    for (Yaml *item = action->first; action->kind != YAML_MAP && item; item = item->next)
        *item = (Yaml){YAML_NULL, .place = item->place, .key = item->text ? item->text : "",
                       .key_place = item->place, .next = item->next};
    action->kind = YAML_MAP;
}

prudent_status spaces_complete(const prudent_spaces *spaces, Yaml *root, Arena *arena,
                               prudent_error *error) {
    if (spaces->states > MAX_STATES || spaces->actions > MAX_ACTIONS)
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "there are %zu observed values and %zu actions; the limits are %d and %d",
                    spaces->states, spaces->actions, MAX_STATES, MAX_ACTIONS);
    offer_names(root, "state", 's', spaces->states, arena);
    offer_names(root, "action", 'a', spaces->actions, arena);
    Yaml *actions = document_find(root, "action");
    if (actions)
        make_named(actions, arena);
    Yaml *action = actions && spaces->low && spaces->high ? actions->first : NULL;
    for (size_t a = 0; action && a < spaces->actions; a++, action = action->next) {
        action->kind = action->kind == YAML_NULL ? YAML_MAP : action->kind;
        Yaml *bounds = action->kind == YAML_MAP ? action : NULL;
        offer_number(bounds, "min", spaces->low[a], arena);
        offer_number(bounds, "max", spaces->high[a], arena);
    }
    if (spaces->dt > 0)
        offer_number(root, "dt", spaces->dt, arena);
    if (spaces->steps)
        offer_number(entry_of(root, "plant", YAML_MAP, arena), "steps", (double)spaces->steps,
                     arena);
    return arena_status(arena, error);
}

prudent_status spaces_check(const prudent_spaces *spaces, const Task *task, prudent_error *error) {
    if (observed_count(task) != spaces->states)
        return FAIL_AT(error, task_place(task, "state"),
                       "an observation has %zu values, and the task names %zu states and inputs; "
                       "name each value, in order",
                       spaces->states, observed_count(task));
    if (task->action.count != spaces->actions)
        return FAIL_AT(error, task_place(task, "action"),
                       "an action has %zu values, and the task names %zu", spaces->actions,
                       task->action.count);

    // Most spaces hold their bounds in single precision.
    for (size_t a = 0; spaces->low && spaces->high && !spaces->logged && a < spaces->actions; a++) {
        const Action *action = &task->action.items[a];
        if (action->min < spaces->low[a] - 1e-6 * fabs(spaces->low[a]) ||
            action->max > spaces->high[a] + 1e-6 * fabs(spaces->high[a]))
            return FAIL_AT(error, action->name.place,
                           "action.%s is from %g to %g, but the action space allows only %g to %g",
                           action->name.text, action->min, action->max, spaces->low[a],
                           spaces->high[a]);
    }
    return PRUDENT_OK;
}

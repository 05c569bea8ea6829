// From a document to a task, by the table of settings.
#include "core/text.h"
#include "task/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder;
    Arena *arena;
    Task *task;
    prudent_error *error;
} Reader;

// A value and its row. The key has the user's names where the row's path has NAME.
typedef struct {
    const Setting *setting;
    const Yaml *value;
    const char *key;
} Entry;

enum { MAX_COUNTS = 8 };

static prudent_status wrong(const Reader *reader, Entry entry, const char *wanted) {
    const Yaml *value = entry.value;
    if (value->kind == YAML_SCALAR)
        return FAIL_AT(reader->error, value->place, "%s must be %s, not '%.80s'", entry.key, wanted,
                       value->text);
    return FAIL_AT(reader->error, value->place, "%s must be %s, not %s", entry.key, wanted,
                   value->kind == YAML_MAP    ? "a map"
                   : value->kind == YAML_LIST ? "a list"
                                              : "empty");
}

static bool is_auto(Entry entry) {
    const char *fallback = entry.setting->fallback;
    return entry.value->kind == YAML_SCALAR && text_equal_folded(entry.value->text, "auto") &&
           fallback && strcmp(fallback, "auto") == 0;
}

// A number may be written as a formula without names, such as -pi / 2.
static double constant_value(const Reader *reader, const Yaml *value) {
    double number = NAN;
    Formula formula = {0};
    if (value->kind != YAML_SCALAR)
        return NAN;
    if (text_to_number(value->text, &number))
        return number;
    if (formula_parse(value->text, &(Scope){0}, value->place, "", reader->arena, &formula, NULL))
        return NAN;
    return formula.nodes[formula.count - 1].value;
}

static prudent_status read_number(const Reader *reader, Entry entry, bool whole, double *number) {
    const Setting *setting = entry.setting;
    *number = constant_value(reader, entry.value);
    bool bounded = setting->min != 0 || setting->max != 0;
    bool too_low = setting->above_min ? *number <= setting->min : *number < setting->min;
    if (isfinite(*number) && (!whole || *number == floor(*number)) &&
        (!bounded || (!too_low && *number <= setting->max)))
        return PRUDENT_OK;

    char least[48] = "", most[48] = "", wanted[160];
    if (bounded)
        text_format(least, sizeof least, setting->above_min ? " above %.16g" : " of at least %.16g",
                    setting->min);
    if (bounded && isfinite(setting->max))
        text_format(most, sizeof most, " and at most %.16g", setting->max);
    bool may_be_auto = setting->fallback && strcmp(setting->fallback, "auto") == 0;
    text_format(wanted, sizeof wanted, "%s%s%s%s", may_be_auto ? "auto or " : "",
                whole ? "a whole number" : "a number", least, most);
    return wrong(reader, entry, wanted);
}

static prudent_status read_count(const Reader *reader, Entry entry, size_t *count) {
    double number = 0;
    TRY(read_number(reader, entry, true, &number));
    *count = (size_t)number;
    return PRUDENT_OK;
}

static prudent_status read_choice(const Reader *reader, Entry entry, int *choice) {
    static const char *const SYNONYMS[][2] = {
        {"yes", "true"}, {"on", "true"}, {"no", "false"}, {"off", "false"}};
    const char *text = entry.value->kind == YAML_SCALAR ? entry.value->text : "";
    for (size_t i = 0; i < sizeof SYNONYMS / sizeof *SYNONYMS; i++)
        text = text_equal_folded(text, SYNONYMS[i][0]) ? SYNONYMS[i][1] : text;
    for (*choice = 0; *setting_choice(entry.setting, *choice).text; ++*choice)
        if (text_equal_folded(setting_choice(entry.setting, *choice).text, text))
            return PRUDENT_OK;
    char wanted[160];
    text_format(wanted, sizeof wanted, "one of (%s)", entry.setting->choices);
    return wrong(reader, entry, wanted);
}

static prudent_status read_label(const Reader *reader, Entry entry, Label *label) {
    if (entry.value->kind != YAML_SCALAR || !*entry.value->text)
        return wrong(reader, entry,
                     entry.setting->type == SETTING_FORMULA ? "a formula"
                     : entry.setting->type == SETTING_PATHS ? "a file's path"
                                                            : "a name");
    *label = (Label){entry.value->text, entry.value->place};
    return PRUDENT_OK;
}

// Paths are made absolute, so that the task means the same wherever it is written again.
static prudent_status read_path(const Reader *reader, Entry entry, Label *label) {
    TRY(read_label(reader, entry, label));
    if (label->text[0] == '/')
        return PRUDENT_OK;
    char *folder = realpath(entry.value->overridden ? "." : reader->folder, NULL);
    if (!folder)
        return FAIL_AT(reader->error, label->place, "cannot find the folder that this is in");
    label->text = arena_format(reader->arena, "%s/%s", folder, label->text);
    free(folder);
    return arena_status(reader->arena, reader->error);
}

static prudent_status check_length(const Reader *reader, Entry entry, size_t length, double min,
                                   double max) {
    if ((double)length < min)
        return FAIL_AT(reader->error, entry.value->place, "%s must not be empty", entry.key);
    if ((double)length > max)
        return FAIL_AT(reader->error, entry.value->place,
                       "%s has more than the limit of %g entries", entry.key, max);
    return PRUDENT_OK;
}

// A lone value counts as a list of one.
static prudent_status read_list(const Reader *reader, Entry entry, void *field) {
    const Setting *setting = entry.setting;
    bool counts = setting->type == SETTING_COUNTS, lone = entry.value->kind != YAML_LIST;
    size_t size = counts ? sizeof(size_t) : sizeof(Label);
    AnyList list = {.count = lone};
    for (const Yaml *item = entry.value->first; !lone && item; item = item->next)
        list.count++;
    TRY(check_length(reader, entry, list.count, setting->min, counts ? MAX_COUNTS : setting->max));
    list.items = arena_allocate(reader->arena, list.count, size);
    TRY(arena_status(reader->arena, reader->error));

    entry.value = lone ? entry.value : entry.value->first;
    for (size_t i = 0; i < list.count && entry.value; i++, entry.value = entry.value->next) {
        void *item = list.items + i * size;
        TRY(counts                           ? read_count(reader, entry, item)
            : setting->type == SETTING_PATHS ? read_path(reader, entry, item)
                                             : read_label(reader, entry, item));
    }
    memcpy(field, &list, sizeof list);
    return PRUDENT_OK;
}

static prudent_status unknown_key(const Reader *reader, Entry section, const Yaml *value) {
    Spelling spelling = {.word = value->key};
    for (const Setting *row = NULL; (row = setting_next_child(section.setting, row));)
        if (setting_applies(row, reader->task))
            spelling_offer(&spelling, setting_key(row));
    for (size_t i = 0; i < SETTING_ROWS && spelling.distance > 1; i++)
        if (strcmp(setting_key(&SETTINGS[i]), value->key) == 0)
            spelling = (Spelling){.nearest = SETTINGS[i].path};
    return FAIL_AT(reader->error, value->key_place,
                   "unknown key '%.80s'%s%s; the nearest known key is '%s'", value->key,
                   section.setting ? " in " : "", section.key, spelling.nearest);
}

static prudent_status check_key(const Reader *reader, Entry section, const Yaml *value) {
    const Setting *other_kind = NULL;
    for (const Setting *row = NULL; (row = setting_next_child(section.setting, row));) {
        if (strcmp(setting_key(row), value->key) != 0)
            continue;
        if (setting_applies(row, reader->task))
            return PRUDENT_OK;
        other_kind = row;
    }
    if (!other_kind)
        return unknown_key(reader, section, value);

    // Choosing another kind with --set leaves the file's settings for the old one behind.
    const Yaml *kind = document_find(section.value, "kind");
    if (value->kind == YAML_NULL || (kind && kind->overridden && !value->overridden))
        return PRUDENT_OK;
    return FAIL_AT(reader->error, value->key_place, "%s applies only with 'kind: %s'",
                   other_kind->path, other_kind->kind);
}

// Kinds share some keys, such as `epochs`, which mean something else to each.
static bool was_for_another_kind(const Setting *row, const Yaml *section, const Yaml *value) {
    const Yaml *kind = document_find(section, "kind");
    if (!row->kind || !value || value->overridden || !kind || !kind->overridden)
        return false;
    return !text_equal_folded(kind->file_text ? kind->file_text : setting_kind(row)->fallback,
                              row->kind);
}

// NOLINTBEGIN(misc-no-recursion): the table limits the depth.
static prudent_status read_entry(const Reader *reader, Entry entry, char *base);

static prudent_status read_child(const Reader *reader, Entry parent, const Setting *row,
                                 const char *name, const Yaml *value, char *base) {
    char key[256];
    text_format(key, sizeof key, strcmp(name, EVERY_STATE) == 0 ? "%s" : "%s%s%s", parent.key,
                parent.setting ? "." : "", name);
    Yaml absent = {.place = parent.value->key ? parent.value->key_place : parent.value->place};
    if (!value && row->fallback)
        absent = (Yaml){.kind = YAML_SCALAR, .text = row->fallback, .place = absent.place};
    return read_entry(reader, (Entry){row, value ? value : &absent, key}, base);
}

static prudent_status read_section(const Reader *reader, Entry entry, char *base) {
    const Yaml *map = entry.value;
    const char *shorthand = entry.setting ? entry.setting->shorthand : NULL;
    bool lone = map->kind == YAML_SCALAR && shorthand;
    if (map->kind != YAML_MAP && map->kind != YAML_NULL && !lone)
        return wrong(reader, entry, "a map of keys and values");

    // The kind decides which keys are known, and a misspelt key explains a missing one.
    for (const Setting *row = NULL; (row = setting_next_child(entry.setting, row));)
        if (strcmp(setting_key(row), "kind") == 0)
            TRY(read_child(reader, entry, row, "kind", document_find(map, "kind"), base));
    for (const Yaml *value = map->first; value; value = value->next)
        TRY(check_key(reader, entry, value));

    for (const Setting *row = NULL; (row = setting_next_child(entry.setting, row));) {
        const char *name = setting_key(row);
        const Yaml *value = lone && strcmp(name, shorthand) == 0 ? map : document_find(map, name);
        if (setting_applies(row, reader->task))
            TRY(read_child(reader, entry, row, name,
                           was_for_another_kind(row, map, value) ? NULL : value, base));
    }
    return PRUDENT_OK;
}

// Only --set can remove an item; in a file, a name with no value is a slip.
static bool is_removed(const Yaml *item) {
    return item->kind == YAML_NULL && item->overridden;
}

static prudent_status read_named(const Reader *reader, Entry entry, void *field) {
    const Setting *setting = entry.setting, *row = setting_next_child(setting, NULL);
    Yaml lone = *entry.value, map = {.kind = YAML_MAP, .place = lone.place, .first = &lone};
    if (lone.kind == YAML_SCALAR && setting->shorthand) {
        lone.key = setting->shorthand;
        lone.next = NULL;
        entry.value = &map;
    }
    if (entry.value->kind != YAML_MAP)
        return wrong(reader, entry, "a map from names to values");
    AnyList list = {0};
    for (const Yaml *value = entry.value->first; value; value = value->next)
        list.count += !is_removed(value);
    TRY(check_length(reader, entry, list.count, setting->min, setting->max));
    char *item = list.items = arena_allocate(reader->arena, list.count, setting->item_size);
    TRY(arena_status(reader->arena, reader->error));
    memcpy(field, &list, sizeof list);

    for (const Yaml *value = entry.value->first; value; value = value->next) {
        if (is_removed(value))
            continue;
        memcpy(item, &(Label){value->key, value->key_place}, sizeof(Label));
        TRY(read_child(reader, entry, row, value->key, value, item));
        item += setting->item_size;
    }
    return PRUDENT_OK;
}

static prudent_status read_entry(const Reader *reader, Entry entry, char *base) {
    const Setting *setting = entry.setting;
    void *field = base + setting->offset;
    if (entry.value->kind == YAML_NULL && setting->required)
        return FAIL_AT(reader->error, entry.value->place, "%s is missing", entry.key);
    if (setting->type != SETTING_SECTION && (entry.value->kind == YAML_NULL || is_auto(entry))) {
        if (setting->type == SETTING_NUMBER)
            *(double *)field = NAN;
        return PRUDENT_OK;
    }

    switch (setting->type) {
    case SETTING_SECTION: return read_section(reader, entry, base);
    case SETTING_NAMED: return read_named(reader, entry, field);
    case SETTING_NUMBER: return read_number(reader, entry, false, field);
    case SETTING_COUNT: return read_count(reader, entry, field);
    case SETTING_CHOICE: return read_choice(reader, entry, field);
    case SETTING_TEXT:
    case SETTING_FORMULA: return read_label(reader, entry, field);
    case SETTING_REFUSED:
        return FAIL_AT(reader->error, entry.value->key_place, "%s is refused: %s", entry.key,
                       setting->help);
    default: return read_list(reader, entry, field);
    }
}
// NOLINTEND(misc-no-recursion)

prudent_status settings_read(const Yaml *root, const char *folder, Arena *arena, Task *task,
                             prudent_error *error) {
    Reader reader = {folder, arena, task, error};
    prudent_status status = read_section(&reader, (Entry){NULL, root, ""}, (char *)task);
    return arena->exhausted ? FAIL_MEMORY(error) : status;
}

#include "task/document.h"

#include <string.h>
#include <yaml.h>

typedef struct Anchor {
    struct Anchor *previous;
    const char *name;
    const Yaml *value;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; // the next one to be used
    const char *text, *file;
    bool overriding; // then places have no line, since the text is in the name
    size_t values, anchor_count;
    Anchor *anchors;
    Arena *arena;
    prudent_error *error;
} Reader;

static Place place_of(const Reader *reader, yaml_mark_t mark) {
    return reader->overriding ? (Place){.file = reader->file}
                              : (Place){reader->file, (long)mark.line + 1, (long)mark.column + 1};
}

static prudent_status advance(Reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return PRUDENT_OK;
    if (parser->error == YAML_MEMORY_ERROR)
        return FAIL_MEMORY(reader->error);
    if (parser->error == YAML_READER_ERROR) {
        Place place = {reader->file, 1, 0};
        for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
            place.line += reader->text[i] == '\n';
        return FAIL_AT(reader->error, place, "this is not UTF-8 text: %s", parser->problem);
    }
    Place place = place_of(reader, parser->problem_mark);
    if (parser->context)
        return FAIL_AT(reader->error, place, "bad YAML: %s, %s that starts on line %zu",
                       parser->problem, parser->context, parser->context_mark.line + 1);
    return FAIL_AT(reader->error, place, "bad YAML: %s%s", parser->problem,
                   strstr(parser->problem, "not allowed")
                       ? "; check the indentation, and put quotes around a value that starts with "
                         "'- ' or holds ': '"
                       : "");
}

static prudent_status new_value(Reader *reader, int depth, Yaml **value) {
    Place place = place_of(reader, reader->event.start_mark);
    if (depth > MAX_YAML_DEPTH)
        return FAIL_AT(reader->error, place, "values are nested more than %d deep", MAX_YAML_DEPTH);
    if (++reader->values > MAX_YAML_VALUES)
        return FAIL_AT(reader->error, place, "there are more than %d values", MAX_YAML_VALUES);
    *value = ALLOCATE(reader->arena, Yaml, 1);
    if (!*value)
        return FAIL_MEMORY(reader->error);
    **value = (Yaml){.place = place, .overridden = reader->overriding};
    return PRUDENT_OK;
}

static prudent_status read_scalar(Reader *reader, Yaml *value) {
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return FAIL_AT(reader->error, value->place, "the text holds a NUL character");
    bool is_null = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || strcmp(text, "~") == 0 || strcmp(text, "null") == 0);
    value->kind = is_null ? YAML_NULL : YAML_SCALAR;
    value->text = arena_format(reader->arena, "%s", text);
    return arena_status(reader->arena, reader->error);
}

// YAML cuts `{when: max(a, b)}` at the comma, which leaves a bracket open.
static bool is_cut_formula(const Yaml *value) {
    int open = 0;
    for (const char *c = value->kind == YAML_SCALAR ? value->text : ""; *c; c++)
        open += (*c == '(') - (*c == ')');
    return open > 0;
}

static prudent_status check_entry(const Reader *reader, const Yaml *map, const Yaml *key) {
    if (!key->text)
        return FAIL_AT(reader->error, key->place, "a key must be a plain name");
    size_t count = 1;
    for (const Yaml *entry = map->first; entry; entry = entry->next, count++) {
        if (!entry->next && is_cut_formula(entry) && entry->place.line == key->place.line)
            return FAIL_AT(reader->error, entry->place,
                           "%s: inside { } a formula with a comma needs quotes around it",
                           entry->key);
        if (strcmp(entry->key, key->text) == 0)
            return FAIL_AT(reader->error, key->place, "the key '%s' is given twice", key->text);
    }
    if (count > MAX_YAML_KEYS)
        return FAIL_AT(reader->error, key->place, "there are more than %d keys", MAX_YAML_KEYS);
    return PRUDENT_OK;
}

// NOLINTBEGIN(misc-no-recursion): new_value limits the depth.
static prudent_status read_value(Reader *reader, int depth, Yaml **value);

// An alias gets its own copy, which counts against the limits and can be overridden alone.
static prudent_status copy_value(Reader *reader, const Yaml *from, int depth, Yaml *to) {
    *to = *from;
    to->next = NULL;
    Yaml **link = &to->first;
    for (const Yaml *child = from->first; child; child = child->next, link = &(*link)->next) {
        TRY(new_value(reader, depth + 1, link));
        TRY(copy_value(reader, child, depth + 1, *link));
    }
    return PRUDENT_OK;
}

static prudent_status read_alias(Reader *reader, int depth, Yaml *value) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (const Anchor *anchor = reader->anchors; anchor; anchor = anchor->previous)
        if (strcmp(anchor->name, name) == 0)
            return copy_value(reader, anchor->value, depth, value);
    return FAIL_AT(reader->error, value->place, "no value was named &%s before this", name);
}

static prudent_status read_children(Reader *reader, int depth, Yaml *parent) {
    bool is_map = reader->event.type == YAML_MAPPING_START_EVENT;
    parent->kind = is_map ? YAML_MAP : YAML_LIST;
    TRY(advance(reader));
    for (Yaml **link = &parent->first;
         reader->event.type != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT);
         link = &(*link)->next) {
        Yaml *key = NULL;
        if (is_map) {
            TRY(read_value(reader, depth + 1, &key));
            TRY(check_entry(reader, parent, key));
        }
        TRY(read_value(reader, depth + 1, link));
        (*link)->key = key ? key->text : NULL;
        (*link)->key_place = key ? key->place : (*link)->place;
    }
    return PRUDENT_OK;
}

static prudent_status read_value(Reader *reader, int depth, Yaml **value) {
    TRY(new_value(reader, depth, value));
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) {
        TRY(read_alias(reader, depth, *value));
        return advance(reader);
    }

    // The three other kinds of event begin with the same two fields.
    if (event->data.scalar.tag)
        return FAIL_AT(reader->error, (*value)->place,
                       "YAML reads '!' as a tag; in a formula, write 'not'");
    const char *name = (const char *)event->data.scalar.anchor;
    name = name ? arena_format(reader->arena, "%s", name) : NULL;
    TRY(event->type == YAML_SCALAR_EVENT ? read_scalar(reader, *value)
                                         : read_children(reader, depth, *value));
    if (name) {
        if (++reader->anchor_count > MAX_YAML_KEYS)
            return FAIL_AT(reader->error, (*value)->place, "there are more than %d anchors",
                           MAX_YAML_KEYS);
        Anchor anchor = {reader->anchors, name, *value};
        reader->anchors = arena_copy(reader->arena, &anchor, 1, sizeof anchor);
    }
    TRY(arena_status(reader->arena, reader->error));
    return advance(reader);
}
// NOLINTEND(misc-no-recursion)

static prudent_status read_stream(Reader *reader, Yaml **root) {
    TRY(advance(reader));
    TRY(advance(reader));
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return new_value(reader, 0, root);
    TRY(advance(reader));
    TRY(read_value(reader, 0, root));
    TRY(advance(reader));
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return FAIL_AT(reader->error, place_of(reader, reader->event.start_mark),
                       "a second YAML document starts here; a task is only one");
    return PRUDENT_OK;
}

static prudent_status parse(Reader reader, Yaml **root) {
    if (!yaml_parser_initialize(&reader.parser))
        return FAIL_MEMORY(reader.error);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text,
                                 strlen(reader.text));
    prudent_status status = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return status;
}

prudent_status document_parse(const char *text, const char *file, Arena *arena, Yaml **root,
                              prudent_error *error) {
    return parse((Reader){.text = text, .file = file, .arena = arena, .error = error}, root);
}

static Yaml **find_link(Yaml *map, const char *key) {
    Yaml **link = &map->first;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

prudent_status document_override(Yaml *root, const char *assignment, Arena *arena,
                                 prudent_error *error) {
    Place place = {.file = arena_format(arena, "--set %.200s", assignment)};
    const char *equals = strchr(assignment, '=');
    char *path = arena_format(arena, "%.*s", equals ? (int)(equals - assignment) : 0, assignment);
    TRY(arena_status(arena, error));
    if (!equals || !*path)
        return FAIL_AT(error, place, "write it as KEY=VALUE");
    Yaml *value = NULL;
    TRY(parse((Reader){.text = equals + 1,
                       .file = place.file,
                       .overriding = true,
                       .arena = arena,
                       .error = error},
              &value));

    for (Yaml *map = root; path;) {
        const char *key = strsep(&path, ".");
        Yaml **link = find_link(map, key), *entry = *link;
        if (path && entry && entry->kind == YAML_MAP) {
            map = entry;
            continue;
        }
        if (path && entry && entry->kind != YAML_NULL)
            return FAIL_AT(error, place, "'%s' is not a map, so it has no key '%s'", key, path);
        Yaml section = {.kind = YAML_MAP, .place = place, .overridden = true};
        map = *link = path ? arena_copy(arena, &section, 1, sizeof section) : value;
        if (!map)
            return FAIL_MEMORY(error);
        map->key = key;
        map->key_place = place;
        map->next = entry ? entry->next : NULL;
        if (entry)
            map->file_text =
                entry->kind == YAML_SCALAR && !entry->overridden ? entry->text : entry->file_text;
    }
    return PRUDENT_OK;
}

Yaml *document_find(const Yaml *map, const char *key) {
    Yaml *entry = map && map->kind == YAML_MAP ? *find_link((Yaml *)map, key) : NULL;
    return entry && entry->kind != YAML_NULL ? entry : NULL;
}

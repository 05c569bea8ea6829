// From a task to YAML, by the table of settings.
#include "core/text.h"
#include "task/settings.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

// libyaml numbers a document's nodes from 1. Here 0 stands for a value that is left out.
typedef struct {
    yaml_document_t document;
    const Task *task;
    bool failed;
} Writer;

static int checked(Writer *writer, int result) {
    writer->failed |= !result;
    return result;
}

static int add_word(Writer *writer, const char *text) {
    return checked(writer, yaml_document_add_scalar(&writer->document, NULL, (yaml_char_t *)text,
                                                    -1, YAML_ANY_SCALAR_STYLE));
}

// The user's text is quoted, so that no reader takes it for a number, a truth value or null.
static int add_text(Writer *writer, const char *text) {
    return checked(writer, yaml_document_add_scalar(&writer->document, NULL, (yaml_char_t *)text,
                                                    -1, YAML_SINGLE_QUOTED_SCALAR_STYLE));
}

// YAML 1.1 readers want a point in any number with an exponent.
static int add_number(Writer *writer, double value) {
    NumberText number = text_from_number(value);
    size_t digits = strcspn(number.text, ".e");
    char text[sizeof number.text + 2];
    text_format(text, sizeof text, "%.*s%s%s", (int)digits, number.text,
                number.text[digits] == 'e' ? ".0" : "", number.text + digits);
    return add_word(writer, text);
}

static int add_count(Writer *writer, size_t count) {
    char text[32];
    text_format(text, sizeof text, "%zu", count);
    return add_word(writer, text);
}

static int add_list(Writer *writer, const Setting *setting, AnyList list) {
    int node = checked(
        writer, yaml_document_add_sequence(&writer->document, NULL, YAML_FLOW_SEQUENCE_STYLE));
    for (size_t i = 0; i < list.count && !writer->failed; i++) {
        int item = setting->type == SETTING_COUNTS
                       ? add_count(writer, ((const size_t *)list.items)[i])
                       : add_text(writer, ((const Label *)list.items)[i].text);
        if (item)
            checked(writer, yaml_document_append_sequence_item(&writer->document, node, item));
    }
    return node;
}

static int add_map(Writer *writer) {
    return checked(writer,
                   yaml_document_add_mapping(&writer->document, NULL, YAML_BLOCK_MAPPING_STYLE));
}

static void add_pair(Writer *writer, int map, const char *name, int value) {
    int key = value ? add_word(writer, name) : 0;
    if (key && !writer->failed)
        checked(writer, yaml_document_append_mapping_pair(&writer->document, map, key, value));
}

// Whether a section of numbers has none but its first.
static bool is_lone_number(const Setting *section, const char *base) {
    const Setting *row = setting_next_child(section, NULL);
    while ((row = setting_next_child(section, row)))
        if (!isnan(*(const double *)(base + row->offset)))
            return false;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): the table limits the depth.
static int add_setting(Writer *writer, const Setting *setting, const char *base);

static int add_section(Writer *writer, const Setting *section, const char *base) {
    if (section && section->terse && is_lone_number(section, base))
        return add_setting(writer, setting_next_child(section, NULL), base);

    // The first node is the root; any other map is made only once it has something to hold.
    int map = section ? 0 : add_map(writer);
    for (const Setting *row = NULL; (row = setting_next_child(section, row));) {
        int value = setting_applies(row, writer->task) ? add_setting(writer, row, base) : 0;
        map = value && !map ? add_map(writer) : map;
        add_pair(writer, map, setting_key(row), value);
    }
    return map;
}

static int add_named(Writer *writer, const Setting *setting, AnyList list) {
    if (list.count == 1 && setting->shorthand &&
        strcmp(((const Label *)list.items)->text, setting->shorthand) == 0)
        return add_setting(writer, setting_next_child(setting, NULL), list.items);
    int map = add_map(writer);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items + i * setting->item_size;
        add_pair(writer, map, ((const Label *)item)->text,
                 add_setting(writer, setting_next_child(setting, NULL), item));
    }
    return map;
}

static int add_setting(Writer *writer, const Setting *setting, const char *base) {
    const void *field = base + setting->offset;
    bool automatic = setting->fallback && strcmp(setting->fallback, "auto") == 0;
    AnyList list = {0};
    switch (setting->type) {
    case SETTING_SECTION: return add_section(writer, setting, base);
    case SETTING_REFUSED: return 0;
    case SETTING_CHOICE: return add_word(writer, setting_choice(setting, *(const int *)field).text);
    case SETTING_NUMBER:
        if (!isnan(*(const double *)field))
            return add_number(writer, *(const double *)field);
        break;
    case SETTING_COUNT:
        if (*(const size_t *)field || (setting->fallback && !automatic))
            return add_count(writer, *(const size_t *)field);
        break;
    case SETTING_TEXT:
    case SETTING_FORMULA:
        if (((const Label *)field)->text)
            return add_text(writer, ((const Label *)field)->text);
        break;
    default:
        memcpy(&list, field, sizeof list);
        if (list.count)
            return (setting->type == SETTING_NAMED ? add_named : add_list)(writer, setting, list);
    }
    return automatic ? add_word(writer, "auto") : 0;
}
// NOLINTEND(misc-no-recursion)

static int append_output(void *yaml, unsigned char *bytes, size_t size) {
    buffer_append(yaml, bytes, size);
    return 1;
}

prudent_status task_write(const Task *task, Buffer *yaml, prudent_error *error) {
    Writer writer = {.task = task};
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&writer.document, NULL, NULL, NULL, 1, 1))
        return FAIL_MEMORY(error);
    add_section(&writer, NULL, (const char *)task);
    if (writer.failed || !yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(&writer.document);
        return FAIL_AT(error, task_place(task, "data.files"),
                       "the task cannot be written: a path is not UTF-8, or memory ran out");
    }
    yaml_emitter_set_output(&emitter, append_output, yaml);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    bool written = yaml_emitter_dump(&emitter, &writer.document); // which deletes the document
    yaml_emitter_delete(&emitter);
    return written ? buffer_status(yaml, error) : FAIL_MEMORY(error);
}

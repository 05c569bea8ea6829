#include "report/csv.h"

#include "core/text.h"

#include <string.h>

// A state or an action may itself be called `time` or `episode`.
static const char *mark_if_taken(const Task *task, const char *name) {
    return FIND_NAME(task->state, name) < task->state.count ||
                   FIND_NAME(task->action, name) < task->action.count
               ? " (log)"
               : "";
}

void csv_log_header(const Task *task, Buffer *csv) {
    buffer_format(csv, "time%s,episode%s", mark_if_taken(task, "time"),
                  mark_if_taken(task, "episode"));
    for (size_t s = 0; s < task->state.count; s++)
        csv_heading(csv, "", task->state.items[s].text);
    for (size_t a = 0; a < task->action.count; a++)
        csv_heading(csv, "", task->action.items[a].name.text);
}

void csv_log_row(const Task *task, size_t episode, double time, const double *state,
                 const double *action, Buffer *csv) {
    buffer_format(csv, "%.12g,%zu", time, episode);
    csv_numbers(csv, state, task->state.count);
    csv_numbers(csv, action, task->action.count);
}

static void add_field(Buffer *csv, const char *prefix, const char *name) {
    const char *quote = strpbrk(name, ",;\t\"\r\n") ? "\"" : "";
    buffer_format(csv, "%s%s", quote, prefix);
    for (; *name; name++)
        buffer_format(csv, *name == '"' ? "\"%c" : "%c", *name);
    buffer_format(csv, "%s", quote);
}

void csv_heading(Buffer *csv, const char *prefix, const char *name) {
    buffer_format(csv, ",");
    add_field(csv, prefix, name);
}

void csv_text(Buffer *csv, const char *text, bool first) {
    double number = 0;
    bool like_formula =
        text && *text && strchr("=+-@\t\r", *text) && !text_to_number(text, &number);
    buffer_format(csv, "%s", first ? "" : ",");
    add_field(csv, like_formula ? "'" : "", text ? text : "");
}

void csv_numbers(Buffer *csv, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_format(csv, ",%s", text_from_number(values[i]).text);
}

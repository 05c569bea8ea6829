// Reading a summary, and starting a part of its text.
#pragma once

#include "core/buffer.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

// NaN if it is absent or null.
static inline double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *word(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline double number_at(const json_t *list, size_t index) {
    const json_t *value = json_array_get(list, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// The value at a path of keys with dots between, or NULL.
static inline json_t *field(json_t *object, const char *path) {
    for (const char *dot = NULL; (dot = strchr(path, '.')); path = dot + 1)
        object = json_object_getn(object, path, (size_t)(dot - path));
    return json_object_get(object, path);
}

// Whether a key of a summary, with its dots, differs each time that a run is repeated.
static inline bool summary_is_timing(const char *key) {
    static const char *const TIMES[] = {"model.fit_seconds", "controller.search_seconds",
                                        "evaluation.action_seconds", "latency"};
    for (size_t i = 0; i < sizeof TIMES / sizeof *TIMES; i++)
        if (strncmp(key, TIMES[i], strlen(TIMES[i])) == 0)
            return true;
    return false;
}

// The user's free text must not be able to drive a terminal.
static inline void add_plain(Buffer *text, const char *name) {
    for (; *name; name++)
        buffer_format(text, "%c", (unsigned char)*name < ' ' ? ' ' : *name);
}

static inline void start_line(Buffer *text, const char *title) {
    buffer_format(text, "%-12s", title);
}

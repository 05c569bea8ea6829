// Reading a summary, and starting a part of its text.
#pragma once

#include "core/buffer.h"

#include <jansson.h>
#include <math.h>

// NaN if it is absent or null.
static inline double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *word(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline void start_line(Buffer *text, const char *title) {
    buffer_format(text, "%-12s", title);
}

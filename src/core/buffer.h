// Bytes that grow at the end.
#pragma once

#include "core/error.h"

#include <stdarg.h>

// Start from {0}. A NUL always follows the bytes, so text can be used as it stands. A failure is
// remembered, so a run of appends needs only one buffer_status.
typedef struct {
    char *data;
    size_t size, capacity;
    bool exhausted;
} Buffer;

// Adds `size` bytes for the caller to fill, and returns them or NULL.
void *buffer_extend(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void buffer_free(Buffer *buffer);

static inline prudent_status buffer_status(const Buffer *buffer, prudent_error *error) {
    return buffer->exhausted ? FAIL_MEMORY(error) : PRUDENT_OK;
}

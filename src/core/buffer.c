#include "core/buffer.h"

#include "core/memory.h"
#include "core/numeric.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

void *buffer_extend(Buffer *buffer, size_t size) {
    buffer->exhausted |= size > PTRDIFF_MAX / 2 - buffer->size;
    if (buffer->exhausted)
        return NULL;
    if (buffer->size + size >= buffer->capacity) {
        size_t capacity = MAX(buffer->size + size + 1, MAX(2 * buffer->capacity, 256));
        char *data =
            memory_allows(capacity - buffer->capacity) ? realloc(buffer->data, capacity) : NULL;
        if (!data) {
            buffer->exhausted = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
        memory_will_fill(data + buffer->size, size);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    void *end = buffer_extend(buffer, size);
    if (end && size)
        memcpy(end, bytes, size);
}

void buffer_vformat(Buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)text_vformat(NULL, 0, format, arguments);
    char *end = buffer_extend(buffer, length);
    if (end)
        text_vformat(end, length + 1, format, again);
    va_end(again);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void prudent_text_free(char *text) {
    free(text);
}

#include "store/npy.h"

#include "core/numeric.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "arrays are stored as they lie in memory, which must be little-endian"
#endif

static const char MAGIC[] = "\x93NUMPY";
static const char *const TYPES[] = {[ARRAY_DOUBLE] = "'<f8'",
                                    [ARRAY_FLOAT] = "'<f4'",
                                    [ARRAY_INTEGER] = "'<i8'",
                                    [ARRAY_BYTE] = "'|u1'"};

enum { MAGIC_SIZE = 6, HEADER_SIZE = 192, LONGEST_HEADER = 1024 };

void npy_write(const Array *array, Buffer *bytes) {
    char sizes[MAX_RANK * 24] = "", header[HEADER_SIZE];
    for (size_t axis = 0; axis < array->shape.rank; axis++)
        text_format(sizes + strlen(sizes), sizeof sizes - strlen(sizes), "%zu,",
                    array->shape.size[axis]);
    text_format(header, sizeof header, "{'descr': %s, 'fortran_order': False, 'shape': (%s), }",
                TYPES[array->type], sizes);
    const uint8_t version_and_length[] = {1, 0, HEADER_SIZE - MAGIC_SIZE - 4, 0};
    buffer_append(bytes, MAGIC, MAGIC_SIZE);
    buffer_append(bytes, version_and_length, sizeof version_and_length);
    buffer_format(bytes, "%-*s\n", version_and_length[2] - 1, header);
    buffer_append(bytes, array->data, array_bytes(array->type, array->shape));
}

static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), ": ") : "";
}

static bool read_header(const char *header, ArrayType *type, Shape *shape) {
    *type = 0;
    while (*type < COUNT_OF(TYPES) && strncmp(value_of(header, "'descr'"), TYPES[*type], 5) != 0)
        ++*type;
    const char *at = value_of(header, "'shape'");
    if (*type == COUNT_OF(TYPES) || *at++ != '(' ||
        strncmp(value_of(header, "'fortran_order'"), "False", 5) != 0)
        return false;
    while (text_is_digit(*at) && shape->rank < MAX_RANK) {
        char *end = NULL;
        shape->size[shape->rank++] = strtoul(at, &end, 10);
        at = end + strspn(end, ", ");
    }
    return *at == ')';
}

prudent_status npy_read(const char *name, const char *bytes, size_t size, Arrays *arrays,
                        prudent_error *error) {
    Place place = {.file = arrays->file};
    if (size < MAGIC_SIZE + 6 || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
        return FAIL_AT(error, place, "'%.80s' is not a NumPy array", name);
    size_t length = 0, length_bytes = bytes[MAGIC_SIZE] == 1 ? 2 : 4;
    size_t start = MAGIC_SIZE + 2 + length_bytes;
    memcpy(&length, bytes + MAGIC_SIZE + 2, length_bytes);

    char header[LONGEST_HEADER] = "";
    if (length < sizeof header && start + length <= size)
        memcpy(header, bytes + start, length);
    ArrayType type = ARRAY_BYTE;
    Shape shape = {0};
    if (!read_header(header, &type, &shape))
        return FAIL_AT(error, place,
                       "the array '%.80s' is not plain numbers of a kind that controllers hold; "
                       "pickled arrays are never read",
                       name);
    if (array_bytes(type, shape) != size - start - length)
        return FAIL_AT(error, place, "the array '%.80s' is not the size that its header says",
                       name);
    arrays_put(arrays, name, type, shape, bytes + start + length);
    return arena_status(&arrays->arena, error);
}

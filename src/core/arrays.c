#include "core/arrays.h"

#include "core/numeric.h"
#include "core/text.h"

#include <string.h>

static size_t element_bytes(ArrayType type) {
    return type == ARRAY_BYTE ? 1 : type == ARRAY_FLOAT ? 4 : 8;
}

ArrayName array_name(const char *stem, size_t index) {
    ArrayName name;
    text_format(name.text, sizeof name.text, "%s_%zu", stem, index);
    return name;
}

size_t array_bytes(ArrayType type, Shape shape) {
    size_t bytes = element_bytes(type);
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (__builtin_mul_overflow(bytes, shape.size[axis], &bytes))
            return SIZE_MAX;
    return bytes;
}

static Array **find_link(Arrays *arrays, const char *name) {
    Array **link = &arrays->first;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

void *arrays_add(Arrays *arrays, const char *name, ArrayType type, Shape shape) {
    Array *array = ALLOCATE(&arrays->arena, Array, 1);
    const char *own_name = arena_format(&arrays->arena, "%s", name);
    void *data = arena_allocate(&arrays->arena, array_bytes(type, shape), 1);
    if (!array || !own_name || !data)
        return NULL;
    Array **link = find_link(arrays, name);
    *array = (Array){*link ? (*link)->next : NULL, own_name, type, shape, data};
    *link = array;
    return data;
}

void arrays_put(Arrays *arrays, const char *name, ArrayType type, Shape shape, const void *data) {
    void *copy = arrays_add(arrays, name, type, shape);
    if (copy)
        memcpy(copy, data, array_bytes(type, shape));
}

prudent_status arrays_copy(Arrays *arrays, const Arrays *from, const char *prefix,
                           prudent_error *error) {
    for (const Array *array = from->first; array; array = array->next)
        if (strncmp(array->name, prefix, strlen(prefix)) == 0)
            arrays_put(arrays, array->name, array->type, array->shape, array->data);
    return arena_status(&arrays->arena, error);
}

Arrays arrays_view(const Arrays *arrays, const char *prefix, const char *renamed, Arena *arena) {
    Arrays view = {.file = arrays->file};
    Array **link = &view.first;
    for (const Array *array = arrays->first; array; array = array->next) {
        if (strncmp(array->name, prefix, strlen(prefix)) != 0)
            continue;
        Array entry = {NULL, arena_format(arena, "%s%s", renamed, array->name + strlen(prefix)),
                       array->type, array->shape, array->data};
        *link = entry.name ? arena_copy(arena, &entry, 1, sizeof entry) : NULL;
        link = *link ? &(*link)->next : link;
    }
    return view;
}

void arrays_remove(Arrays *arrays, const char *name) {
    Array **link = find_link(arrays, name);
    if (*link)
        *link = (*link)->next;
}

const Array *arrays_find(const Arrays *arrays, const char *name) {
    return *find_link((Arrays *)arrays, name);
}

static bool has_shape(const Array *array, Shape shape) {
    bool same = array->shape.rank == shape.rank;
    for (size_t axis = 0; same && axis < shape.rank; axis++)
        same = shape.size[axis] == ANY_SIZE || shape.size[axis] == array->shape.size[axis];
    return same;
}

static bool is_finite(const Array *array) {
    size_t count = array_bytes(array->type, array->shape) / element_bytes(array->type);
    if (array->type == ARRAY_DOUBLE)
        return all_finite(array->data, count);
    for (size_t i = 0; array->type == ARRAY_FLOAT && i < count; i++)
        if (!isfinite(((const float *)array->data)[i]))
            return false;
    return true;
}

prudent_status arrays_get(const Arrays *arrays, const char *name, ArrayType type, Shape shape,
                          const Array **array, prudent_error *error) {
    Place place = {.file = arrays->file};
    *array = arrays_find(arrays, name);
    if (!*array)
        return FAIL_AT(error, place, "the array '%s' is missing", name);
    if ((*array)->type != type || !has_shape(*array, shape))
        return FAIL_AT(error, place,
                       "the array '%s' has a type or shape that does not fit the task", name);
    if (!is_finite(*array))
        return FAIL_AT(error, place, "the array '%s' holds a number that is not finite", name);
    return PRUDENT_OK;
}

prudent_status arrays_doubles(const Arrays *arrays, const char *name, Shape shape,
                              const double **values, prudent_error *error) {
    const Array *array = NULL;
    TRY(arrays_get(arrays, name, ARRAY_DOUBLE, shape, &array, error));
    *values = array->data;
    return PRUDENT_OK;
}

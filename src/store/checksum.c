#include "store/checksum.h"

#include "core/text.h"

#include <string.h>
#include <zlib.h>

enum { SEAL_SIZE = sizeof BLANK_SEAL - 1 };

int64_t arrays_checksum(const Array *first) {
    int64_t sum = 0;
    for (const Array *array = first; array; array = array->next) {
        uLong crc = crc32_z(0, (const Bytef *)array->name, strlen(array->name));
        for (size_t axis = 0; axis < array->shape.rank; axis++)
            crc =
                crc32_z(crc, (const Bytef *)&(uint64_t){array->shape.size[axis]}, sizeof(uint64_t));
        size_t size = array_bytes(array->type, array->shape);
        sum += (int64_t)(size ? crc32_z(crc, array->data, size) : crc);
    }
    return sum;
}

static NumberText seal_of(const Buffer *bytes) {
    NumberText seal;
    text_format(seal.text, sizeof seal.text, "crc32:%08lx",
                crc32_z(0, (const Bytef *)bytes->data, bytes->size - SEAL_SIZE));
    return seal;
}

void seal_write(Buffer *bytes) {
    memcpy(bytes->data + bytes->size - SEAL_SIZE, seal_of(bytes).text, SEAL_SIZE);
}

bool seal_holds(const Buffer *bytes) {
    return bytes->size >= SEAL_SIZE &&
           memcmp(bytes->data + bytes->size - SEAL_SIZE, seal_of(bytes).text, SEAL_SIZE) == 0;
}

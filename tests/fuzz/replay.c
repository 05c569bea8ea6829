// Stands in for libFuzzer: gives the target each file that is named, and then seeded changes to it.
#include "core/file.h"
#include "core/numeric.h"
#include "core/random.h"
#include "fuzz/fuzz.h"

enum { VARIANTS = 60 };

static void change(Random *random, uint8_t *bytes, size_t *size) {
    size_t at = random_below(random, *size), from = random_below(random, *size);
    switch (random_below(random, 4)) {
    case 0: bytes[at] = (uint8_t)random_below(random, 256); break;
    case 1: bytes[at] = bytes[from]; break;
    case 2: memmove(bytes + at, bytes + from, MIN(*size - MAX(at, from), 12)); break;
    default: memmove(bytes + at, bytes + at + 1, --*size - at);
    }
}

int main(int count, char **paths) {
    REQUIRE(count > 1);
    for (int i = 1; i < count; i++) {
        Buffer seed = {0}, variant = {0};
        REQUIRE(!file_read(paths[i], 1 << 20, &seed, &test_error));
        Random random = {seed.size, 0};
        for (int trial = 0; trial < VARIANTS; trial++) {
            variant.size = 0;
            buffer_append(&variant, seed.data, seed.size);
            for (int edit = 0; edit < (trial + 19) / 20 && variant.size; edit++)
                change(&random, (uint8_t *)variant.data, &variant.size);
            LLVMFuzzerTestOneInput((const uint8_t *)variant.data, variant.size);
        }
        buffer_free(&seed);
        buffer_free(&variant);
    }
    return 0;
}

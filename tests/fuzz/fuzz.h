// What libFuzzer, or replay.c in its place, calls in each fuzz_NAME.c.
#pragma once

#include "support/tasks.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "failed: %s\n%s\n", #condition, test_error.message), abort()))

// Bad input must be refused as such, with a message.
static inline bool accepted(prudent_status status) {
    REQUIRE(status == PRUDENT_OK ||
            ((status == PRUDENT_BAD_INPUT || status == PRUDENT_NO_MEMORY) && *test_error.message));
    return status == PRUDENT_OK;
}

static inline char *as_text(const uint8_t *bytes, size_t size, Arena *arena) {
    char *text = ALLOCATE(arena, char, size + 1);
    return size ? memcpy(text, bytes, size) : text;
}

// The path lasts until the next call of scratch_path.
static inline const char *as_file(const char *name, const uint8_t *bytes, size_t size) {
    remove(scratch_path(name)); // emptying a file would wait for the disk
    FILE *file = fopen(scratch_path(name), "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return scratch_path(name);
}

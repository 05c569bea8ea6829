#include "core/digest.h"

#include "core/file.h"

#include <stdio.h>
#include <string.h>

// FNV-1a
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, strlen(text) + 1);
}

uint64_t digest_file(uint64_t digest, const char *path) {
    FILE *file = file_is_plain(path) ? fopen(path, "rbe") : NULL;
    char chunk[1 << 14];
    for (size_t size = 0; file && (size = fread(chunk, 1, sizeof chunk, file)) > 0;)
        digest = digest_bytes(digest, chunk, size);
    if (file)
        fclose(file);
    return digest;
}

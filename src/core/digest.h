// Fingerprints that tell one piece of work from another. They are no defence against forgery.
#pragma once

#include "core/error.h"

#define EMPTY_DIGEST UINT64_C(0xcbf29ce484222325)

// Each goes on from an earlier digest.
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
uint64_t digest_text(uint64_t digest, const char *text);

// A file that cannot be read counts as empty; whatever needs it will say so.
uint64_t digest_file(uint64_t digest, const char *path);

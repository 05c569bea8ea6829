// Two checks that a stored file is as prudent wrote it. A zip file's own checksums cover neither
// its headers nor an array that another program has changed and saved again.
#pragma once

#include "core/arrays.h"
#include "core/buffer.h"

// It does not depend on the order of the arrays, or on how they are packed.
int64_t arrays_checksum(const Array *first);

// A zip file's comment, in which seal_write puts a checksum of all that comes before it.
#define BLANK_SEAL "crc32:00000000"

void seal_write(Buffer *bytes);
bool seal_holds(const Buffer *bytes);

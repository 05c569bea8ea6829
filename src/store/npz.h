// Named arrays as the bytes of a NumPy .npz file.
#pragma once

#include "core/arrays.h"
#include "core/buffer.h"

enum { MAX_NPZ_BYTES = 1 << 30, MAX_NPZ_ARRAYS = 1000 };

// The same arrays always give the same bytes.
prudent_status npz_write(const Array *first, Buffer *bytes, prudent_error *error);

// `arrays->file` names the bytes in messages.
prudent_status npz_read(const Buffer *bytes, Arrays *arrays, prudent_error *error);

// The header of NumPy's .npy format, version 1.0 or 2.0.
#pragma once

#include "core/arrays.h"
#include "core/buffer.h"

void npy_write(const Array *array, Buffer *bytes);

// Adds the array in `bytes`. Only plain little-endian types in C order are read, never a pickle.
prudent_status npy_read(const char *name, const char *bytes, size_t size, Arrays *arrays,
                        prudent_error *error);

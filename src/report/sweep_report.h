// A sweep's summary, for people.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

enum { MAX_GRID_KEYS = 16 };

void sweep_text(json_t *summary, Buffer *text);

// The plots have the grid's first key along x, with its `first_values`.
void sweep_page(json_t *summary, size_t first_values, Buffer *page);

// The runs that failed, and why. These add nothing if none did.
void sweep_failures_text(json_t *summary, Buffer *text);
void sweep_failures_page(json_t *summary, Buffer *page);

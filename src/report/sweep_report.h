// A sweep's summary, for people.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

// The plots have the grid's first key along x, with its `first_values`.
void sweep_report(json_t *summary, size_t first_values, Buffer *text, Buffer *page);

// The runs that failed, and why. These add nothing if none did.
void sweep_failures_text(json_t *summary, Buffer *text);
void sweep_failures_page(json_t *summary, Buffer *page);

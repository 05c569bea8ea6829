// A summary for people to read, made from its JSON so that the two cannot differ.
#pragma once

#include "core/buffer.h"

#include <jansson.h>

void summary_text(json_t *summary, Buffer *text);

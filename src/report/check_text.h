// The part of a summary that judges the model, for people to read.
#pragma once

#include "report/fields.h"

void check_text(json_t *summary, Buffer *text);

const char *verdict_meaning(const char *verdict);

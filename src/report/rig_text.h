// The parts of a summary's text that are about going to hardware.
#pragma once

#include "report/fields.h"

void describe_latency(json_t *latency, Buffer *text);
void describe_export(json_t *export, Buffer *text);

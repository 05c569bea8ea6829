// Picks the few fields that say most about where the data is not.
#pragma once

#include "core/arrays.h"
#include "core/work.h"
#include "model/coverage/field.h"

// Writes "coverage/fields", with a row of three states (-1 for none) for each, and their grids as
// "coverage/field_N" and "coverage/outside_N".
prudent_status fields_choose(const Cloud *cloud, size_t states, uint64_t seed,
                             const prudent_options *options, Arena *arena, Arrays *arrays,
                             prudent_error *error);

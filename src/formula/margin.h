// A condition as a number that says by how much it holds.
#pragma once

#include "formula/formula.h"

// Above 0 where `condition` is true: `a < b` becomes b - a, `and` the smaller of two margins, `or`
// the larger, and `not` the negative. Any other value counts as 1 if true and -1 if not.
prudent_status formula_margin(const Formula *condition, Arena *arena, Formula *margin,
                              prudent_error *error);

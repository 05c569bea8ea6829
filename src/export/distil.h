// Copies a controller into a student, by dataset aggregation (Ross, Gordon and Bagnell, 2011): the
// student drives in the model, and learns what the original would have done wherever it gets to.
#pragma once

#include "export/comparison.h"

// Trains the student, and adds the examples that it learnt from to `decisions`.
prudent_status distil(Student *student, const prudent_options *options, size_t *decisions,
                      prudent_error *error);

// Plays the original and the student through `export.episodes` that neither has seen, on the plant
// if the task has formulas for one, and otherwise in the model. A doubt gets more episodes.
prudent_status distil_compare(const Student *student, const prudent_options *options, Arena *arena,
                              Comparison *comparison, prudent_error *error);

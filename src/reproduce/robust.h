// Charvet, Jensen and Murray-Smith, "Learning Robust Controllers via Probabilistic Model-Based
// Policy Search".
#pragma once

#include "reproduce/reproduce.h"

// The rows of Table 1.
typedef struct {
    const char *name;
    double floor; // under the noise's SD
} Row;

enum { NO_SAFETY, NO_FLOOR, FLOOR_HUNDREDTH = 3, FLOOR_TENTH, FLOOR_FIFTH, ROW_COUNT };
enum { PRINTED, DEFAULTS, RECIPE_COUNT };
enum { PERTURBATION_COUNT = 5 };

extern const Row ROWS[ROW_COUNT];

static inline size_t robust_point(size_t recipe, size_t row, size_t perturbation) {
    return (recipe * ROW_COUNT + row) * PERTURBATION_COUNT + perturbation;
}

// Whether the median return is within 15% of the paper's best. A pendulum that hangs is steady,
// safe and robust, so no claim rests on one.
bool robust_swings_up(const Reproduction *self, size_t recipe, size_t row);
#define STAYS_DOWN ", but the pendulum does not swing up"

prudent_status robust_examine_lemma(Reproduction *self);

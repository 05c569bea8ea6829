// A paper's experiments as a sweep, and what came of its claims.
#pragma once

#include "report/page.h"
#include "report/table.h"
#include "sweep/sweep.h"

enum { MOST_SEEDS = 1000 };

typedef struct {
    const prudent_reproduction *settings;
    const prudent_options *options;
    Sweep *sweep;
    prudent_result *result;
    json_t *claims;
    Buffer figures, tables; // the page after the claims, and the text before them
    Arena arena;
    prudent_error *error;
} Reproduction;

typedef struct {
    const char *name, *title;
    const char *keys[MAX_GRID_KEYS];
    size_t points, seeds, quick_seeds;
    prudent_status (*plan)(Reproduction *self);    // adds the sweep's points
    prudent_status (*present)(Reproduction *self); // adds figures and claims, once all have run
} Paper;

extern const Paper UNCERTAINTY_PLANNING, ROBUST_POLICY;

// A built-in task with a method's `settings`, then those for --quick, and then the user's.
prudent_status reproduce_task(Reproduction *self, const char *builtin, const char *const *settings,
                              const char *const *quick, Task *task);

// Opens the controller that a run left.
prudent_status reproduce_load(Reproduction *self, size_t point, size_t seed,
                              const char *const *overrides, prudent_controller **controller);

// One number of a summary, for each seed.
typedef struct {
    double values[MOST_SEEDS];
    size_t count;
} Sample;

Sample reproduce_sample(const Reproduction *self, size_t point, const char *key);
double sample_median(Sample sample);
double sample_sd(const Sample *sample); // 0 for a single seed

// Records whether `claim` holds under one reading of the paper, with the numbers that say so.
void reproduce_claim(Reproduction *self, const char *claim, const char *reading, bool holds,
                     const char *evidence, ...) __attribute__((format(printf, 5, 6)));

// Adds a table to both the page and the text, and frees it.
void reproduce_table(Reproduction *self, const char *title, Table *table);

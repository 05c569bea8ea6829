// Many runs: each of some settings with each of some seeds. The folder is all of a sweep's memory,
// so any thread, process or machine may do any run, in any order, and the numbers are the same.
#pragma once

#include "core/file.h"
#include "experiment/result.h"

enum { MAX_GRID_KEYS = 16, MAX_SETTINGS = 10000, MAX_RUNS = 100000 };

// Ever more of a run: its model, its whole controller, and its episodes too.
typedef enum { PART_MODEL, PART_CONTROLLER, PART_RUN, PART_COUNT } Part;

// One combination of values.
typedef struct {
    Task base;
    const char *labels[MAX_GRID_KEYS]; // one for each of the sweep's keys
    const char *const *overrides;

    const char *name; // safe in a path
    uint64_t digests[PART_COUNT];
    bool shares[PART_COUNT]; // with another setting
    size_t place;            // in the sweep's order
} Point;

struct prudent_sweep {
    Arena arena;
    const char *folder, *keys[MAX_GRID_KEYS];
    size_t key_count, seeds;
    Point *points;
    size_t point_count;
    size_t first_values; // of a grid's first key, which changes slowest
    size_t *order;       // of the points: those that others wait for come first
};

typedef prudent_sweep Sweep;

// A sweep with room for `points`, to be filled in with sweep_add and then made ready.
prudent_status sweep_create(const char *folder, size_t points, size_t seeds, Sweep **sweep,
                            prudent_error *error);

// Takes a copy of the NULL-terminated list, but not of the text in it.
Point *sweep_add(Sweep *sweep, const Task *base, const char *const *overrides);

// Names the points, and finds what they share. It fails if none of them is a valid task.
prudent_status sweep_prepare(Sweep *sweep, prudent_error *error);

typedef struct {
    const Sweep *sweep;
    const Point *point;
    size_t seed;
} Run;

// `index` counts the point's seeds from 0.
static inline Run sweep_run_at(const Sweep *sweep, size_t point, size_t index) {
    return (Run){sweep, &sweep->points[point], sweep->points[point].base.seed + index};
}

static inline Run sweep_run_in_order(const Sweep *sweep, size_t place) {
    return sweep_run_at(sweep, sweep->order[place / sweep->seeds], place % sweep->seeds);
}

typedef struct {
    char text[17];
} Fingerprint;

// Equal for two runs if that part of them comes out the same.
Fingerprint run_fingerprint(Run run, Part part);

// The run's folder's name.
Path run_name(Run run);

// A file in that folder or, with "", the folder.
Path run_path(Run run, const char *file);

// The summary that this run left, whether it failed or not. NULL if there is none, or if it was
// left by a run of something else.
json_t *run_summary(Run run);

// Does the runs that are not yet done.
prudent_status sweep_work(const Sweep *sweep, bool replace, const prudent_options *options,
                          prudent_error *error);

// Adds the runs and their table to the summary and the CSV.
void sweep_tabulate(const Sweep *sweep, prudent_result *result);

// Finishes the result as result_finish does, and saves it in the sweep's folder.
prudent_status sweep_conclude(const Sweep *sweep, prudent_result *made, prudent_status status,
                              prudent_result **result, prudent_error *error);

// Deletes the models and controllers that were kept for sharing.
void sweep_drop_shared(const Sweep *sweep);

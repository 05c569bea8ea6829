// From "KEY=V1,V2" for each key to every combination.
#include "core/text.h"
#include "sweep/sweep.h"

#include <string.h>

typedef struct {
    const char *key, **values, **assignments;
    size_t count;
} GridAxis;

// The end of one value: the first comma outside brackets and quotes.
static const char *value_end(const char *at) {
    char quote = 0;
    for (int depth = 0; *at && (*at != ',' || quote || depth > 0); at++) {
        if (quote || strchr("\"'", *at))
            quote = (char)(!quote ? *at : quote == *at ? 0 : quote);
        else
            depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
    }
    return at;
}

static const char *trimmed(const char *from, const char *to, Arena *arena) {
    from += strspn(from, " ");
    while (to > from && to[-1] == ' ')
        to--;
    return arena_format(arena, "%.*s", to > from ? (int)(to - from) : 0, from);
}

static prudent_status read_axis(const char *text, Arena *arena, GridAxis *axis,
                                prudent_error *error) {
    Place place = {.file = arena_format(arena, "--grid %.200s", text)};
    const char *equals = strchr(text, '=');
    if (!equals)
        return FAIL_AT(error, place, "write it as KEY=V1,V2");
    size_t most = MIN(strlen(equals), MAX_SETTINGS);
    *axis = (GridAxis){trimmed(text, equals, arena), ALLOCATE(arena, const char *, most),
                       ALLOCATE(arena, const char *, most), 0};
    TRY(arena_status(arena, error));
    if (strcmp(axis->key, "seed") == 0)
        return FAIL_AT(error, place, "give the first seed with --seed, and how many with --seeds");
    const char *end = equals;
    do {
        const char *start = end + 1, *value = trimmed(start, end = value_end(start), arena);
        TRY(arena_status(arena, error));
        if (!*value)
            return FAIL_AT(error, place, "a value is empty; to leave the key out, write null");
        if (axis->count == most)
            return FAIL_AT(error, place, "there are more than %d values", MAX_SETTINGS);
        for (size_t i = 0; i < axis->count; i++)
            if (strcmp(axis->values[i], value) == 0)
                return FAIL_AT(error, place, "the value '%.80s' is given twice", value);
        axis->values[axis->count] = value;
        axis->assignments[axis->count] = arena_format(arena, "%s=%s", axis->key, value);
        axis->count++;
    } while (*end);
    return arena_status(arena, error);
}

static prudent_status read_axes(const char *const *grid, Arena *arena, GridAxis *axes,
                                size_t *points, prudent_error *error) {
    *points = 1;
    for (size_t k = 0; grid && grid[k]; k++) {
        if (k == MAX_GRID_KEYS)
            return FAIL(error, PRUDENT_BAD_INPUT, "a grid may have at most %d keys", MAX_GRID_KEYS);
        TRY(read_axis(grid[k], arena, &axes[k], error));
        for (size_t i = 0; i < k; i++)
            if (strcmp(axes[i].key, axes[k].key) == 0)
                return FAIL(error, PRUDENT_BAD_INPUT, "--grid: the key '%.80s' is given twice",
                            axes[k].key);
        *points = MIN(*points * axes[k].count, MAX_SETTINGS + 1);
    }
    return PRUDENT_OK;
}

static void add_points(Sweep *sweep, const Task *task, const GridAxis *axes, size_t points) {
    for (size_t k = 0; k < MAX_GRID_KEYS && axes[k].count; k++, sweep->key_count++)
        sweep->keys[k] = axes[k].key;
    sweep->first_values = sweep->key_count ? axes[0].count : 1;
    size_t at[MAX_GRID_KEYS] = {0};
    for (size_t i = 0; i < points; i++) {
        const char *overrides[MAX_GRID_KEYS + 1] = {0}, *labels[MAX_GRID_KEYS] = {0};
        for (size_t k = 0; k < MAX_GRID_KEYS && axes[k].count; k++) {
            overrides[k] = axes[k].assignments[at[k]];
            labels[k] = axes[k].values[at[k]];
        }
        for (size_t k = sweep->key_count; k-- > 0 && ++at[k] == axes[k].count;)
            at[k] = 0;
        memcpy(sweep_add(sweep, task, overrides)->labels, labels, sizeof labels);
    }
}

prudent_status prudent_sweep_create(const prudent_task *task, const char *const *grid, size_t seeds,
                                    const char *folder, prudent_sweep **sweep,
                                    prudent_error *error) {
    Sweep *made = NULL;
    Arena arena = {0};
    GridAxis axes[MAX_GRID_KEYS] = {0};
    size_t points = 0;
    prudent_status status = read_axes(grid, &arena, axes, &points, error);
    if (!status)
        status = sweep_create(folder, points, seeds, &made, error);
    if (!status) {
        arena_adopt(&made->arena, &arena);
        add_points(made, task, axes, points);
        status = sweep_prepare(made, error);
    }
    arena_free(&arena);
    if (status)
        prudent_sweep_free(made);
    *sweep = status ? NULL : made;
    return status;
}

#include "experiment/resume.h"

#include "experiment/gather.h"

#include <stdlib.h>
#include <string.h>

// The key that differs, or NULL.
static const char *mismatch(const Task *task, const Task *earlier) {
    if (task->state.count != earlier->state.count)
        return "state";
    if (task->action.count != earlier->action.count)
        return "action";
    for (size_t s = 0; s < task->state.count; s++) {
        if (FIND_NAME(earlier->state, task->state.items[s].text) != s)
            return "state";
        if (task->is_angle[s] != earlier->is_angle[s])
            return "angles";
    }
    for (size_t a = 0; a < task->action.count; a++)
        if (FIND_NAME(earlier->action, task->action.items[a].name.text) != a)
            return "action";
    return fabs(task_period(task) / task_period(earlier) - 1) < 1e-6 ? NULL : "dt";
}

typedef struct {
    const double *values;
    size_t bytes;
} Row;

static int compare_rows(const void *a, const void *b) {
    return memcmp(((const Row *)a)->values, ((const Row *)b)->values, ((const Row *)a)->bytes);
}

static Row row_of(const Transitions *data, size_t row) {
    return (Row){transition_state(data, row), transition_width(data) * sizeof(double)};
}

// A task may list the old logs beside the new, so rows that are in those are not added again.
// `sorted` has room for the new rows.
static prudent_status merge(const Transitions *old, const Transitions *new, Row *sorted,
                            Transitions *data, prudent_error *error) {
    for (size_t row = 0; row < new->count; row++)
        sorted[row] = row_of(new, row);
    qsort(sorted, new->count, sizeof *sorted, compare_rows);
    bool follows = false;
    for (size_t row = 0; row < old->count; row++) {
        Row key = row_of(old, row);
        bool repeated = bsearch(&key, sorted, new->count, sizeof *sorted, compare_rows);
        if (!repeated)
            TRY(transitions_copy_row(data, old, row, follows && transition_follows(old, row),
                                     error));
        follows = !repeated;
    }
    for (size_t row = 0; row < new->count; row++)
        TRY(transitions_copy_row(data, new, row, transition_follows(new, row), error));
    return PRUDENT_OK;
}

prudent_status resume_data(Task *task, const prudent_controller *previous,
                           const prudent_options *options, Transitions *data,
                           prudent_result *result, prudent_error *error) {
    if (!previous)
        return gather_data(task, options, data, result, error);
    const Fitted *fitted = previous->fitted;
    if (isnan(task->dt))
        task->dt = task_period(&fitted->task) / (double)task->repeat;
    const char *key = mismatch(task, &fitted->task);
    if (key)
        return FAIL_AT(error, task_place(task, key),
                       "'%s' must be as it was for the controller that is resumed", key);

    Arena arena = {0};
    Transitions old = transitions_for(task), new = old;
    prudent_status status = transitions_restore(&old, &fitted->arrays, error);
    if (!status && (task_log_count(task) || task->data.collect))
        status = gather_data(task, options, &new, result, error);
    Row *sorted = ALLOCATE(&arena, Row, new.count);
    if (!status)
        status = sorted ? merge(&old, &new, sorted, data, error) : FAIL_MEMORY(error);
    result_count(result, "data.resumed", old.count);
    result_number(result, "data.period", task_period(task));
    transitions_free(&old);
    transitions_free(&new);
    arena_free(&arena);
    return status;
}

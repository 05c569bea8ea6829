#include "data/transitions.h"

#include "core/numeric.h"

#include <string.h>

// More rows than this would slow the loading of a controller.
enum { MOST_STORED = 20000, STORED_STRETCH = 200 };

prudent_status transitions_add(Transitions *data, const double *row, bool follows,
                               prudent_error *error) {
    follows &= data->count > 0;
    buffer_append(&data->rows, row, transition_width(data) * sizeof *row);
    buffer_append(&data->follows, &follows, 1);
    TRY(buffer_status(&data->rows, error));
    TRY(buffer_status(&data->follows, error));
    data->count++;
    return PRUDENT_OK;
}

prudent_status transitions_add_step(Transitions *data, const Task *task, const double *state,
                                    const double *action, const double *next, bool follows,
                                    prudent_error *error) {
    double row[2 * MAX_STATES + MAX_ACTIONS];
    memcpy(row, state, data->states * sizeof *row);
    memcpy(row + action_slot(task), action, data->actions * sizeof *row);
    for (size_t i = 0; i < data->states; i++)
        row[next_slot(task) + i] = task->is_angle[i] ? continue_angle(state[i], next[i]) : next[i];
    return transitions_add(data, row, follows, error);
}

void transitions_free(Transitions *data) {
    buffer_free(&data->rows);
    buffer_free(&data->follows);
    data->count = 0;
}

bool transition_held_out(const Transitions *data, size_t row, Holdout holdout) {
    enum { MOST_STRETCHES = 10, USUAL_LENGTH = 25 };
    size_t held = MAX(1, (size_t)(holdout.share * (double)data->count + 0.5));
    size_t stretches = MIN(MOST_STRETCHES, MAX(1, held / USUAL_LENGTH));
    size_t part = row * stretches / data->count;
    size_t begin = (part * data->count + stretches - 1) / stretches;
    size_t end = ((part + 1) * data->count + stretches - 1) / stretches;
    size_t length = (part + 1) * held / stretches - part * held / stretches;
    size_t first = begin + (size_t)(holdout.phase * (double)(end - begin - length));
    return row >= first && row < first + length;
}

size_t transitions_held_out(const Transitions *data, Holdout holdout, size_t most, size_t *rows) {
    size_t every = (size_t)(holdout.share * (double)data->count) / most + 1, seen = 0, count = 0;
    for (size_t row = 0; row < data->count && count < most; row++)
        if (transition_held_out(data, row, holdout) && seen++ % every == 0)
            rows[count++] = row;
    return count;
}

size_t transitions_reach(const Transitions *data, size_t row, const Holdout *within, size_t most) {
    size_t steps = 1;
    while (steps < most && row + steps < data->count && transition_follows(data, row + steps) &&
           (!within || transition_held_out(data, row + steps, *within)))
        steps++;
    return steps;
}

prudent_status transitions_store(const Transitions *data, Arrays *arrays, prudent_error *error) {
    size_t count = MIN(data->count, MOST_STORED), width = transition_width(data);
    double *rows = arrays_add(arrays, "data/transitions", ARRAY_DOUBLE, SHAPE(count, width));
    uint8_t *follows = arrays_add(arrays, "data/follows", ARRAY_BYTE, SHAPE(count));
    TRY(arena_status(&arrays->arena, error));
    for (size_t i = 0, previous = 0; i < count; i++) {
        size_t within = i % STORED_STRETCH, row = (i - within) * data->count / count + within;
        memcpy(rows + i * width, transition_state(data, row), width * sizeof *rows);
        follows[i] = row == previous + 1 && transition_follows(data, row);
        previous = row;
    }
    return PRUDENT_OK;
}

prudent_status transitions_restore(Transitions *data, const Arrays *arrays, prudent_error *error) {
    const Array *rows = NULL, *follows = NULL;
    size_t width = transition_width(data);
    TRY(arrays_get(arrays, "data/transitions", ARRAY_DOUBLE, SHAPE(ANY_SIZE, width), &rows, error));
    size_t count = rows->shape.size[0];
    TRY(arrays_get(arrays, "data/follows", ARRAY_BYTE, SHAPE(count), &follows, error));
    if (count == 0)
        return FAIL_AT(error, (Place){.file = arrays->file}, "it holds no transitions");
    for (size_t i = 0; i < count; i++)
        TRY(transitions_add(data, (const double *)rows->data + i * width,
                            i > 0 && ((const uint8_t *)follows->data)[i], error));
    return PRUDENT_OK;
}

#include "data/transitions.h"

#include "core/numeric.h"

#include <string.h>

enum { STORED_STRETCH = 200 };

enum { SIGNAL_KINDS = sizeof(Signals) / sizeof(double) };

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

prudent_status transitions_signal(Transitions *data, Signals signals, prudent_error *error) {
    if (isnan(signals.reward) && isnan(signals.cost) && isnan(signals.terminated))
        return PRUDENT_OK;
    while (data->signals.size < data->count * sizeof signals && !data->signals.exhausted)
        buffer_append(&data->signals, &NO_SIGNALS, sizeof signals);
    TRY(buffer_status(&data->signals, error));
    ((Signals *)data->signals.data)[data->count - 1] = signals;
    return PRUDENT_OK;
}

prudent_status transitions_end_early(Transitions *data, Signals last, prudent_error *error) {
    Signals before = transition_signals(data, data->count - 1);
    if (last.terminated != 1 || before.terminated == 1)
        return PRUDENT_OK;
    return transitions_signal(
        data, (Signals){before.reward + last.reward, before.cost + last.cost, 1}, error);
}

prudent_status transitions_copy_row(Transitions *data, const Transitions *from, size_t row,
                                    bool follows, prudent_error *error) {
    TRY(transitions_add(data, transition_state(from, row), follows, error));
    return transitions_signal(data, transition_signals(from, row), error);
}

void transitions_free(Transitions *data) {
    buffer_free(&data->signals);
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

static size_t stored_row(const Transitions *data, size_t count, size_t index) {
    size_t within = index % STORED_STRETCH;
    return (index - within) * data->count / count + within;
}

// Stored numbers are finite, so a second array tells which signals were given.
static prudent_status store_signals(const Transitions *data, size_t count, Arrays *arrays,
                                    prudent_error *error) {
    double *values = arrays_add(arrays, "data/signals", ARRAY_DOUBLE, SHAPE(count, SIGNAL_KINDS));
    uint8_t *known =
        arrays_add(arrays, "data/signals_known", ARRAY_BYTE, SHAPE(count, SIGNAL_KINDS));
    TRY(arena_status(&arrays->arena, error));
    for (size_t i = 0; i < count; i++) {
        Signals signals = transition_signals(data, stored_row(data, count, i));
        memcpy(values + i * SIGNAL_KINDS, &signals, sizeof signals);
    }
    for (size_t i = 0; i < count * SIGNAL_KINDS; i++) {
        known[i] = !isnan(values[i]);
        values[i] = known[i] ? values[i] : 0;
    }
    return PRUDENT_OK;
}

prudent_status transitions_store(const Transitions *data, size_t most, Arrays *arrays,
                                 prudent_error *error) {
    size_t count = MIN(data->count, most), width = transition_width(data);
    double *rows = arrays_add(arrays, "data/transitions", ARRAY_DOUBLE, SHAPE(count, width));
    uint8_t *follows = arrays_add(arrays, "data/follows", ARRAY_BYTE, SHAPE(count));
    TRY(arena_status(&arrays->arena, error));
    for (size_t i = 0, previous = 0; i < count; i++) {
        size_t row = stored_row(data, count, i);
        memcpy(rows + i * width, transition_state(data, row), width * sizeof *rows);
        follows[i] = row == previous + 1 && transition_follows(data, row);
        previous = row;
    }
    return data->signals.size ? store_signals(data, count, arrays, error) : PRUDENT_OK;
}

static Signals stored_signals(const Array *values, const Array *known, size_t row) {
    double signals[SIGNAL_KINDS];
    for (size_t k = 0, at = row * SIGNAL_KINDS; k < SIGNAL_KINDS; k++, at++)
        signals[k] = ((const uint8_t *)known->data)[at] ? ((const double *)values->data)[at] : NAN;
    return (Signals){signals[0], signals[1], signals[2]};
}

prudent_status transitions_restore(Transitions *data, const Arrays *arrays, prudent_error *error) {
    const Array *rows = NULL, *follows = NULL, *signals = NULL, *known = NULL;
    size_t width = transition_width(data);
    TRY(arrays_get(arrays, "data/transitions", ARRAY_DOUBLE, SHAPE(ANY_SIZE, width), &rows, error));
    size_t count = rows->shape.size[0];
    TRY(arrays_get(arrays, "data/follows", ARRAY_BYTE, SHAPE(count), &follows, error));
    if (count == 0)
        return FAIL_AT(error, (Place){.file = arrays->file}, "it holds no transitions");
    if (arrays_find(arrays, "data/signals")) {
        Shape shape = SHAPE(count, SIGNAL_KINDS);
        TRY(arrays_get(arrays, "data/signals", ARRAY_DOUBLE, shape, &signals, error));
        TRY(arrays_get(arrays, "data/signals_known", ARRAY_BYTE, shape, &known, error));
    }
    for (size_t i = 0; i < count; i++) {
        TRY(transitions_add(data, (const double *)rows->data + i * width,
                            i > 0 && ((const uint8_t *)follows->data)[i], error));
        if (signals)
            TRY(transitions_signal(data, stored_signals(signals, known, i), error));
    }
    return PRUDENT_OK;
}

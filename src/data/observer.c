#include "data/observer.h"

#include "core/numeric.h"

#include <string.h>

void history_advance(const Task *task, const double *change, size_t stride, size_t count,
                     double *rows) {
    size_t actions = task->action.count, block = history_block(task);
    for (size_t i = history_size(task); i-- > 0;) {
        const double *from = i >= block    ? rows + (actions + i - block) * stride
                             : i < actions ? rows + i * stride
                                           : change + (i - actions) * stride;
        memcpy(rows + (actions + i) * stride, from, count * sizeof *rows);
    }
}

static double change_in(const Task *task, size_t state, const double *before, const double *after) {
    double change = clamp(after[state] - before[state], -1e100, 1e100);
    return task->is_angle[state] ? wrap_angle(change) : change;
}

void derive_states(const Task *task, const double *before, double seconds, double *scratch,
                   double *state) {
    const double *inputs[MAX_STATES];
    for (size_t s = 0; task->derived.count && s < task->state.count; s++)
        inputs[s] = &state[s];
    for (size_t i = 0; i < task->derived.count; i++) {
        const Derived *derived = &task->derived.items[i];
        double *value = &state[observed_count(task) + i];
        if (derived->rate.text)
            *value = before ? change_in(task, derived->source, before, state) / seconds : 0;
        else
            formula_evaluate(&derived->formula.formula, inputs, NULL, 1, scratch, value);
    }
}

Observer observer_create(const Task *task, Arena *arena) {
    return (Observer){.task = task,
                      .state = ALLOCATE(arena, double, task->state.count + history_size(task)),
                      .before = ALLOCATE(arena, double, task->state.count),
                      .scratch = ALLOCATE(arena, double, task_formula_scratch(task)),
                      .line = delay_line_create(task, arena)};
}

void observer_reset(Observer *observer, const double *action) {
    delay_line_fill(&observer->line, action);
    for (size_t k = 0; k < observer->task->data.history; k++)
        observer_acted(observer, action);
    observer->started = false;
}

// A change over several decisions, some with bad states, is shared evenly among them.
bool observer_see(Observer *observer, const double *observed) {
    const Task *task = observer->task;
    double *state = observer->state, steps = (double)MAX(observer->elapsed, 1);
    memcpy(state, observed, observed_count(task) * sizeof *state);
    derive_states(task, observer->started ? observer->before : NULL, steps * task_period(task),
                  observer->scratch, state);
    if (!all_finite(state, task->state.count))
        return false;

    double *changes = state + task->state.count + task->action.count;
    for (size_t k = 0; observer->started && k < MIN(observer->elapsed, task->data.history); k++)
        for (size_t s = 0; s < task->measured.count; s++)
            changes[k * history_block(task) + s] =
                change_in(task, s, observer->before, state) / steps;
    memcpy(observer->before, state, task->state.count * sizeof *state);
    observer->started = true;
    observer->elapsed = 0;
    return true;
}

void observer_acted(Observer *observer, const double *action) {
    const Task *task = observer->task;
    double *history = observer->state + task->state.count;
    size_t block = history_block(task);
    observer->elapsed++;
    delay_line_send(&observer->line, action);
    if (!task->data.history)
        return;
    memmove(history + block, history, (history_size(task) - block) * sizeof *history);
    memset(history, 0, block * sizeof *history);
    delay_line_effect(&observer->line, 0, 0, 1, history);
}

// How many decisions must have passed before every state and all of the history are real.
static size_t warm_up(const Observer *observer) {
    const Task *task = observer->task;
    size_t rates = 0;
    for (size_t i = 0; i < task->derived.count; i++) {
        const Derived *derived = &task->derived.items[i];
        rates += derived->rate.text && (rates == 0 || derived->source >= observed_count(task));
    }
    return MAX(rates, task->data.history + delay_line_pending(&observer->line));
}

static prudent_status fill_view(Observer *observer, const Transitions *data, double *row,
                                Transitions *view, prudent_error *error) {
    const Task *task = observer->task;
    size_t states = data->states, needed = warm_up(observer), run = 0;
    double *action = row + states, *next = action + data->actions + view->history;
    for (size_t i = 0; i < data->count; i++) {
        run = transition_follows(data, i) ? run : 0;
        if (run == 0) {
            observer_reset(observer, transition_action(data, i));
            if (!observer_see(observer, transition_state(data, i)))
                continue;
        }
        memcpy(row, observer->state, states * sizeof *row);
        memcpy(row, transition_state(data, i), observed_count(task) * sizeof *row);
        memcpy(action + data->actions, observer->state + states, view->history * sizeof *row);
        observer_acted(observer, transition_action(data, i));
        delay_line_effect(&observer->line, 0, 0, 1, action);
        run = observer_see(observer, transition_next(data, i)) ? run + 1 : 0;

        for (size_t s = 0; s < states; s++)
            next[s] = is_input(task, s) ? row[s]
                      : task->is_angle[s] && s >= observed_count(task)
                          ? continue_angle(row[s], observer->state[s])
                          : observer->state[s];
        if (run <= needed)
            continue;
        TRY(transitions_add(view, row, run > needed + 1, error));
        TRY(transitions_signal(view, transition_signals(data, i), error));
    }
    return PRUDENT_OK;
}

prudent_status transitions_view(const Task *task, const Transitions *data, Transitions *storage,
                                const Transitions **view, prudent_error *error) {
    *storage = transitions_for(task);
    storage->history = history_size(task);
    Task logged = *task;
    logged.delay = isnan(task->data.delay) ? task->delay : task->data.delay;
    bool differs = storage->history || task->state.count > task->measured.count || logged.delay > 0;
    *view = differs ? storage : data;
    if (*view == data)
        return PRUDENT_OK;
    Arena arena = {0};
    Observer observer = observer_create(&logged, &arena);
    double *row = ALLOCATE(&arena, double, transition_width(storage));
    prudent_status status = arena_status(&arena, error);
    if (!status)
        status = fill_view(&observer, data, row, storage, error);
    arena_free(&arena);
    return status;
}

#include "control/lookahead.h"

#include <string.h>

Lookahead lookahead_create(const Model *model, const Observer *observer, Arena *arena) {
    if (!delay_line_pending(&observer->line))
        return (Lookahead){0};
    return (Lookahead){forecaster_create(model, arena),
                       ALLOCATE(arena, double, model->states + model->history),
                       ALLOCATE(arena, double, model->actions + model->history),
                       ALLOCATE(arena, double, model->states)};
}

// Goes `share` of the way through a decision under the action in `rows`.
static void advance(const Lookahead *self, const Task *task, double share) {
    size_t states = task->state.count, actions = task->action.count;
    double *history = self->state + states;
    memcpy(self->rows + actions, history, history_size(task) * sizeof *history);
    forecaster_run(
        self->forecaster,
        &(Forecast){.count = 1, .state = self->state, .action = self->rows, .next = self->change});
    for (size_t s = 0; s < states; s++) {
        self->change[s] -= self->state[s];
        self->state[s] += share * self->change[s];
    }
    history_advance(task, self->change, 1, 1, self->rows);
    for (size_t h = 0; h < history_size(task); h++)
        history[h] += share * (self->rows[actions + h] - history[h]);
}

const double *lookahead_state(const Lookahead *lookahead, const Observer *observer) {
    const Task *task = observer->task;
    const DelayLine *line = &observer->line;
    if (!lookahead->forecaster)
        return observer->state;
    memcpy(lookahead->state, observer->state,
           (task->state.count + history_size(task)) * sizeof(double));
    for (size_t later = 1; later <= line->whole; later++) {
        delay_line_effect(line, later, 0, 1, lookahead->rows);
        advance(lookahead, task, 1);
    }
    if (line->share > 0) {
        memcpy(lookahead->rows, line->sent, line->actions * sizeof(double));
        advance(lookahead, task, line->share);
    }
    return lookahead->state;
}

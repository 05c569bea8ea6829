#include "data/delay_line.h"

#include "core/numeric.h"

#include <string.h>

// 0.15 / 0.05 is a whole number, whatever rounding makes of it.
static double in_decisions(const Task *task, double seconds) {
    double decisions = seconds > 0 ? seconds / task_period(task) : 0;
    return fabs(decisions - round(decisions)) < 1e-6 ? round(decisions) : decisions;
}

DelayLine delay_line_create(const Task *task, Arena *arena) {
    double decisions = fmin(in_decisions(task, task->delay), MAX_DELAY);
    size_t whole = (size_t)decisions;
    return (DelayLine){task->action.count, whole, decisions - (double)whole,
                       ALLOCATE(arena, double, (whole + 2) * task->action.count)};
}

prudent_status delay_line_check(const Task *task, prudent_error *error) {
    const char *key = task->data.delay > task->delay ? "data.delay" : "delay";
    double seconds = fmax(task->delay, task->data.delay);
    if (in_decisions(task, seconds) > MAX_DELAY)
        return FAIL_AT(error, task_place(task, key),
                       "%s is %g s, which is more than the limit of %d decisions of %g s", key,
                       seconds, MAX_DELAY, task_period(task));
    return PRUDENT_OK;
}

void delay_line_fill(const DelayLine *line, const double *action) {
    for (size_t k = 0; k < line->whole + 2; k++)
        memcpy(line->sent + k * line->actions, action, line->actions * sizeof *action);
}

void delay_line_send(const DelayLine *line, const double *action) {
    memmove(line->sent + line->actions, line->sent,
            (line->whole + 1) * line->actions * sizeof *action);
    memcpy(line->sent, action, line->actions * sizeof *action);
}

void delay_line_effect(const DelayLine *line, size_t later, size_t part, size_t parts,
                       double *effect) {
    const double *newer = line->sent + (line->whole - later) * line->actions;
    const double *older = newer + line->actions;
    double lingering = clamp(line->share * (double)parts - (double)part, 0, 1);
    for (size_t a = 0; a < line->actions; a++)
        effect[a] = lingering > 0 ? newer[a] + lingering * (older[a] - newer[a]) : newer[a];
}

#include "report/trace.h"

enum { MOST_DECISIONS = 20000 };

prudent_status trace_add(Trace *trace, const Plant *plant, size_t episode, prudent_error *error) {
    size_t count = trace->steps.count;
    if (count == MOST_DECISIONS)
        return PRUDENT_OK;
    if (!count)
        trace->steps = transitions_for(plant->task);
    Mark mark = {episode, false};
    for (size_t h = 0; h < plant->task->hazards.count; h++)
        mark.in_hazard |= plant->inside[h];
    buffer_append(&trace->marks, &mark, sizeof mark);
    TRY(buffer_status(&trace->marks, error));
    return transitions_add_step(&trace->steps, plant->task, plant->state, plant->action,
                                plant->next,
                                count && trace_mark(trace, count - 1).episode == episode, error);
}

void trace_free(Trace *trace) {
    transitions_free(&trace->steps);
    buffer_free(&trace->marks);
}

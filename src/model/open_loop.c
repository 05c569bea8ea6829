#include "model/open_loop.h"

#include "core/numeric.h"
#include "data/observer.h"

#include <string.h>

OpenLoop open_loop_create(const Task *task, const Model *model, const Transitions *data,
                          size_t steps, Arena *arena) {
    size_t rows = model->states * WINDOWS;
    return (OpenLoop){task,
                      model,
                      data,
                      steps,
                      .errors = ALLOCATE(arena, double, model->members *steps *rows),
                      .mean_error = ALLOCATE(arena, double, steps *rows),
                      .variance = ALLOCATE(arena, double, steps *rows),
                      .state = ALLOCATE(arena, double, rows),
                      .action =
                          ALLOCATE(arena, double, (model->actions + model->history) * WINDOWS),
                      .change = ALLOCATE(arena, double, rows),
                      .noise_sd = ALLOCATE(arena, double, rows),
                      .scratch = ALLOCATE(arena, char, model->scratch_bytes)};
}

// The state is kept as the logged one plus the error so far, so that inputs follow the log and a
// wrapped angle needs no care.
static void run_member(OpenLoop *loop, size_t member, const size_t *starts, const size_t *lengths,
                       size_t count) {
    const Model *model = loop->model;
    size_t size = model->states * WINDOWS;
    double *errors = loop->errors + member * loop->steps * size;
    for (size_t t = 0; t < loop->steps; t++, errors += size) {
        for (size_t i = 0; i < count; i++) {
            size_t row = starts[i] + MIN(t, lengths[i] - 1);
            for (size_t s = 0, at = i; s < model->states; s++, at += WINDOWS) {
                double logged = transition_state(loop->data, row)[s],
                       before = t ? (errors - size)[at] : 0;
                loop->state[at] = logged + before;
                errors[at] = before - (transition_next(loop->data, row)[s] - logged);
            }
            for (size_t a = 0; a < model->actions + (t ? 0 : model->history); a++)
                loop->action[a * WINDOWS + i] = transition_action(loop->data, row)[a] +
                                                (a < model->actions ? loop->nudges[a] : 0);
        }
        model->predict(model, member,
                       &(Prediction){WINDOWS, WINDOWS, loop->state, loop->action, loop->change,
                                     loop->noise_sd},
                       loop->scratch);
        history_advance(loop->task, loop->change, WINDOWS, WINDOWS, loop->action);
        for (size_t at = 0; at < size; at++) {
            errors[at] = at % WINDOWS < count ? errors[at] + loop->change[at] : 0;
            loop->variance[t * size + at] += square(loop->noise_sd[at]) / (double)model->members;
        }
    }
}

void open_loop_run(OpenLoop *loop, const size_t *starts, const size_t *lengths, size_t count) {
    size_t size = loop->model->states * WINDOWS, cells = loop->steps * size;
    memset(loop->variance, 0, cells * sizeof(double));
    for (size_t member = 0; member < loop->model->members; member++)
        run_member(loop, member, starts, lengths, count);
    for (size_t at = size; at < cells; at++)
        loop->variance[at] += loop->variance[at - size];
    for (size_t at = 0; at < cells; at++) {
        Summary members = summarise(loop->errors + at, loop->model->members, cells);
        loop->mean_error[at] = members.mean;
        loop->variance[at] += square(members.sd);
    }
}

// Each figure is a lower bound, so nothing that would fit is refused. What they miss is caught when
// it is allocated.
#include "control/needs.h"

#include "core/memory.h"
#include "core/numeric.h"
#include "data/observer.h"

static prudent_status check(const Task *task, const char *key, const char *what, double bytes,
                            prudent_error *error) {
    double available = bytes < LARGE_REQUEST ? INFINITY : memory_available();
    if (bytes <= available)
        return PRUDENT_OK;
    error_set(error, PRUDENT_NO_MEMORY, task_place(task, key),
              "%s would need at least %.0f MiB of memory, and %.0f MiB can be had", what,
              bytes / 0x1p20, available / 0x1p20);
    return PRUDENT_NO_MEMORY;
}

// The weights, the best so far, and Adam's two averages.
static double ensemble_bytes(const Task *task) {
    const EnsembleSettings *settings = &task->model.ensemble;
    double weights = 0, before = (double)(next_slot(task) + history_size(task));
    for (size_t l = 0; l < settings->hidden.count; l++) {
        weights += before * (double)settings->hidden.items[l];
        before = (double)settings->hidden.items[l];
    }
    return (double)settings->members * sizeof(float) * 4 * weights;
}

prudent_status needs_check_fit(const Task *task, prudent_error *error) {
    TRY(check(task, "data.collect", "the transitions of data.collect",
              (double)task->data.collect * (double)extra_slot(task) * sizeof(double), error));
    return task->model.kind == MODEL_ENSEMBLE
               ? check(task, "model.hidden", "model.members networks of model.hidden",
                       ensemble_bytes(task), error)
               : PRUDENT_OK;
}

prudent_status needs_check_control(const Task *task, prudent_error *error) {
    const ControllerSettings *settings = &task->controller;
    double horizon = (double)MAX(1, settings->horizon), states = (double)task->state.count;
    double row = (double)(next_slot(task) + history_size(task)) * sizeof(double);
    if (settings->kind == CONTROLLER_PLANNER)
        TRY(check(task, "controller.population",
                  "controller.population plans, with their horizon and particles,",
                  (double)settings->planner.population *
                      (horizon * row + 2 * sizeof(double) * (double)settings->planner.particles),
                  error));
    else if (task->model.kind == MODEL_ENSEMBLE)
        TRY(check(task, "controller.particles", "controller.particles rollouts over the horizon",
                  (double)settings->policy.particles * horizon * row, error));
    else
        TRY(check(task, "controller.horizon", "the covariances over controller.horizon",
                  horizon * states * states * sizeof(double), error));

    // An episode that can end early may be a single row of text.
    bool whole = task_has_plant(task) && !task->terminate.source.text && !task->callbacks.step;
    return check(task, "evaluate.episodes", "the log of evaluate.episodes episodes of plant.steps",
                 (double)task->evaluate.episodes * (whole ? (double)task_decisions(task) : 1) *
                     (12 + 2 * (double)next_slot(task)),
                 error);
}

// Making, sharing and freeing controllers.
#include "control/controller.h"
#include "control/needs.h"
#include "control/planner/planner.h"
#include "control/policy/policy.h"
#include "model/signals/signals.h"
#include "task/calls.h"

#include <stdlib.h>
#include <string.h>

// More transitions than this would slow the loading of a controller.
enum { MOST_STORED = 20000 };

static const ControlMethods *const METHODS[] = {
    [CONTROLLER_PLANNER] = &planner_methods,
    [CONTROLLER_POLICY] = &policy_methods,
};

prudent_status controller_check(const Task *task, prudent_error *error) {
    TRY(callbacks_check(task, error));
    TRY(needs_check_control(task, error));
    return METHODS[task->controller.kind]->check(task, error);
}

static Fitted *fitted_create(const Task *task) {
    Fitted *fitted = calloc(1, sizeof *fitted);
    if (fitted) {
        fitted->task = task_share(task);
        fitted->task.table_count = 0;
        fitted->task.checkpoint = NULL;
        atomic_init(&fitted->owners, 1);
    }
    return fitted;
}

static void fitted_release(Fitted *fitted) {
    if (!fitted || --fitted->owners > 0)
        return;
    arena_free(&fitted->arena);
    arena_free(&fitted->arrays.arena);
    task_release(&fitted->task);
    free(fitted);
}

static double read_system_clock(void *user) {
    (void)user;
    return seconds_now();
}

static prudent_status equip(prudent_controller *controller, int threads, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    controller->methods = METHODS[task->controller.kind];
    controller->parameters = task_parameters(task, &controller->arena);
    controller->observer = observer_create(task, &controller->arena);
    controller->lookahead =
        lookahead_create(&controller->fitted->model, &controller->observer, &controller->arena);
    controller->last_action = ALLOCATE(&controller->arena, double, task->action.count);
    controller->clock.read = isnan(task->controller.deadline) ? NULL : read_system_clock;
    TRY(arena_status(&controller->arena, error));
    threads = work_options(&(prudent_options){.threads = threads}).threads;
    TRY(controller->methods->create(controller->fitted, threads, &controller->arena,
                                    &controller->self, error));
    prudent_controller_reseed(controller, task->seed);
    return PRUDENT_OK;
}

static prudent_status create(Fitted *fitted, int threads, prudent_controller **controller,
                             prudent_error *error) {
    prudent_controller *created = calloc(1, sizeof *created);
    if (!created)
        return FAIL_MEMORY(error);
    created->fitted = fitted;
    fitted->owners++;
    prudent_status status = equip(created, threads, error);
    if (status)
        prudent_controller_free(created);
    *controller = status ? NULL : created;
    return status;
}

static prudent_status fit(Fitted *fitted, const BuildInput *input, ModelSupplier supplier,
                          FitTimes *times, prudent_error *error) {
    Task *task = &fitted->task;
    Arrays *arrays = &fitted->arrays;
    double began = seconds_now();
    FitInput source = {task, input->data, input->previous, input->options};
    TRY(signals_fit(&source, &fitted->arena, arrays, error));
    TRY(supplier.fit ? supplier.fit(supplier.context, &source, arrays, error)
                     : model_fit(&source, arrays, error));
    times->fit_seconds += seconds_now() - began;

    TRY(model_open(task, arrays, &fitted->arena, &fitted->model, error));

    TRY(coverage_fit(task, input->data, fitted->model.rmse, input->options, arrays, error));
    TRY(coverage_open(task, arrays, &fitted->coverage, error));
    TRY(signals_open(task, arrays, &fitted->coverage, &fitted->arena, error));

    began = seconds_now();
    TRY(METHODS[task->controller.kind]->build(input, fitted, error));
    times->search_seconds += seconds_now() - began;
    return PRUDENT_OK;
}

prudent_status controller_fit(const Task *task, const Transitions *data, Refit refit,
                              const prudent_options *options, FitTimes *times,
                              prudent_controller **controller, prudent_error *error) {
    *controller = NULL;
    TRY(delay_line_check(task, error));
    Fitted *fitted = fitted_create(task);
    if (!fitted)
        return FAIL_MEMORY(error);
    BuildInput input = {NULL, refit.previous, options, refit.provisional,
                        &times->gradient_evaluations};
    Transitions storage;
    prudent_status status = transitions_view(task, data, &storage, &input.data, error);
    if (!status)
        status = fit(fitted, &input, refit.supplier, times, error);
    transitions_free(&storage);
    if (!status)
        status = transitions_store(data, MOST_STORED, &fitted->arrays, error);
    if (!status)
        status = create(fitted, options->threads, controller, error);
    fitted_release(fitted);
    return status;
}

prudent_status fitted_data(const Fitted *fitted, Transitions *data, prudent_error *error) {
    Transitions stored = transitions_for(&fitted->task);
    const Transitions *view = data;
    *data = stored;
    prudent_status status = transitions_restore(&stored, &fitted->arrays, error);
    if (!status)
        status = transitions_view(&fitted->task, &stored, data, &view, error);
    if (view == &stored)
        *data = stored;
    else
        transitions_free(&stored);
    if (!status && !data->count)
        return FAIL_AT(error, (Place){.file = fitted->arrays.file}, "it holds too few transitions");
    return status;
}

prudent_status fitted_logged(const Fitted *fitted, Matrix *rows, prudent_error *error) {
    const Array *stored = NULL;
    size_t slots = extra_slot(&fitted->task);
    TRY(arrays_get(&fitted->arrays, "data/transitions", ARRAY_DOUBLE, SHAPE(ANY_SIZE, slots),
                   &stored, error));
    *rows = matrix_of(stored->data, stored->shape.size[0], slots);
    if (!rows->rows)
        return FAIL_AT(error, (Place){.file = fitted->arrays.file}, "it holds no transitions");
    return PRUDENT_OK;
}

static prudent_status reopen(Fitted *fitted, bool rebuild, int threads, prudent_error *error) {
    const Task *task = &fitted->task;
    TRY(controller_check(task, error));
    if (isnan(task->dt))
        return FAIL_AT(error, task_place(task, "dt"), "the stored task has no dt");
    TRY(delay_line_check(task, error));
    TRY(model_open(task, &fitted->arrays, &fitted->arena, &fitted->model, error));
    TRY(coverage_open(task, &fitted->arrays, &fitted->coverage, error));
    TRY(signals_open(&fitted->task, &fitted->arrays, &fitted->coverage, &fitted->arena, error));
    const ControlMethods *methods = METHODS[task->controller.kind];
    for (size_t i = 0; methods->suits && i < task->parameters.count; i++)
        rebuild |= !methods->suits(fitted, i, task->parameters.items[i].value);
    if (!rebuild)
        return PRUDENT_OK;

    Transitions data;
    prudent_options options = work_options(&(prudent_options){.threads = threads});
    prudent_status status = fitted_data(fitted, &data, error);
    if (!status)
        status = methods->build(
            &(BuildInput){&data, &fitted->arrays, &options, false, &(size_t){0}}, fitted, error);
    transitions_free(&data);
    return status;
}

prudent_status controller_open(const Task *task, Arrays *arrays, bool rebuild, int threads,
                               prudent_controller **controller, prudent_error *error) {
    Fitted *fitted = fitted_create(task);
    if (!fitted) {
        arena_free(&arrays->arena);
        return FAIL_MEMORY(error);
    }
    fitted->arrays = *arrays;
    *arrays = (Arrays){0};
    prudent_status status = reopen(fitted, rebuild, threads, error);
    if (!status)
        status = create(fitted, threads, controller, error);
    fitted_release(fitted);
    return status;
}

prudent_status prudent_controller_clone(const prudent_controller *controller, int threads,
                                        prudent_controller **clone, prudent_error *error) {
    *clone = NULL;
    TRY(create(controller->fitted, threads, clone, error));
    memcpy((*clone)->parameters, controller->parameters,
           controller->fitted->task.parameters.count * sizeof(double));
    prudent_controller_reseed(*clone, controller->seed);
    return PRUDENT_OK;
}

void prudent_controller_free(prudent_controller *controller) {
    if (!controller)
        return;
    fitted_release(controller->fitted);
    arena_free(&controller->arena);
    free(controller);
}

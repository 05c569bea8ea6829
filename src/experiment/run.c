// The main job: data, model, controller and evaluation.
#include "experiment/evaluate.h"
#include "experiment/gather.h"
#include "kernels/kernels.h"
#include "task/settings.h"

static prudent_status report_fit(const Transitions *data, FitTimes times, prudent_result *result,
                                 prudent_error *error) {
    const Fitted *fitted = result->controller->fitted;
    const Task *task = &fitted->task;
    const double *hold_rmse = NULL;
    TRY(arrays_doubles(&fitted->arrays, "model/hold_rmse", SHAPE(data->states), &hold_rmse, error));
    result_put(result, "model.kind", NULL, json_string(task_choice(task, "model.kind").text));
    result_count(result, "model.transitions", data->count);
    result_number(result, "model.fit_seconds", times.fit_seconds);
    for (size_t s = 0; s < data->states; s++) {
        result_put(result, "model.rmse", task->state.items[s].text,
                   json_real(fitted->model.rmse[s]));
        result_put(result, "model.hold_rmse", task->state.items[s].text, json_real(hold_rmse[s]));
    }

    result_put(result, "controller.kind", NULL,
               json_string(task_choice(task, "controller.kind").text));
    result_count(result, "controller.horizon", task->controller.horizon);
    result_number(result, "controller.search_seconds", times.search_seconds);
    for (size_t a = 0; task_is_guarded(task) && a < data->actions; a++) {
        const Action *action = &task->action.items[a];
        double min = action->min, max = action->max;
        coverage_narrow(&fitted->coverage, a, &min, &max);
        if (min != action->min || max != action->max)
            result_put(result, "controller.narrowed", action->name.text,
                       json_pack("{sfsf}", "min", min, "max", max));
    }
    return PRUDENT_OK;
}

static prudent_status run(Task *task, const prudent_options *options, Transitions *data,
                          prudent_result *result, prudent_error *error) {
    FitTimes times = {0};
    result_count(result, "seed", task->seed);
    result_put(result, "kernels", NULL, json_string(kernels()->name));
    TRY(controller_check(task, error));
    TRY(gather_data(task, options, data, result, error));
    TRY(controller_fit(task, data, NULL, options, &times, &result->controller, error));
    TRY(report_fit(data, times, result, error));
    return evaluate_into(result->controller, options, result, error);
}

prudent_status prudent_run(const prudent_task *task, const prudent_options *options,
                           prudent_result **result, prudent_error *error) {
    *result = NULL;
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    Task resolved = *task;
    Transitions data = transitions_for(task);
    prudent_options work = work_options(options);
    prudent_status status = run(&resolved, &work, &data, made, error);
    transitions_free(&data);
    return result_finish(made, status, result, error);
}

#include "experiment/run.h"

#include "control/needs.h"
#include "control/policy/policy.h"
#include "control/policy/prices.h"
#include "experiment/check.h"
#include "experiment/evaluate.h"
#include "experiment/illustrate.h"
#include "experiment/learn.h"
#include "experiment/resume.h"
#include "kernels/kernels.h"
#include "model/scores.h"
#include "model/signals/signals.h"
#include "task/settings.h"

static prudent_status report_policy(const Fitted *fitted, FitTimes times, prudent_result *result,
                                    prudent_error *error) {
    const Task *task = &fitted->task;
    const double *values = NULL, *multipliers = NULL;
    TRY(policy_outlook(task, &fitted->arrays, &values, &multipliers, error));
    result_count(result, "controller.gradient_evaluations", times.gradient_evaluations);
    result_number(result, "controller.cost", *values++);
    for (size_t h = 0; h < task->hazards.count; h++) {
        const Hazard *hazard = &task->hazards.items[h];
        if (isnan(hazard->budget))
            continue;
        double risk = *values++;
        result_put(result, "controller.hazards", hazard->name.text,
                   json_pack("{sfsfsbsf}", "budget", hazard->budget, "risk", risk, "met",
                             budget_is_met(hazard->budget, risk), "multiplier", *multipliers++));
    }
    return PRUDENT_OK;
}

static void report_learnt(const Arrays *arrays, prudent_result *result) {
    Signals misses = signals_misses(arrays);
    if (!isnan(misses.reward))
        result_number(result, "model.learnt.reward.rmse", misses.reward);
    if (!isnan(misses.cost))
        result_number(result, "model.learnt.cost.missed", misses.cost);
    if (!isnan(misses.terminated))
        result_number(result, "model.learnt.terminated.missed", misses.terminated);
}

static prudent_status report_fit(const Transitions *data, FitTimes times, prudent_result *result,
                                 prudent_error *error) {
    const Fitted *fitted = result->controller->fitted;
    const Task *task = &fitted->task;
    Scores scores;
    TRY(scores_open(task, &fitted->arrays, &scores, error));
    const double *hold_rmse = scores_at(&scores, 1, SCORE_HOLD_RMSE);
    result_put(result, "model.kind", NULL, json_string(task_choice(task, "model.kind").text));
    result_count(result, "model.transitions", data->count);
    result_number(result, "model.fit_seconds", times.fit_seconds);
    report_learnt(&fitted->arrays, result);
    for (size_t s = 0; s < data->states; s++) {
        if (is_input(task, s))
            continue;
        result_put(result, "model.rmse", task->state.items[s].text,
                   json_real(fitted->model.rmse[s]));
        result_put(result, "model.hold_rmse", task->state.items[s].text, json_real(hold_rmse[s]));
    }

    result_put(result, "controller.kind", NULL,
               json_string(task_choice(task, "controller.kind").text));
    result_count(result, "controller.horizon", task->controller.horizon);
    result_number(result, "controller.search_seconds", times.search_seconds);
    for (size_t a = 0; a < data->actions; a++) {
        const Action *action = &task->action.items[a];
        double min = 0, max = 0;
        fitted_action_range(fitted, a, &min, &max);
        if (min != action->min || max != action->max)
            result_put(result, "controller.narrowed", action->name.text,
                       json_pack("{sfsf}", "min", min, "max", max));
    }
    return task->controller.kind == CONTROLLER_POLICY ? report_policy(fitted, times, result, error)
                                                      : PRUDENT_OK;
}

prudent_status run_build(const Task *given, const prudent_controller *previous,
                         ModelSupplier supplier, const prudent_options *options, Transitions *data,
                         prudent_result *result, prudent_error *error) {
    Task resolved = *given, *task = &resolved;
    FitTimes times = {0};
    result_count(result, "seed", task->seed);
    result_put(result, "kernels", NULL, json_string(kernels()->name));
    TRY(controller_check(task, error));
    TRY(needs_check_fit(task, error));
    if (task->learn.episodes) {
        TRY(learn(task, previous, options, data, &times, result, error));
    } else {
        TRY(resume_data(task, previous, options, data, result, error));
        Refit refit = {previous ? &previous->fitted->arrays : NULL, false, supplier};
        TRY(controller_fit(task, data, refit, options, &times, &result->controller, error));
    }
    TRY(report_fit(data, times, result, error));
    return task_has_plant(task) ? PRUDENT_OK : check_held_out(result, error);
}

prudent_status prudent_run(const prudent_task *task, const prudent_options *options,
                           prudent_result **result, prudent_error *error) {
    return prudent_resume(task, NULL, options, result, error);
}

prudent_status prudent_resume(const prudent_task *task, const prudent_controller *previous,
                              const prudent_options *options, prudent_result **result,
                              prudent_error *error) {
    *result = NULL;
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    Transitions data = transitions_for(task);
    prudent_options work = work_options(options);
    prudent_status status =
        run_build(task, previous, (ModelSupplier){0}, &work, &data, made, error);
    if (!status)
        status = evaluate_into(made->controller, &work, made, error);
    if (!status)
        status = illustrate(made->controller->fitted, &data, NULL, made, error);
    transitions_free(&data);
    return result_finish(made, status, result, error);
}

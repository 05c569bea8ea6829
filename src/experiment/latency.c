#include "experiment/latency.h"

// A replay ends after this many decisions or, once it has the fewest, this many seconds.
enum { MOST_DECISIONS = 200, FEWEST_DECISIONS = 3 };
static const double REPLAY_SECONDS = 0.25;

prudent_decision latency_act(Latency *latency, prudent_controller *controller, const double *state,
                             double *action) {
    double began = seconds_now();
    prudent_decision decision = prudent_controller_act(controller, state, action);
    double seconds = seconds_now() - began;
    buffer_append(&latency->seconds, &seconds, sizeof seconds);
    latency->total += seconds;
    latency->unplanned += decision.outcome == PRUDENT_OUTCOME_DEADLINE;
    return decision;
}

prudent_status latency_report(Latency *latency, const Task *task, prudent_result *result,
                              prudent_error *error) {
    TRY(buffer_status(&latency->seconds, error));
    double *seconds = (double *)latency->seconds.data;
    size_t count = latency->seconds.size / sizeof *seconds;
    double p99 = quantile(seconds, count, 0.99);
    result_number(result, "latency.median_seconds", quantile(seconds, count, 0.5));
    result_number(result, "latency.p90_seconds", quantile(seconds, count, 0.9));
    result_number(result, "latency.p99_seconds", p99);
    result_number(result, "latency.max_seconds", quantile(seconds, count, 1));
    result_number(result, "latency.period_seconds", task_period(task));
    result_put(result, "latency.meets_period", NULL, json_boolean(p99 <= task_period(task)));
    if (isnan(task->controller.deadline))
        return PRUDENT_OK;
    result_number(result, "latency.deadline_seconds", task->controller.deadline);
    result_put(result, "latency.meets_deadline", NULL,
               json_boolean(p99 <= task->controller.deadline));
    result_number(result, "latency.unplanned_share", (double)latency->unplanned / (double)count);
    return PRUDENT_OK;
}

prudent_status latency_replay(const prudent_controller *controller, const prudent_options *options,
                              prudent_result *result, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    Matrix logged;
    prudent_controller *clone = NULL;
    TRY(fitted_logged(controller->fitted, &logged, error));
    TRY(prudent_controller_clone(controller, options->threads, &clone, error));
    Latency latency = {0};
    double action[MAX_ACTIONS], began = seconds_now();
    for (size_t i = 0;
         i < FEWEST_DECISIONS || (i < MOST_DECISIONS && seconds_now() - began < REPLAY_SECONDS);
         i++)
        latency_act(&latency, clone, matrix_row(logged, i % logged.rows), action);
    prudent_status status = latency_report(&latency, task, result, error);
    buffer_free(&latency.seconds);
    prudent_controller_free(clone);
    return status;
}

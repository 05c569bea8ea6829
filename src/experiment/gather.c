#include "experiment/gather.h"

#include "data/logs.h"
#include "plant/collect.h"
#include "plant/plant.h"
#include "report/csv.h"

static prudent_status from_logs(Task *task, const prudent_options *options, Transitions *data,
                                prudent_result *result, prudent_error *error) {
    LogCounts counts = {0};
    TRY(logs_read(task, options, data, &counts, error));
    result_count(result, "data.files", task_log_count(task));
    result_count(result, "data.rows", counts.rows);
    result_count(result, "data.gaps", counts.gaps);
    result_count(result, "data.left_out.missing", counts.missing);
    result_count(result, "data.left_out.repeated", counts.repeated);
    result_count(result, "data.left_out.cut_short", counts.cut_short);
    result_count(result, "data.left_out.keep", counts.filtered);
    return PRUDENT_OK;
}

static prudent_status from_plant(Task *task, size_t usual, const prudent_options *options,
                                 Transitions *data, prudent_result *result, prudent_error *error) {
    size_t filtered = 0, count = task->data.collect ? task->data.collect : usual;
    TRY(plant_resolve_dt(task, error));
    TRY(collect_random(task, count, options, data, &filtered, error));
    result_count(result, "data.collected", count);
    result_count(result, "data.left_out.keep", filtered);
    return PRUDENT_OK;
}

prudent_status gather_data(Task *task, const prudent_options *options, Transitions *data,
                           prudent_result *result, prudent_error *error) {
    if (!task_log_count(task) && !task_has_plant(task))
        return FAIL_AT(error, task_place(task, "data"),
                       "there is no source of data: list logs in data.files, or give a plant");
    size_t usual =
        task->learn.episodes ? MAX(task_decisions(task), FEWEST_TRANSITIONS) : DEFAULT_COLLECTED;
    TRY(task_log_count(task) ? from_logs(task, options, data, result, error)
                             : from_plant(task, usual, options, data, result, error));
    result_number(result, "data.period", task_period(task));
    return PRUDENT_OK;
}

// A log has the signals that its first step has. Without `signals`, this ends the header.
static void write_signals(const Transitions *data, const Signals *signals, Buffer *csv) {
    Signals first = transition_signals(data, 0);
    double logged[] = {first.reward, first.cost, first.terminated};
    for (size_t k = 0; k < COUNT_OF(logged); k++)
        if (!isnan(logged[k]) && signals)
            csv_numbers(csv, &(double[]){signals->reward, signals->cost, signals->terminated}[k],
                        1);
        else if (!isnan(logged[k]))
            csv_heading(csv, "", SIGNAL_NAMES[k]);
    buffer_format(csv, "\n");
}

// Each unbroken stretch is an episode of its own. Its last row holds the state that was reached,
// and repeats the action so that every cell is a number.
static void write_log(const Task *task, const Transitions *data, Buffer *csv) {
    csv_log_header(task, csv);
    write_signals(data, NULL, csv);
    for (size_t row = 0, episode = 0, step = 0; row < data->count; row++) {
        const double *action = transition_action(data, row);
        csv_log_row(task, episode, (double)step++ * task_period(task), transition_state(data, row),
                    action, csv);
        Signals signals = transition_signals(data, row);
        write_signals(data, &signals, csv);
        if (row + 1 < data->count && transition_follows(data, row + 1))
            continue;
        csv_log_row(task, episode++, (double)step * task_period(task), transition_next(data, row),
                    action, csv);
        write_signals(data, &(Signals){0}, csv);
        step = 0;
    }
}

prudent_status prudent_collect(const prudent_task *task, const prudent_options *options,
                               prudent_result **result, prudent_error *error) {
    *result = NULL;
    if (!task_has_plant(task))
        return FAIL_AT(error, task_place(task, "plant"),
                       "the task has no plant to log; for actions to play on a rig, add --excite");
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    Task resolved = *task;
    Transitions data = transitions_for(task);
    prudent_options work = work_options(options);
    result_count(made, "seed", task->seed);
    prudent_status status = from_plant(&resolved, DEFAULT_COLLECTED, &work, &data, made, error);
    if (!status) {
        result_number(made, "data.period", task_period(&resolved));
        write_log(&resolved, &data, &made->csv);
    }
    transitions_free(&data);
    return result_finish(made, status, result, error);
}

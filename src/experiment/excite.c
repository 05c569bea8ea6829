// A sequence of actions for the user to play on a rig.
#include "core/random.h"
#include "experiment/result.h"
#include "report/csv.h"

enum { USUAL_DECISIONS = 2000, USUAL_LONGEST_HOLD = 50 };

// Each action steps to a new level on a clock of its own, so that their effects can be told apart.
// Holds are spread evenly on a log scale, which stirs both the quick and the slow parts of a plant.
static void write_sequence(const Task *task, size_t decisions, Buffer *csv) {
    double longest = task->data.hold > 1 ? (double)task->data.hold : USUAL_LONGEST_HOLD;
    double levels[MAX_ACTIONS] = {0}, actions[MAX_ACTIONS] = {0};
    size_t held[MAX_ACTIONS] = {0};
    Random random = random_stream(task->seed, RANDOM_EXCITE, 0);
    buffer_format(csv, "time");
    for (size_t a = 0; a < task->action.count; a++)
        csv_heading(csv, "", task->action.items[a].name.text);
    for (size_t a = 0; a < task->action.count; a++)
        actions[a] = task_rest_action(task, a);
    for (size_t step = 0; step <= decisions; step++) {
        for (size_t a = 0; a < task->action.count; a++) {
            const Action *bounds = &task->action.items[a];
            if (!held[a]) {
                levels[a] = bounds->min + (bounds->max - bounds->min) * random_uniform(&random);
                held[a] = MAX(1, (size_t)pow(longest + 1, random_uniform(&random)));
            }
            double most = task_max_change(task, a), rest = task_rest_action(task, a);
            held[a] -= fabs(levels[a] - actions[a]) <= most;

            // The last row leaves the rig safe, so those before it stay within reach of that.
            double reach = step < decisions ? most * (double)(decisions - step) : 0;
            actions[a] = clamp(task_limit_action(task, a, actions[a], levels[a]), rest - reach,
                               rest + reach);
        }
        buffer_format(csv, "\n%.12g", (double)step * task_period(task));
        csv_numbers(csv, actions, task->action.count);
    }
    buffer_format(csv, "\n");
}

prudent_status prudent_excite(const prudent_task *task, prudent_result **result,
                              prudent_error *error) {
    *result = NULL;
    if (isnan(task->dt))
        return FAIL_AT(error, task_place(task, "dt"),
                       "a sequence of actions needs dt, the seconds a step");
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    size_t decisions = task->data.collect ? task->data.collect : USUAL_DECISIONS;
    write_sequence(task, decisions, &made->csv);
    result_count(made, "seed", task->seed);
    result_count(made, "excitation.decisions", decisions);
    result_number(made, "excitation.seconds", (double)decisions * task_period(task));
    return result_finish(made, PRUDENT_OK, result, error);
}

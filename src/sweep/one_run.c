// Doing one run of a sweep, and finding which are still to do.
#include "experiment/evaluate.h"
#include "report/fields.h"
#include "sweep/share.h"

#include <string.h>

static bool is_done(Run run) {
    json_t *summary = run_summary(run);
    bool done = summary && !word(summary, "error");
    json_decref(summary);
    return done;
}

static prudent_status save(Run run, prudent_result *made, prudent_status status,
                           prudent_error *error) {
    result_count(made, "seed", run.seed);
    result_put(made, "fingerprint", NULL, json_string(run_fingerprint(run, PART_RUN).text));
    prudent_result *result = NULL;
    TRY(result_finish(made, status, &result, error));
    folder_clear(run_path(run, "").text, "*.part");
    status = prudent_result_save(result, run_path(run, "").text, true, error);
    prudent_result_free(result);
    return status;
}

static prudent_status attempt(Run run, const prudent_options *options, prudent_error *error) {
    Task task, lender = {0};
    TRY(task_vary(&run.point->base, run.point->overrides, &task, error));
    task.seed = run.seed;
    Path checkpoint = run_path(run, "learning.npz");
    prudent_task_set_checkpoint(&task, checkpoint.text, true);
    prudent_result *result = result_create();
    prudent_status status =
        result ? share_build(run, &task, options, &lender, result, error) : FAIL_MEMORY(error);
    if (!status)
        status = evaluate_into(result->controller, options, result, error);
    if (result)
        status = save(run, result, status, error);
    task_release(&lender);
    task_release(&task);
    return status;
}

prudent_status prudent_sweep_run_one(const prudent_sweep *sweep, size_t index,
                                     const prudent_options *options, prudent_error *error) {
    if (index >= prudent_sweep_runs(sweep))
        return FAIL(error, PRUDENT_BAD_INPUT, "the sweep has no run %zu", index);
    Run run = sweep_run_in_order(sweep, index);
    prudent_options work = work_options(options);
    prudent_error cause;
    if (is_done(run) || !attempt(run, &work, &cause))
        return PRUDENT_OK;
    if (cause.status == PRUDENT_CANCELLED)
        return FAIL(error, PRUDENT_CANCELLED, "%s", cause.message);
    prudent_result *failure = result_create();
    if (!failure)
        return FAIL_MEMORY(error);
    result_put(failure, "error", NULL, json_text(cause.message));
    result_put(failure, "bad_input", NULL, json_boolean(cause.status == PRUDENT_BAD_INPUT));
    return save(run, failure, PRUDENT_OK, error);
}

// An earlier table may give way to one that has all of its finished runs.
static prudent_status check_table(const Sweep *sweep, json_t *own, prudent_error *error) {
    json_t *earlier = json_load_file(path_format("%s/summary.json", sweep->folder).text, 0, NULL);
    json_t *runs = json_object_get(earlier, "runs");
    bool covered = json_is_array(runs);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const char *folder = word(json_array_get(runs, i), "folder");
        covered &=
            word(json_array_get(runs, i), "error") || (folder && json_object_get(own, folder));
    }
    json_decref(earlier);
    if (covered)
        return PRUDENT_OK;
    TRY(prudent_check_folder(sweep->folder, false, error));
    return file_check_absent(path_format("%s/sweep.csv", sweep->folder).text, error);
}

// A failure of some other run is nothing to lose.
static prudent_status check_run(Run run, prudent_error *error) {
    Path path = run_path(run, "summary.json");
    json_t *summary = json_load_file(path.text, 0, NULL);
    bool taken = summary && !word(summary, "error");
    json_decref(summary);
    if (taken)
        return FAIL_AT(error, (Place){.file = path.text},
                       "it is from another task, other logs or another version; write somewhere "
                       "else, or replace it with --force");
    return PRUDENT_OK;
}

prudent_status prudent_sweep_pending(const prudent_sweep *sweep, bool replace, bool *pending,
                                     prudent_error *error) {
    json_t *own = json_object();
    prudent_status status = PRUDENT_OK;
    for (size_t i = 0; !status && i < prudent_sweep_runs(sweep); i++) {
        Run run = sweep_run_in_order(sweep, i);
        pending[i] = !is_done(run);
        if (json_object_set_new(own, run_name(run).text, json_true()) != 0)
            status = FAIL_MEMORY(error);
        else if (pending[i] && !replace)
            status = check_run(run, error);
    }
    if (!status && !replace)
        status = check_table(sweep, own, error);
    json_decref(own);
    return status;
}

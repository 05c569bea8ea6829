#include "sweep/share.h"

#include "experiment/run.h"
#include "store/controller_file.h"

#include <unistd.h>

static Path shared_folder(const Sweep *sweep) {
    return path_format("%s/.shared", sweep->folder);
}

static Path shared_path(Run run, Part part, const char *suffix) {
    return path_format("%s/%s-%s.%s", shared_folder(run.sweep).text,
                       part == PART_MODEL ? "model" : "controller", run_fingerprint(run, part).text,
                       suffix);
}

void sweep_drop_shared(const Sweep *sweep) {
    folder_clear(shared_folder(sweep).text, "*");
    rmdir(shared_folder(sweep).text);
}

typedef struct {
    Run run;
    Task *lender;
} Borrower;

// The task is kept with the model, since a fit resolves its `auto` settings.
static prudent_status fit_and_lend(const FitInput *input, const char *path, Arrays *arrays,
                                   prudent_error *error) {
    TRY(model_fit(input, arrays, error));
    return stored_write(path, input->task, arrays, error);
}

static prudent_status borrow(const FitInput *input, const char *path, Task *lender, Arrays *arrays,
                             prudent_error *error) {
    Arrays stored = {0};
    prudent_status status = stored_read(path, lender, &stored, error);
    if (!status) {
        input->task->model = lender->model;
        status = arrays_copy(arrays, &stored, "model/", error);
    }
    arena_free(&stored.arena);
    return status;
}

static prudent_status supply_model(void *context, const FitInput *input, Arrays *arrays,
                                   prudent_error *error) {
    const Borrower *borrower = context;
    Path path = shared_path(borrower->run, PART_MODEL, "npz");
    int lock = file_lock(shared_path(borrower->run, PART_MODEL, "lock").text);
    prudent_status status = file_is_plain(path.text)
                                ? borrow(input, path.text, borrower->lender, arrays, error)
                                : fit_and_lend(input, path.text, arrays, error);
    file_unlock(lock);
    return status;
}

static prudent_status build(Borrower *borrower, const Task *task, const prudent_options *options,
                            prudent_result *result, prudent_error *error) {
    ModelSupplier supplier = {borrower->run.point->shares[PART_MODEL] ? supply_model : NULL,
                              borrower};
    Transitions data = transitions_for(task);
    prudent_status status = run_build(task, NULL, supplier, options, &data, result, error);
    transitions_free(&data);
    return status;
}

// The summary so far goes with the controller, and is written last.
static prudent_status share_controller(Borrower *borrower, const Task *task,
                                       const prudent_options *options, prudent_result *result,
                                       prudent_error *error) {
    Path controller = shared_path(borrower->run, PART_CONTROLLER, "npz");
    Path summary = shared_path(borrower->run, PART_CONTROLLER, "json");
    json_t *stored = json_load_file(summary.text, 0, NULL);
    if (stored) {
        result->summary_failed |= json_object_update_new(result->summary, stored) != 0;
        prudent_load_options load = {options->threads, NULL, task->callbacks};
        TRY(prudent_controller_load(controller.text, &load, &result->controller, error));
        result->controller->fitted->task.evaluate = task->evaluate;
        return PRUDENT_OK;
    }
    TRY(build(borrower, task, options, result, error));
    TRY(prudent_controller_save(result->controller, controller.text, error));
    Buffer json = {0};
    json_write(result->summary, 0, &json);
    prudent_status status = result->summary_failed || json.exhausted
                                ? FAIL_MEMORY(error)
                                : prudent_text_save(json.data, summary.text, true, error);
    buffer_free(&json);
    return status;
}

prudent_status share_build(Run run, const Task *task, const prudent_options *options, Task *lender,
                           prudent_result *result, prudent_error *error) {
    Borrower borrower = {run, lender};
    if (run.point->shares[PART_MODEL] || run.point->shares[PART_CONTROLLER])
        TRY(folder_create(shared_folder(run.sweep).text, error));
    if (!run.point->shares[PART_CONTROLLER])
        return build(&borrower, task, options, result, error);
    int lock = file_lock(shared_path(run, PART_CONTROLLER, "lock").text);
    prudent_status status = share_controller(&borrower, task, options, result, error);
    file_unlock(lock);
    return status;
}

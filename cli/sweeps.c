// The commands that do many runs: sweep and reproduce.
#include "cli.h"

enum { USUAL_SEEDS = 3 };

static prudent_status sweep_task(const Arguments *arguments, const char *folder,
                                 prudent_result **result, prudent_error *error) {
    prudent_task *task = NULL;
    prudent_sweep *sweep = NULL;
    prudent_status status =
        prudent_task_load(arguments->subject, arguments->overrides, &task, error);
    if (!status)
        status = prudent_sweep_create(task, arguments->grid,
                                      arguments->seeds ? arguments->seeds : USUAL_SEEDS, folder,
                                      &sweep, error);
    if (!status)
        status = prudent_sweep_run(sweep, arguments->force, &arguments->options, result, error);
    prudent_sweep_free(sweep);
    prudent_task_free(task);
    return status;
}

int command_sweep(const Arguments *arguments) {
    return work_in_folder(arguments, sweep_task);
}

static prudent_status reproduce_paper(const Arguments *arguments, const char *folder,
                                      prudent_result **result, prudent_error *error) {
    prudent_reproduction settings = {arguments->subject, folder,           arguments->overrides,
                                     arguments->seeds,   arguments->quick, arguments->force};
    return prudent_reproduce(&settings, &arguments->options, result, error);
}

int command_reproduce(const Arguments *arguments) {
    return work_in_folder(arguments, reproduce_paper);
}

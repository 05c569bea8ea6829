// The commands that do many runs: sweep and reproduce.
#include "cli.h"

#include <limits.h>
#include <unistd.h>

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

typedef prudent_status Work(const Arguments *arguments, const char *folder, prudent_result **result,
                            prudent_error *error);

static int work_in_folder(const Arguments *arguments, Work *work) {
    prudent_error error;
    prudent_result *result = NULL;
    char claimed[PATH_MAX];
    const char *folder = arguments->out ? arguments->out : claimed;
    if (!arguments->out && claim_folder(arguments->subject, claimed, &error))
        return report_error(&error);
    prudent_status status = work(arguments, folder, &result, &error);

    // These fail unless the folders are empty.
    if (status && !arguments->out && rmdir(claimed) == 0)
        rmdir("runs");
    return conclude(arguments, status, result, folder, &error);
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

// Long work whose results go into a folder, and that Ctrl-C stops cleanly.
#include "cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t interruption;

static void interrupt(int number) {
    interruption = number;
}

static bool carry_on(void *quiet, const char *stage, double fraction) {
    return !interruption && (*(const bool *)quiet || progress_show(NULL, stage, fraction));
}

// A second signal ends the process at once. One that the caller has us ignore stays ignored.
static void catch_signal(int number) {
    struct sigaction before;
    sigaction(number, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(
            number,
            &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
            NULL);
}

// Makes runs/TASK-DATE-TIME. Making it is what claims the name, so runs side by side cannot clash.
static prudent_status claim_folder(const char *task, char *folder, prudent_error *error) {
    const char *slash = strrchr(task, '/'), *name = slash ? slash + 1 : task;
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&now));
    int length = snprintf(folder, PATH_MAX, "runs/%.*s-%s", (int)strcspn(name, "."), name, stamp);
    mkdir("runs", 0777);
    for (int attempt = 2; mkdir(folder, 0777) != 0; attempt++) {
        if (errno != EEXIST) {
            error->status = PRUDENT_FAILED;
            snprintf(error->message, sizeof error->message, "cannot make %.900s: %s", folder,
                     strerror(errno));
            return error->status;
        }
        snprintf(folder + length, (size_t)(PATH_MAX - length), "-%d", attempt);
    }
    return PRUDENT_OK;
}

int work_in_folder(const Arguments *given, Work *work) {
    Arguments arguments = *given;
    arguments.options.progress = carry_on;
    arguments.options.user = &arguments.quiet;
    catch_signal(SIGINT);
    catch_signal(SIGTERM);

    prudent_error error;
    prudent_result *result = NULL;
    char claimed[PATH_MAX];
    const char *folder = given->out ? given->out : claimed;
    if (!given->out && (prudent_check_folder("runs", true, &error) ||
                        claim_folder(given->subject, claimed, &error)))
        return report_error(&error);
    prudent_status status = work(&arguments, folder, &result, &error);

    // These fail unless the folders are empty.
    if (status && !given->out && rmdir(claimed) == 0)
        rmdir("runs");
    int exit_status = conclude(given, status, result, folder, &error);
    if (status == PRUDENT_CANCELLED && access(folder, F_OK) == 0)
        fprintf(stderr, "To go on, give the same command with --out %s\n", folder);
    if (interruption)
        raise(interruption);
    return exit_status;
}

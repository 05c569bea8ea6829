// The commands that produce a result: run, evaluate, check, collect and init.
#include "cli.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

prudent_status load_controller(const Arguments *arguments, prudent_controller **controller,
                               prudent_error *error) {
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/controller.npz", arguments->subject);
    prudent_load_options options = {.threads = arguments->options.threads,
                                    .overrides = arguments->overrides};
    return prudent_controller_load(is_folder(arguments->subject) ? inside : arguments->subject,
                                   &options, controller, error);
}

int conclude(const Arguments *arguments, prudent_status status, prudent_result *result,
             const char *written, const prudent_error *error) {
    progress_clear();
    bool rejected = result && prudent_result_verdict(result) == PRUDENT_VERDICT_REJECT;
    bool incomplete = result && prudent_result_failures(result) > 0;
    if (result && !status)
        fputs((arguments->json ? prudent_result_json : prudent_result_text)(result), stdout);
    prudent_result_free(result);
    int printed = finish_output();
    if (!status && written && !arguments->quiet)
        fprintf(stderr, "Saved in %s\n", written);
    if (status)
        return report_error(error);
    return printed || incomplete ? EXIT_FAILURE : rejected ? EXIT_REJECTED : EXIT_SUCCESS;
}

static prudent_status run_task(const Arguments *arguments, const char *folder,
                               prudent_result **result, prudent_error *error) {
    prudent_task *task = NULL;
    prudent_controller *previous = NULL;
    char checkpoint[PATH_MAX + 16];
    snprintf(checkpoint, sizeof checkpoint, "%s/learning.npz", folder);
    prudent_status status =
        prudent_task_load(arguments->subject, arguments->overrides, &task, error);
    if (!status)
        status = prudent_check_folder(folder, arguments->force, error);
    if (!status && arguments->resume)
        status = load_controller(
            &(Arguments){.subject = arguments->resume, .options = arguments->options}, &previous,
            error);
    if (!status) {
        prudent_task_set_checkpoint(task, checkpoint, arguments->force);
        status = prudent_resume(task, previous, &arguments->options, result, error);
    }
    prudent_controller_free(previous);
    prudent_task_free(task);
    return status ? status : prudent_result_save(*result, folder, arguments->force, error);
}

int command_run(const Arguments *arguments) {
    return work_in_folder(arguments, run_task);
}

// Evaluates a stored controller or, given logs, checks it.
static int examine(const Arguments *arguments) {
    prudent_error error;
    prudent_controller *controller = NULL;
    prudent_result *result = NULL;
    prudent_status status = load_controller(arguments, &controller, &error);
    if (!status && arguments->out)
        status = prudent_check_folder(arguments->out, arguments->force, &error);
    if (!status)
        status = *arguments->logs
                     ? prudent_check(controller, arguments->logs, arguments->steps,
                                     &arguments->options, &result, &error)
                     : prudent_evaluate(controller, &arguments->options, &result, &error);
    prudent_controller_free(controller);
    if (!status && arguments->out)
        status = prudent_result_save(result, arguments->out, arguments->force, &error);
    return conclude(arguments, status, result, arguments->out, &error);
}

int command_evaluate(const Arguments *arguments) {
    return examine(arguments);
}

int command_check(const Arguments *arguments) {
    return *arguments->logs ? examine(arguments) : report_usage("check needs --data LOG...");
}

// Prints the text, or saves it as --out: a file of the kind of `name`, or a folder that gets
// `name`.
static prudent_status deliver(const Arguments *arguments, const char *text, const char *name,
                              char *path, prudent_error *error) {
    const char *out = arguments->out;
    progress_clear();
    if (!out) {
        fputs(text, stdout);
        return PRUDENT_OK;
    }
    const char *suffix = strrchr(out, '.'), *wanted = strrchr(name, '.');
    bool is_file = suffix && !is_folder(out) &&
                   (strcasecmp(suffix, wanted) == 0 || strcmp(suffix, ".yml") == 0);
    if (!*out || snprintf(path, PATH_MAX, is_file ? "%s" : "%s/%s", out, name) >= PATH_MAX)
        return prudent_check_folder("", false, error);
    return prudent_text_save(text, path, arguments->force, error);
}

int command_collect(const Arguments *arguments) {
    if (!arguments->out && arguments->json)
        return report_usage("collect --json needs --out, since the log goes to standard output");
    prudent_error error;
    prudent_task *task = NULL;
    prudent_result *result = NULL;
    char path[PATH_MAX];
    prudent_status status =
        prudent_task_load(arguments->subject, arguments->overrides, &task, &error);
    if (!status)
        status = arguments->excite ? prudent_excite(task, &result, &error)
                                   : prudent_collect(task, &arguments->options, &result, &error);
    prudent_task_free(task);
    if (!status)
        status = deliver(arguments, prudent_result_csv(result),
                         arguments->excite ? "excitation.csv" : "log.csv", path, &error);
    if (arguments->out)
        return conclude(arguments, status, result, path, &error);
    prudent_result_free(result);
    return conclude(arguments, status, NULL, NULL, &error);
}

int command_init(const Arguments *arguments) {
    prudent_error error;
    char *yaml = NULL, path[PATH_MAX];
    prudent_status status =
        prudent_starter_task(arguments->logs, arguments->overrides, &yaml, &error);
    if (!status)
        status = deliver(arguments, yaml, "task.yaml", path, &error);
    prudent_text_free(yaml);
    return conclude(arguments, status, NULL, arguments->out ? path : NULL, &error);
}

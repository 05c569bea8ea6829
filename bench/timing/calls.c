// Times calls of the C interface, and prints the seconds of each on a line.
//
//   time_calls run TASK OUT [KEY=VALUE]...      time_calls check CONTROLLER LOG
//   time_calls export CONTROLLER OUT [...]      time_calls load CONTROLLER -
//   time_calls act CONTROLLER STATES [...]      where STATES is a file of doubles
#include "prudent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_VALUES = 512 };

static double began;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void report(void) {
    printf("%.9f\n", now() - began);
}

static prudent_status run(const char *path, const char *out, const char *const *overrides,
                          prudent_error *error) {
    prudent_task *task = NULL;
    prudent_result *result = NULL;
    prudent_status status = prudent_task_load(path, overrides, &task, error);
    if (!status)
        status = prudent_run(task, NULL, &result, error);
    if (!status)
        status = prudent_result_save(result, out, true, error);
    report();
    prudent_result_free(result);
    prudent_task_free(task);
    return status;
}

static void act(prudent_controller *controller, const char *path) {
    double state[MOST_VALUES], action[MOST_VALUES];
    size_t states = prudent_controller_states(controller);
    FILE *file = fopen(path, "rb");
    while (file && fread(state, sizeof *state, states, file) == states) {
        began = now();
        prudent_controller_act(controller, state, action);
        report();
    }
    if (file)
        fclose(file);
}

static prudent_status use(const char *verb, const char *path, const char *other,
                          const char *const *overrides, prudent_error *error) {
    prudent_controller *controller = NULL;
    prudent_result *result = NULL;
    prudent_status status = prudent_controller_load(
        path, &(prudent_load_options){.overrides = overrides}, &controller, error);
    if (status)
        return status;
    if (strcmp(verb, "check") == 0)
        status = prudent_check(controller, (const char *[]){other, NULL}, 0, NULL, &result, error);
    if (strcmp(verb, "export") == 0)
        status = prudent_export(controller, other, &(prudent_export_options){.replace = true}, NULL,
                                &result, error);
    if (strcmp(verb, "act") == 0)
        act(controller, other);
    else
        report();
    prudent_result_free(result);
    prudent_controller_free(controller);
    return status;
}

int main(int count, char **words) {
    if (count < 4)
        return EXIT_FAILURE;
    const char *const *overrides = (const char *const *)words + 4;
    prudent_error error;
    began = now();
    prudent_status status = strcmp(words[1], "run") == 0
                                ? run(words[2], words[3], overrides, &error)
                                : use(words[1], words[2], words[3], overrides, &error);
    if (status)
        fprintf(stderr, "%s\n", error.message);
    return status == PRUDENT_BAD_INPUT ? 2 : status != PRUDENT_OK;
}

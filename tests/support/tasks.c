#include "support/tasks.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const char TROLLEY[] = "state: [x, v]\n"
                       "action: {u: {min: -1, max: 1}}\n"
                       "dt: 0.2\n"
                       "parameters: {target: 0.5}\n"
                       "reward: -(next_x - target)^2\n"
                       "plant: {next: {x: x + dt * v, v: v + dt * (2 * u - v)}, steps: 30}\n"
                       "start: {x: {min: -1.5, max: 1.5}, v: {min: -1, max: 1}}\n"
                       "data: {collect: 1500, hold: 3}\n"
                       "model: {steps: 500, hidden: [16]}\n"
                       "controller: {horizon: 12, population: 64}\n"
                       "evaluate: {episodes: 0}\n";

Task read_task(const char *yaml, const char *const *overrides) {
    Task task;
    assert_ok(task_read(&(TaskSource){yaml, "t.yaml", ".", overrides}, &task, &test_error));
    return task;
}

prudent_status try_task(const char *yaml, const char *const *overrides) {
    Task task;
    prudent_status status =
        task_read(&(TaskSource){yaml, "t.yaml", ".", overrides}, &task, &test_error);
    task_release(&task);
    return status;
}

prudent_controller *make_controller(const char *yaml, const char *const *overrides) {
    Task task = read_task(yaml, overrides);
    prudent_result *result = NULL;
    prudent_controller *controller = NULL;
    assert_ok(prudent_run(&task, &(prudent_options){.threads = 1}, &result, &test_error));
    assert_ok(
        prudent_controller_clone(prudent_result_controller(result), 1, &controller, &test_error));
    prudent_result_free(result);
    task_release(&task);
    return controller;
}

prudent_controller *load_trolley(const char *const *overrides) {
    static bool saved;
    prudent_controller *controller = saved ? NULL : make_controller(TROLLEY, NULL);
    if (controller)
        assert_ok(prudent_controller_save(controller, scratch_path("trolley.npz"), &test_error));
    prudent_controller_free(controller);
    saved = true;
    assert_ok(prudent_controller_load(scratch_path("trolley.npz"),
                                      &(prudent_load_options){.threads = 1, .overrides = overrides},
                                      &controller, &test_error));
    return controller;
}

void trolley_step(double *state, double force) {
    state[0] += 0.2 * state[1];
    state[1] += 0.2 * (2 * force - state[1]);
}

static char folder[] = "/tmp/prudent-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    static char path[256];
    if (!*path) {
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

const char *write_scratch(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

// Any bytes as a log, for a task that the first byte picks, and for a starter task.
#include "core/file.h"
#include "core/numeric.h"
#include "data/logs.h"
#include "fuzz/fuzz.h"

static const char *const SETTINGS[] = {
    "{}",
    "{time: 1, columns: {x: 2, u: 3}}",
    "{decimal: comma, keep: mode > 0}",
    "{period: 0.5, history: 1}",
    "{time_unit: ms, columns: {next_x: after}}",
};

enum { TASKS = 2 * COUNT_OF(SETTINGS) };

static Task task_for(size_t index, const char *path) {
    static Task tasks[TASKS];
    Path data = path_format("data=%s", SETTINGS[index % COUNT_OF(SETTINGS)]),
         files = path_format("data.files=%s", path);
    if (!tasks[index].storage)
        tasks[index] =
            read_task("{state: [x], action: {u: {min: 0, max: 1}}}",
                      OVERRIDES(data.text, files.text, index % 2 ? "dt=1" : "angles=[x]"));
    return tasks[index];
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size)
        return 0;
    const char *path = as_file("log.csv", bytes + 1, size - 1);
    Task task = task_for(bytes[0] % TASKS, path);
    Transitions data = transitions_for(&task);
    if (accepted(logs_read(&task, &(prudent_options){.threads = 1}, &data, &(LogCounts){0},
                           &test_error)))
        REQUIRE(task.dt > 0 && isfinite(task.dt) &&
                all_finite((const double *)data.rows.data, data.rows.size / sizeof(double)));
    char *starter = NULL;
    accepted(prudent_starter_task(OVERRIDES(path), NULL, &starter, &test_error));
    prudent_text_free(starter);
    transitions_free(&data);
    return 0;
}

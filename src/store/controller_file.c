#include "store/controller_file.h"

#include "core/digest.h"
#include "core/file.h"
#include "core/text.h"
#include "store/checksum.h"
#include "store/npz.h"
#include "task/fingerprint.h"
#include "task/settings.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

static prudent_status pack(const Buffer *yaml, const Arrays *arrays, Buffer *bytes,
                           prudent_error *error) {
    int64_t number = FORMAT_VERSION;
    Array task = {arrays->first, "task", ARRAY_BYTE, SHAPE(yaml->size), yaml->data};
    Array version = {&task, "format_version", ARRAY_INTEGER, SCALAR_SHAPE, &number};
    int64_t sum = arrays_checksum(&version);
    return npz_write(&(Array){&version, "checksum", ARRAY_INTEGER, SCALAR_SHAPE, &sum}, bytes,
                     error);
}

prudent_status stored_write(const char *path, const Task *task, const Arrays *arrays,
                            prudent_error *error) {
    Buffer yaml = {0}, bytes = {0};
    prudent_status status = task_write(task, &yaml, error);
    if (!status)
        status = pack(&yaml, arrays, &bytes, error);
    if (!status)
        status = file_save(path, bytes.data, bytes.size, true, error);
    buffer_free(&yaml);
    buffer_free(&bytes);
    return status;
}

prudent_status controller_task_yaml(const prudent_controller *controller, Buffer *yaml,
                                    prudent_error *error) {
    Arena arena = {0};
    Task task = controller->fitted->task;
    Parameters *parameters = &task.parameters;
    parameters->items = arena_copy(&arena, parameters->items, parameters->count, sizeof(Parameter));
    TRY(arena_status(&arena, error));
    for (size_t i = 0; i < parameters->count; i++)
        parameters->items[i].value = controller->parameters[i];
    prudent_status status = task_write(&task, yaml, error);
    arena_free(&arena);
    return status;
}

prudent_status controller_bytes(const prudent_controller *controller, Buffer *bytes,
                                prudent_error *error) {
    Buffer yaml = {0};
    prudent_status status = controller_task_yaml(controller, &yaml, error);
    if (!status)
        status = pack(&yaml, &controller->fitted->arrays, bytes, error);
    buffer_free(&yaml);
    return status;
}

prudent_status prudent_controller_save(const prudent_controller *controller, const char *path,
                                       prudent_error *error) {
    Buffer bytes = {0};
    prudent_status status = controller_bytes(controller, &bytes, error);
    if (!status)
        status = files_write(&(FileContent){path, bytes.data, bytes.size}, 1, true, error);
    buffer_free(&bytes);
    return status;
}

static prudent_status read_arrays(const char *path, Arrays *arrays, prudent_error *error) {
    arrays->file = arena_format(&arrays->arena, "%s", path);
    TRY(arena_status(&arrays->arena, error));
    Buffer bytes = {0};
    prudent_status status = file_read(path, MAX_NPZ_BYTES, &bytes, error);
    if (!status)
        status = npz_read(&bytes, arrays, error);
    buffer_free(&bytes);
    TRY(status);

    const Array *version = NULL;
    if (arrays_get(arrays, "format_version", ARRAY_INTEGER, SCALAR_SHAPE, &version, NULL))
        return FAIL_AT(error, (Place){.file = path},
                       "it is not a controller: it has no format_version");
    long long number = *(const int64_t *)version->data;
    if (number != FORMAT_VERSION)
        return FAIL_AT(error, (Place){.file = path},
                       "its format_version is %lld, and prudent %s reads only version %d", number,
                       PRUDENT_VERSION, FORMAT_VERSION);

    const Array *sum = NULL;
    TRY(arrays_get(arrays, "checksum", ARRAY_INTEGER, SCALAR_SHAPE, &sum, error));
    arrays_remove(arrays, "checksum");
    if (*(const int64_t *)sum->data != arrays_checksum(arrays->first))
        return FAIL_AT(
            error, (Place){.file = path},
            "it was changed after prudent wrote it; to change a setting, load it with --set");
    return PRUDENT_OK;
}

static prudent_status read_task(Arrays *arrays, Task *task, prudent_error *error) {
    const Array *text = NULL;
    TRY(arrays_get(arrays, "task", ARRAY_BYTE, SHAPE(ANY_SIZE), &text, error));
    char *yaml = ALLOCATE(&arrays->arena, char, text->shape.size[0] + 1);
    const char *name = arena_format(&arrays->arena, "%s (its task)", arrays->file);
    TRY(arena_status(&arrays->arena, error));
    memcpy(yaml, text->data, text->shape.size[0]);

    // These two are written afresh whenever the controller is saved.
    arrays_remove(arrays, "task");
    arrays_remove(arrays, "format_version");
    return task_read(&(TaskSource){yaml, name, ".", NULL}, task, error);
}

prudent_status stored_read(const char *path, Task *task, Arrays *arrays, prudent_error *error) {
    TRY(read_arrays(path, arrays, error));
    return read_task(arrays, task, error);
}

// Whether `varied` differs in what a controller is built from. Giving a callback again does not.
static prudent_status needs_rebuilding(const Task *stored, const Task *varied, bool *rebuild,
                                       prudent_error *error) {
    Task mixed = *stored;
    mixed.action = varied->action;
    mixed.reward = varied->reward;
    mixed.terminate = varied->terminate;
    mixed.hazards = varied->hazards;
    mixed.controller = varied->controller;
    mixed.controller.deadline = stored->controller.deadline;
    uint64_t before = EMPTY_DIGEST, after = EMPTY_DIGEST;
    TRY(digest_task(stored, &before, error));
    TRY(digest_task(&mixed, &after, error));
    *rebuild = before != after;
    return PRUDENT_OK;
}

// The stored horizon was worked out for the stored kind of controller.
static prudent_status vary_kind(const Task *stored, const char *const *overrides, Task *task,
                                prudent_error *error) {
    static const char *const AFRESH[] = {"controller.horizon=auto", NULL};
    Arena arena = {0};
    const char *const *joined = text_list_join(AFRESH, overrides, &arena);
    task_release(task);
    prudent_status status = joined ? task_vary(stored, joined, task, error) : FAIL_MEMORY(error);
    arena_free(&arena);
    return status;
}

// Replaces the task, which is to be released whatever the result.
static prudent_status adjust(Task *task, const char *const *overrides, bool *rebuild,
                             prudent_error *error) {
    Task stored = *task;
    prudent_status status = task_vary(&stored, overrides, task, error);
    if (!status && task->controller.kind != stored.controller.kind)
        status = vary_kind(&stored, overrides, task, error);
    if (!status)
        status = needs_rebuilding(&stored, task, rebuild, error);
    task_release(&stored);
    return status;
}

prudent_status prudent_controller_load(const char *path, const prudent_load_options *options,
                                       prudent_controller **controller, prudent_error *error) {
    *controller = NULL;
    prudent_load_options given = options ? *options : (prudent_load_options){0};
    TRY(settings_check_adjustable(given.overrides, error));
    Arrays arrays = {0};
    Task task = {0};
    bool rebuild = false;
    prudent_status status = stored_read(path, &task, &arrays, error);
    if (!status && text_list_length(given.overrides))
        status = adjust(&task, given.overrides, &rebuild, error);
    task.callbacks = given.callbacks;
    if (!status)
        status = controller_open(&task, &arrays, rebuild, given.threads, controller, error);
    task_release(&task);
    arena_free(&arrays.arena);
    return status;
}

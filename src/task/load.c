// The public ways to get a task: from a file, from text, or built in.
#include "core/file.h"
#include "core/numeric.h"
#include "core/text.h"
#include "task/task.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_TASK_BYTES = 1 << 20 };

static const struct {
    const char *name, *yaml;
} BUILTIN[] = {
#include "builtin_tasks.inc"
};

const char *prudent_builtin_task(size_t index) {
    return index < COUNT_OF(BUILTIN) ? BUILTIN[index].name : NULL;
}

const char *task_builtin(const char *name) {
    for (size_t i = 0; i < COUNT_OF(BUILTIN); i++)
        if (strcmp(BUILTIN[i].name, name) == 0)
            return BUILTIN[i].yaml;
    return NULL;
}

static prudent_status create(TaskSource source, const prudent_spaces *spaces, prudent_task **task,
                             prudent_error *error) {
    Task *created = malloc(sizeof *created);
    prudent_status status =
        created ? task_read_for(&source, spaces, created, error) : FAIL_MEMORY(error);
    if (status)
        free(created);
    *task = status ? NULL : created;
    return status;
}

prudent_status prudent_task_parse(const char *yaml, const char *const *overrides,
                                  prudent_task **task, prudent_error *error) {
    return prudent_task_parse_for(yaml, overrides, NULL, task, error);
}

prudent_status prudent_task_parse_for(const char *yaml, const char *const *overrides,
                                      const prudent_spaces *spaces, prudent_task **task,
                                      prudent_error *error) {
    return create((TaskSource){yaml, "task", ".", overrides}, spaces, task, error);
}

prudent_status prudent_task_load(const char *path, const char *const *overrides,
                                 prudent_task **task, prudent_error *error) {
    return prudent_task_load_for(path, overrides, NULL, task, error);
}

prudent_status prudent_task_load_for(const char *path, const char *const *overrides,
                                     const prudent_spaces *spaces, prudent_task **task,
                                     prudent_error *error) {
    *task = NULL;
    Place place = {.file = path};
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (task_builtin(path) && (!exists || S_ISDIR(about.st_mode)))
        return create((TaskSource){task_builtin(path), path, ".", overrides}, spaces, task, error);
    Spelling spelling = {.word = path};
    for (size_t i = 0; i < COUNT_OF(BUILTIN); i++)
        spelling_offer(&spelling, BUILTIN[i].name);
    if (!exists && !strpbrk(path, "./"))
        return FAIL_AT(error, place, "no such file or built-in task; the nearest built-in is '%s'",
                       spelling.nearest);

    Buffer yaml = {0};
    char copy[PATH_MAX];
    text_format(copy, sizeof copy, "%s", path);
    prudent_status status = file_read(path, MAX_TASK_BYTES, &yaml, error);
    if (!status && strlen(yaml.data) != yaml.size)
        status = FAIL_AT(error, place,
                         "it holds NUL bytes, so it is not UTF-8 text; a task is YAML "
                         "saved as UTF-8");
    if (!status)
        status =
            create((TaskSource){yaml.data, path, dirname(copy), overrides}, spaces, task, error);
    buffer_free(&yaml);
    return status;
}

void prudent_task_set_callbacks(prudent_task *task, prudent_callbacks callbacks) {
    task->callbacks = callbacks;
}

void prudent_task_set_tables(prudent_task *task, const prudent_table *tables, size_t count) {
    task->tables = tables;
    task->table_count = count;
}

const char *prudent_task_state_name(const prudent_task *task, size_t index) {
    return index < observed_count(task) ? task->state.items[index].text : NULL;
}

const char *prudent_task_action_name(const prudent_task *task, size_t index) {
    return index < task->action.count ? task->action.items[index].name.text : NULL;
}

void prudent_task_set_checkpoint(prudent_task *task, const char *path, bool replace) {
    task->checkpoint = path;
    task->replaces_checkpoint = replace;
}

void prudent_task_free(prudent_task *task) {
    if (task)
        task_release(task);
    free(task);
}

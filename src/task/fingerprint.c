#include "task/fingerprint.h"

#include "core/digest.h"

static uint64_t digest_table(uint64_t digest, const prudent_table *table) {
    for (size_t c = 0; c < table->column_count; c++)
        digest = digest_bytes(digest_text(digest, table->columns[c].name), table->columns[c].values,
                              table->rows * sizeof(double));
    return digest;
}

uint64_t digest_logs(const Task *task) {
    uint64_t digest = digest_text(EMPTY_DIGEST, PRUDENT_VERSION);
    for (size_t i = 0; i < task->data.files.count; i++)
        digest = digest_file(digest, task->data.files.items[i].text);
    for (size_t i = 0; i < task->table_count; i++)
        digest = digest_table(digest, &task->tables[i]);
    return task->callbacks.identity ? digest_text(digest, task->callbacks.identity) : digest;
}

prudent_status digest_task(const Task *task, uint64_t *digest, prudent_error *error) {
    Buffer yaml = {0};
    prudent_status status = task_write(task, &yaml, error);
    *digest = digest_bytes(*digest, yaml.data, yaml.size);
    buffer_free(&yaml);
    return status;
}

// Any text as a task, with overrides after each line of "%%". What is accepted must be written as
// text that reads back as the same task.
#include "fuzz/fuzz.h"

enum { MOST_OVERRIDES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena arena = {0};
    char *yaml = as_text(bytes, size, &arena), *at = yaml;
    const char *overrides[MOST_OVERRIDES + 1] = {0};
    for (size_t i = 0; i < MOST_OVERRIDES && (at = strstr(at, "\n%%\n")); i++) {
        *at = '\0';
        overrides[i] = at += 4;
    }
    Task task, again = {0};
    Buffer first = {0}, second = {0};
    if (accepted(task_read(&(TaskSource){yaml, "t.yaml", ".", overrides}, &task, &test_error)) &&
        accepted(task_write(&task, &first, &test_error))) {
        REQUIRE(
            !task_read(&(TaskSource){first.data, "again.yaml", ".", NULL}, &again, &test_error));
        REQUIRE(!task_write(&again, &second, &test_error) && strcmp(first.data, second.data) == 0);
    }
    task_release(&task);
    task_release(&again);
    buffer_free(&first);
    buffer_free(&second);
    arena_free(&arena);
    return 0;
}

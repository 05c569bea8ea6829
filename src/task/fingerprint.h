// What tells one run from another: its settings, its logs and the library's version.
#pragma once

#include "task/task.h"

// Of the version, the contents of the task's files and tables, and its callbacks' identity.
uint64_t digest_logs(const Task *task);

// Goes on from `*digest` with every setting.
prudent_status digest_task(const Task *task, uint64_t *digest, prudent_error *error);

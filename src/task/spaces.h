// Completes a task from what an environment says of itself.
#pragma once

#include "task/document.h"
#include "task/task.h"

// Adds what the document leaves out: names, the actions' bounds, `dt` and `plant.steps`.
prudent_status spaces_complete(const prudent_spaces *spaces, Yaml *root, Arena *arena,
                               prudent_error *error);

// Fails if the task that was then read does not fit.
prudent_status spaces_check(const prudent_spaces *spaces, const Task *task, prudent_error *error);

// controller.npz: the task and all that was learnt. docs/controller-file.md describes it.
#pragma once

#include "control/controller.h"

// The controller's task as YAML, with its parameters as they now stand.
prudent_status controller_task_yaml(const prudent_controller *controller, Buffer *yaml,
                                    prudent_error *error);

prudent_status controller_bytes(const prudent_controller *controller, Buffer *bytes,
                                prudent_error *error);

// A task and any arrays, in the same format. Release both that are read, whatever the result.
prudent_status stored_write(const char *path, const Task *task, const Arrays *arrays,
                            prudent_error *error);
prudent_status stored_read(const char *path, Task *task, Arrays *arrays, prudent_error *error);

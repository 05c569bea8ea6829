// Refuses, before any long work, settings whose memory cannot be had.
#pragma once

#include "task/task.h"

// For fitting the model and for the data that is collected.
prudent_status needs_check_fit(const Task *task, prudent_error *error);

// For building and using the controller, and for its episodes.
prudent_status needs_check_control(const Task *task, prudent_error *error);

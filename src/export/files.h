// The three files that an export writes.
#pragma once

#include "export/student.h"

// Fails, before any long work, if the options cannot be met or the files could not be written.
prudent_status export_check(const prudent_controller *controller, const char *folder,
                            const prudent_export_options *how, prudent_error *error);

// Writes the student or, if that is NULL, the controller's own policy.
prudent_status export_write(const prudent_controller *controller, const Student *student,
                            const char *folder, const prudent_export_options *how,
                            prudent_error *error);

// A controller as C. Each function here fills in the blanks of the templates for one part.
#pragma once

#include "export/blanks.h"
#include "export/student.h"

typedef struct {
    const prudent_controller *controller;
    const Student *student;            // NULL if the controller's own law is exported
    const char *prefix, *macro_prefix; // the second is in capitals
    Blanks blanks;
} Code;

// Names, sizes, limits and parameters.
void code_interface(Code *code);

// Derived states and fallbacks.
void code_formulas(Code *code);

// The ranges and maps behind `outside_data`.
void code_coverage(Code *code);

// The policy or the student.
prudent_status code_law(Code *code, Arena *arena, prudent_error *error);

// Steps through the library, for the self-test to replay.
prudent_status code_recording(Code *code, prudent_error *error);

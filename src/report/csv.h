// The CSV that prudent writes. It begins as a log that prudent can read again.
#pragma once

#include "task/task.h"

// These two write the time, the episode, the states and the actions, without ending the line.
void csv_log_header(const Task *task, Buffer *csv);
void csv_log_row(const Task *task, size_t episode, double time, const double *state,
                 const double *action, Buffer *csv);

// These two add fields to a line. The prefix keeps a spreadsheet from taking a name for a formula.
void csv_heading(Buffer *csv, const char *prefix, const char *name);
void csv_numbers(Buffer *csv, const double *values, size_t count);

// Adds any text, or none for NULL. What a spreadsheet would take for a formula gets an apostrophe.
void csv_text(Buffer *csv, const char *text, bool first);

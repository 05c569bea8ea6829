// The wanted columns of one log, as numbers.
#pragma once

#include "data/layout.h"

// What was read from logs, and what was left out of the transitions.
typedef struct {
    size_t rows, missing, repeated, cut_short; // rows
    size_t gaps;                               // places where time jumps, or an episode ends
    size_t filtered;                           // transitions that `keep` rejected
} LogCounts;

// A cell that was blank, until it takes the value before it. A missing one is NaN.
#define BLANK INFINITY

typedef struct {
    size_t width, count;
    Buffer values;      // double [count][width]; a column that was not found holds 0
    TimeUnit time_unit; // as the log states it
    bool has_signals;   // see episodes.h
} Table;

static inline double *table_row(const Table *table, size_t row) {
    return (double *)table->values.data + row * table->width;
}

// Reads a log, and finds the columns. Free `table->values` whatever the result.
prudent_status table_read(const char *path, const DataSettings *settings, Column *columns,
                          size_t count, Table *table, LogCounts *counts, prudent_error *error);

// For any reader, once the columns are found: unless one of the signals was, takes them out of
// `columns` and the width. With `data.period`, it forgets the time.
void table_drop_unused(const DataSettings *settings, Column *columns, Table *table);

// For any reader, at the end: fails if a column has no numbers, or a time was overlooked.
prudent_status table_check(const Table *table, const Layout *layout, const Column *columns,
                           const DataSettings *settings, Place place, prudent_error *error);

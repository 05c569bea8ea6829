// Puts a table's rows in order of time, and finds its period. The last two columns of the table
// are the time and the episode.
#pragma once

#include "data/table.h"

static inline double *row_time(const Table *table, size_t row) {
    return table_row(table, row) + table->width - 2;
}

static inline double row_episode(const Table *table, size_t row) {
    return table_row(table, row)[table->width - 1];
}

// Gives each blank the value before it. A row that still lacks a value gets a time of NaN.
void timeline_fill(Table *table, LogCounts *counts);

// For a log with a time column: fills it, turns the times into seconds from the start, keeps the
// last of any rows at the same time, and gives the usual seconds from one row to the next.
prudent_status timeline_arrange(Table *table, TimeUnit unit, Place place, double *period,
                                LogCounts *counts, prudent_error *error);

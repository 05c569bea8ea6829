// The text of a log's cell as a number or a time.
#pragma once

#include "task/task.h"

typedef enum {
    CELL_TEXT,
    CELL_BLANK,
    CELL_MISSING, // NaN, infinite, NA or the like
    CELL_NUMBER,
} CellKind;

typedef struct {
    CellKind kind;
    double value;
    DecimalMark mark; // the one that it was read with, or DECIMAL_AUTO if it has none
    bool doubtful;    // the mark could as well be grouping thousands
} Cell;

Cell cell_number(const char *text, DecimalMark mark);

// What a column of timestamps has shown so far. Start from {0}.
typedef struct {
    bool started;
    long day[2];  // the last date, read day first and month first; -1 where that is impossible
    double days;  // since the first row
    double clock; // the last time of day
} Calendar;

// Reads "[date] h:mm:ss[.fff] [AM|PM] [zone]" as seconds since the first row's midnight.
bool cell_timestamp(const char *text, Calendar *calendar, double *seconds);

// The unit that a heading such as "Time (ms)", or a cell of a row of units, states.
TimeUnit cell_time_unit(const char *text);

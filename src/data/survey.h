// What is in logs that no task describes yet.
#pragma once

#include "data/table.h"

typedef struct {
    const char *heading; // "" if it has none
    size_t number;       // from 1
    bool is_numeric;
    bool repeats_heading;
    size_t copy_of; // the number of an earlier column with the same values, or 0
    double min, max, mean;
    double held_share; // of the rows in which it does not change
    bool only_rises;   // and by equal steps, like a count of the rows
    bool wraps;        // it jumps by nearly 2 pi
} SurveyedColumn;

typedef struct {
    SurveyedColumn *columns;
    size_t count, rows;
    size_t time, episode; // their numbers, or 0
    double period;        // NaN if there is no time
} Survey;

// The first log decides the columns and the period; the rest widen the ranges.
prudent_status survey_logs(const char *const *logs, const DataSettings *settings, Arena *arena,
                           Survey *survey, prudent_error *error);

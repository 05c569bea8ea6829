#include "data/timeline.h"

#include "core/numeric.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

void timeline_fill(Table *table, LogCounts *counts) {
    for (size_t row = 0; row < table->count; row++) {
        double *values = table_row(table, row);
        bool is_break = isnan(row_episode(table, row));
        for (size_t i = 0; i < table->width; i++)
            if (values[i] == BLANK)
                values[i] = row > 0 ? table_row(table, row - 1)[i] : NAN;
        counts->missing += !is_break && !all_finite(values, table->width);
    }
    for (size_t row = 0; row < table->count; row++)
        if (!all_finite(table_row(table, row), table->width))
            *row_time(table, row) = NAN;
}

// Some tools list the newest row first.
static void put_oldest_first(Table *table) {
    size_t forward = 0, backward = 0;
    for (size_t row = 1; row < table->count; row++) {
        double step = *row_time(table, row) - *row_time(table, row - 1);
        forward += step > 0 && isfinite(step);
        backward += step < 0 && isfinite(step);
    }
    for (size_t low = 0, high = table->count - 1; backward > 2 * forward && low < high;
         low++, high--)
        for (size_t i = 0; i < table->width; i++) {
            double moved = table_row(table, low)[i];
            table_row(table, low)[i] = table_row(table, high)[i];
            table_row(table, high)[i] = moved;
        }
}

// No log is thousands of years long, so a huge time counts from the epoch in a smaller unit.
static double seconds_in_unit(TimeUnit unit, double first_time) {
    static const double SECONDS[] = {1, 1, 1e-3, 1e-6, 1e-9, 60, 3600, 86400};
    if (unit == TIME_AUTO && first_time > 1e11)
        unit = first_time > 1e17 ? TIME_NS : first_time > 1e14 ? TIME_US : TIME_MS;
    return SECONDS[unit];
}

// Returns the first time, as it was logged.
static double count_seconds(Table *table, TimeUnit unit) {
    double first = NAN;
    for (size_t row = 0; row < table->count; row++) {
        double *time = row_time(table, row);
        first = isnan(first) ? *time : first;
        *time = (*time - first) * seconds_in_unit(unit, first);
    }
    return first;
}

// Rows that give every column a new value at the same time, unlike those of separate topics.
static size_t count_clashes(const Table *table) {
    size_t clashes = 0;
    for (size_t row = 1; row < table->count; row++) {
        const double *values = table_row(table, row), *before = values - table->width;
        clashes += *row_time(table, row) == *row_time(table, row - 1) &&
                   row_episode(table, row) == row_episode(table, row - 1) &&
                   all_finite(values, table->width) &&
                   memcmp(values, before, table->width * sizeof *values) != 0;
    }
    return clashes;
}

static void drop_repeats(Table *table, LogCounts *counts) {
    size_t kept = 1;
    for (size_t row = 1; row < table->count; row++) {
        bool repeated = *row_time(table, row) == *row_time(table, kept - 1) &&
                        row_episode(table, row) == row_episode(table, kept - 1);
        counts->repeated += repeated;
        kept += !repeated;
        if (kept - 1 != row)
            memcpy(table_row(table, kept - 1), table_row(table, row),
                   table->width * sizeof(double));
    }
    table->count = kept;
}

// The mean of the steps near the median, to four digits: neither jitter nor gaps move it.
static prudent_status find_period(const Table *table, Place place, double *period,
                                  prudent_error *error) {
    double *steps = malloc(table->count * sizeof *steps);
    if (!steps)
        return FAIL_MEMORY(error);
    size_t count = 0, near = 0;
    for (size_t row = 1; row < table->count; row++) {
        steps[count] = *row_time(table, row) - *row_time(table, row - 1);
        count += steps[count] > 0 && isfinite(steps[count]);
    }
    double median = count ? quantile(steps, count, 0.5) : 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(steps[i] - median) < 0.75 * median) {
            sum += steps[i];
            near++;
        }
    free(steps);
    if (!near)
        return FAIL_AT(error, place, "it has no two whole rows in a row with time passing between");
    char digits[32];
    text_format(digits, sizeof digits, "%.4g", sum / (double)near);
    text_to_number(digits, period);
    return PRUDENT_OK;
}

// Whether a number has about two digits.
static bool is_round(double value) {
    double digits = value / pow(10, floor(log10(value)) - 1);
    return fabs(digits - round(digits)) < 1e-3 * digits;
}

prudent_status timeline_arrange(Table *table, TimeUnit unit, Place place, double *period,
                                LogCounts *counts, prudent_error *error) {
    put_oldest_first(table);
    size_t clashes = count_clashes(table);
    if (clashes > table->count / 3)
        return FAIL_AT(error, place,
                       "%zu of %zu rows have the same time as the row before, so the time column "
                       "is too coarse; give the seconds a row in data.period instead",
                       clashes, table->count);
    timeline_fill(table, counts);
    double first = count_seconds(table, unit);
    drop_repeats(table, counts);
    TRY(find_period(table, place, period, error));

    // A spreadsheet's dates are days since 1900, and a rig's period is a round number of seconds.
    if (unit == TIME_AUTO && first > 32000 && first < 73000 && !is_round(*period) &&
        is_round(*period * 86400))
        return FAIL_AT(
            error, place,
            "times such as %.10g could be a spreadsheet's dates; set data.time_unit to d, or to s",
            first);
    return PRUDENT_OK;
}

#include "data/logs.h"

#include "core/numeric.h"
#include "data/adopt.h"
#include "data/episodes.h"

#include <string.h>

// A table's columns are the slots of the task's formulas, then the signals, the time and the
// episode. The next states are columns only in a log with one transition a row.
typedef struct {
    Task *task;
    Column *columns;
    size_t width;
    bool *from_next_row; // for each column of `keep`
    double *slots, *parameters, *scratch;
    const double **inputs;
    Table table;
    Transitions *data;
    bool follows;
    Signals signals; // of the step in `slots`
    size_t reached;  // the row at which this log's last transition ended, or SIZE_MAX
    LogCounts *counts;
    prudent_error *error;
} Converter;

static const char NEXT[] = "next_";
static const Column NO_COLUMN = {.optional = true};

static Column column_for(const Task *task, const char *name, bool optional) {
    size_t index = FIND_NAME(task->data.columns, name);
    bool mapped = index < task->data.columns.count;
    return (Column){.heading = mapped ? task->data.columns.items[index].value.text : name,
                    .optional = optional && !mapped};
}

static prudent_status prepare(Converter *converter, Arena *arena) {
    const Task *task = converter->task;
    const DataSettings *settings = &task->data;
    size_t width = converter->width =
        extra_slot(task) + settings->keep_columns.count + SIGNAL_COLUMNS + 2;
    Column *column = converter->columns = ALLOCATE(arena, Column, width);
    converter->from_next_row = ALLOCATE(arena, bool, width);
    converter->slots = ALLOCATE(arena, double, width);
    converter->inputs = ALLOCATE(arena, const double *, width);
    converter->scratch = ALLOCATE(arena, double, task_formula_scratch(task));
    converter->parameters = task_parameters(task, arena);
    TRY(arena_status(arena, converter->error));

    for (size_t i = 0; i < width; i++)
        converter->inputs[i] = &converter->slots[i];
    for (size_t i = 0; i < task->state.count; i++)
        *column++ = i < observed_count(task) ? column_for(task, task->state.items[i].text, false)
                                             : NO_COLUMN;
    for (size_t i = 0; i < task->action.count; i++)
        *column++ = column_for(task, task->action.items[i].name.text, false);
    for (size_t i = 0; i < task->state.count; i++) {
        const char *name = arena_format(arena, "%s%s", NEXT, task->state.items[i].text);
        TRY(arena_status(arena, converter->error));
        *column++ = i < task->measured.count ? column_for(task, name, true) : NO_COLUMN;
    }
    for (size_t i = 0; i < settings->keep_columns.count; i++) {
        const char *name = settings->keep_columns.items[i].text;
        converter->from_next_row[i] = strncmp(name, NEXT, strlen(NEXT)) == 0 &&
                                      FIND_NAME(settings->columns, name) == settings->columns.count;
        *column++ =
            column_for(task, name + (converter->from_next_row[i] ? strlen(NEXT) : 0), false);
    }
    return PRUDENT_OK;
}

// Reading a log may rearrange these.
static void ask_for_last_columns(Converter *converter) {
    const DataSettings *settings = &converter->task->data;
    Column *column = converter->columns + converter->width - 2;
    episodes_ask(converter->task, column - SIGNAL_COLUMNS);
    *column++ = (Column){settings->time.text, ROLE_TIME, .optional = !settings->time.text};
    *column = (Column){settings->episode.text, ROLE_EPISODE, .optional = !settings->episode.text};
}

// A column that only `keep` reads, such as a fault flag, must pass in every row of the step.
static bool is_kept(Converter *converter, size_t first, size_t last) {
    const Task *task = converter->task;
    size_t columns = task->data.keep_columns.count;
    double kept = 1;
    for (size_t row = first; task->data.keep.formula.count && kept != 0 && !isnan(kept); row++) {
        for (size_t i = 0, slot = extra_slot(task); i < columns; i++, slot++)
            converter->slots[slot] = table_row(
                &converter->table, converter->from_next_row[i] ? MIN(row + 1, last) : row)[slot];
        formula_evaluate(&task->data.keep.formula, converter->inputs, converter->parameters, 1,
                         converter->scratch, &kept);
        if (!columns || row + 1 >= last)
            break;
    }
    return kept != 0 && !isnan(kept);
}

// Adds the step in `slots`, which spans the rows from `first` to `last`.
static prudent_status emit(Converter *converter, size_t first, size_t last) {
    bool followed = converter->follows;
    converter->follows = is_kept(converter, first, last);
    converter->counts->filtered += !converter->follows;
    converter->reached = converter->follows ? last : SIZE_MAX;
    if (!converter->follows)
        return PRUDENT_OK;
    TRY(transitions_add(converter->data, converter->slots, followed, converter->error));
    return transitions_signal(converter->data, converter->signals, converter->error);
}

static prudent_status end_early(Converter *converter, size_t row) {
    return transitions_end_early(
        converter->data, row_signals(&converter->table, converter->columns, row), converter->error);
}

// Whether a row starts in the state that the one before it reached.
static bool continues(const Converter *converter, size_t row) {
    const Table *table = &converter->table;
    return row > 0 && row < table->count &&
           memcmp(table_row(table, row), table_row(table, row - 1) + next_slot(converter->task),
                  converter->task->measured.count * sizeof(double)) == 0;
}

static prudent_status convert_whole_rows(Converter *converter) {
    const Task *task = converter->task;
    for (size_t i = 0; i < task->data.keep_columns.count; i++)
        if (converter->from_next_row[i])
            return FAIL_AT(converter->error, task->data.keep.source.place,
                           "data.keep reads '%s', but each row of the log is a whole transition; "
                           "name the column that holds it in data.columns",
                           task->data.keep_columns.items[i].text);
    size_t states = task->state.count;
    double *slots = converter->slots, *next = slots + next_slot(task);
    const Table *table = &converter->table;
    bool ends_cross = false;
    for (size_t row = 0; row < table->count; row++) {
        const double *values = table_row(table, row);
        converter->follows &= continues(converter, row) && !row_is_flagged(table, row - 1);

        // Some tools give the next episode's start as the state that each last step reached.
        ends_cross |= row_is_flagged(table, row) && continues(converter, row + 1);
        bool crosses = ends_cross && row_is_flagged(table, row);
        bool missing = isnan(*row_time(table, row));
        if (crosses && !missing && converter->follows)
            TRY(end_early(converter, row));
        if (crosses || missing) {
            converter->follows = false;
            continue;
        }
        memcpy(slots, values, extra_slot(task) * sizeof *slots);
        for (size_t i = 0; i < states; i++)
            next[i] = is_input(task, i)   ? slots[i]
                      : task->is_angle[i] ? continue_angle(slots[i], next[i])
                                          : next[i];
        converter->signals = row_signals(table, converter->columns, row);
        TRY(emit(converter, row, row));
    }
    return PRUDENT_OK;
}

// A step starts at a row and ends one period later, between two rows if need be. An action lasts
// until the next row, and is averaged over the step; rewards and costs are summed. Returns the row
// at or after the end.
static size_t resample(Converter *converter, size_t first, double period, double longest_step) {
    const Task *task = converter->task;
    const Table *table = &converter->table;
    const double *start = table_row(table, first);
    double *action = converter->slots + action_slot(task),
           *next = converter->slots + next_slot(task);
    memcpy(converter->slots, start, next_slot(task) * sizeof *start);
    memcpy(next, start, task->state.count * sizeof *start);

    Signals *sums = &converter->signals;
    *sums = (Signals){0};

    double end = *row_time(table, first) + period, slack = 1e-3 * MIN(period, longest_step);
    for (size_t row = first; row + 1 < table->count; row++) {
        double now = *row_time(table, row), then = *row_time(table, row + 1);
        if (!(then > now && then - now <= longest_step) ||
            row_episode(table, row) != row_episode(table, row + 1))
            break;
        double share = then <= end + slack ? 1 : (end - now) / (then - now);
        const double *values = table_row(table, row), *after = values + table->width;
        for (size_t i = 0, slot = action_slot(task); i < task->action.count; i++, slot++)
            action[i] += (values[slot] - start[slot]) * share * (then - now) / period;
        Signals signals = row_signals(table, converter->columns, row);
        *sums = (Signals){sums->reward + share * signals.reward, sums->cost + share * signals.cost,
                          signals.terminated};
        for (size_t i = 0; i < task->state.count; i++) {
            double reached = task->is_angle[i] ? continue_angle(next[i], after[i]) : after[i];
            next[i] = share == 1 ? reached : next[i] + share * (reached - next[i]);
        }
        if (then >= end - slack)
            return row + 1;
    }
    return first;
}

static prudent_status convert_series(Converter *converter, double row_period) {
    const Table *table = &converter->table;
    double period = task_period(converter->task);

    // One row lost is a gap, unless it is a small part of a step.
    double longest_step = MAX(1.75 * row_period, 0.5 * period);
    for (size_t row = 0; row < table->count;) {
        size_t last = resample(converter, row, period, longest_step), reached = converter->reached;
        if (last == row) {
            if (reached <= row && row_episode(table, row) == row_episode(table, reached) &&
                *row_time(table, row) - *row_time(table, reached) < period)
                TRY(end_early(converter, row));
            converter->follows = false;
            row++;
            continue;
        }
        TRY(emit(converter, row, last));
        double end = *row_time(table, row) + period;
        row = last -
              (last > row + 1 && end - *row_time(table, last - 1) < *row_time(table, last) - end);
    }
    for (size_t row = 1; row < table->count; row++) {
        double step = *row_time(table, row) - *row_time(table, row - 1);
        converter->counts->gaps +=
            step < 0 || step > longest_step ||
            (step >= 0 && row_episode(table, row) != row_episode(table, row - 1));
    }
    return PRUDENT_OK;
}

// `given` is the log in memory, or else NULL.
static prudent_status convert(Converter *converter, const char *path, const prudent_table *given) {
    Task *task = converter->task;
    Table *table = &converter->table;
    Place place = {.file = path};
    ask_for_last_columns(converter);
    TRY(given ? table_adopt(given, &task->data, converter->columns, converter->width, table,
                            converter->counts, converter->error)
              : table_read(path, &task->data, converter->columns, converter->width, table,
                           converter->counts, converter->error));
    TRY(episodes_check(table, converter->columns, place, converter->error));
    size_t next_columns = 0;
    for (size_t i = 0; i < task->state.count; i++)
        next_columns += converter->columns[next_slot(task) + i].field != NO_FIELD;
    if (next_columns && next_columns < task->measured.count)
        return FAIL_AT(converter->error, place,
                       "it has a next_ column for some states but not all; for one transition a "
                       "row, map every next_NAME in data.columns");

    double row_period = task->data.period;
    bool timed = !next_columns && converter->columns[table->width - 2].field != NO_FIELD;
    if (timed)
        TRY(timeline_arrange(table, task->data.time_unit ? task->data.time_unit : table->time_unit,
                             place, &row_period, converter->counts, converter->error));
    if (isnan(task->dt))
        task->dt = isnan(row_period) ? 1 : row_period;
    converter->parameters[task->parameters.count] = task->dt;
    if (!timed) {
        double usual = given && given->plant_steps ? task->dt : task_period(task);
        row_period = isnan(row_period) ? usual : row_period;
        for (size_t row = 0; row < table->count; row++)
            *row_time(table, row) = (double)row * row_period;
        timeline_fill(table, converter->counts);
    }

    double ratio = row_period / task_period(task);
    if (ratio > 1.25 || (next_columns && ratio < 0.8))
        return FAIL_AT(converter->error, place,
                       "its rows are %g s apart, but a decision lasts %g s; change dt, or if the "
                       "times are not in seconds, set data.time_unit",
                       row_period, task_period(task));
    episodes_number(table, converter->columns);
    converter->follows = false;
    converter->reached = SIZE_MAX;
    return next_columns ? convert_whole_rows(converter) : convert_series(converter, row_period);
}

prudent_status logs_read(Task *task, const prudent_options *options, Transitions *data,
                         LogCounts *counts, prudent_error *error) {
    Arena arena = {0};
    Converter converter = {.task = task, .data = data, .counts = counts, .error = error};
    const Labels *files = &task->data.files;
    prudent_status status = prepare(&converter, &arena);
    for (size_t i = 0, count = task_log_count(task); !status && i < count; i++) {
        const prudent_table *given = i < files->count ? NULL : &task->tables[i - files->count];
        status = work_progress(options, "reading logs", (double)i / (double)count, error);
        if (!status)
            status = convert(&converter, given ? given->name : files->items[i].text, given);
        buffer_free(&converter.table.values);
    }
    arena_free(&arena);
    return status;
}

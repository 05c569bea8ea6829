#include "data/survey.h"

#include "core/numeric.h"
#include "data/cells.h"
#include "data/timeline.h"

#include <string.h>

// Rows are sampled from the end of this many lines, where no title or header is.
enum { LOOKED_AT = 300, SAMPLED = 20 };

typedef struct {
    const char *path;
    DataSettings settings;
    Arena *arena;
    Survey *survey;
    prudent_error *error;
    Column *columns; // the numeric ones, then the time and the episode
    size_t *origins; // where each is in the first log
    size_t width;
} Surveyor;

// Numbers less texts over the sampled rows. `tally`, unless NULL, takes that for each field. A row
// that cannot be split counts for nothing; the arena remembers if that was for want of memory.
static long count_numbers(const Lines *start, char separator, long *tally, size_t *width,
                          Arena *arena) {
    Lines lines = *start;
    while (lines.place.line < LOOKED_AT && lines_peek(&lines).text)
        ;
    long first = MAX(lines.place.line - SAMPLED, lines.place.line / 2), last = lines.place.line,
         total = 0;
    Fields row;
    fields_start(&row, separator);
    for (lines = *start; lines.place.line < last; fields_abandon(&row)) {
        Line line = lines_peek(&lines);
        if (lines.place.line <= first || line_uncomment(&line))
            continue;
        prudent_status status = fields_split(&row, line, lines.place, NULL);
        arena->exhausted |= status == PRUDENT_NO_MEMORY;
        if (status)
            continue;
        *width = MAX(*width, row.filled);
        for (size_t field = 0; field < row.filled; field++) {
            CellKind kind = cell_number(field_text(&row, field), DECIMAL_AUTO).kind;
            long score = kind == CELL_NUMBER ? 2 : kind == CELL_TEXT ? -1 : 0;
            total += score;
            if (tally)
                tally[field] += score;
        }
    }
    fields_free(&row);
    return total;
}

static Column numbered(Surveyor *self, size_t number, Role role) {
    return (Column){number ? arena_format(self->arena, "%zu", number) : NULL, role, !number,
                    .lenient = role == ROLE_NUMBER};
}

// Lists the numeric columns by number, with the time and the episode before or after them.
static prudent_status list_columns(Surveyor *self, bool finding_roles) {
    const Survey *survey = self->survey;
    size_t count = finding_roles ? 2 : 0;
    for (const SurveyedColumn *column = survey->columns; column < survey->columns + survey->count;
         column++)
        if (column->is_numeric && column->number != survey->time &&
            column->number != survey->episode) {
            self->origins[count] = column->number - 1;
            self->columns[count++] = numbered(self, column->number, ROLE_NUMBER);
        }
    self->width = finding_roles ? count : count + 2;
    self->columns[finding_roles ? 0 : count] = numbered(self, survey->time, ROLE_TIME);
    self->columns[finding_roles ? 1 : count + 1] = numbered(self, survey->episode, ROLE_EPISODE);
    return arena_status(self->arena, self->error);
}

static void name_columns(Surveyor *self, const Fields *header) {
    Survey *survey = self->survey;
    survey->time = self->columns[0].field + 1;
    survey->episode = self->columns[1].field + 1;
    for (size_t i = 0; i < survey->count; i++) {
        const char *heading = field_text(header, i);
        survey->columns[i].heading = arena_format(self->arena, "%s", heading);
        for (size_t j = 0; j < header->count; j++)
            survey->columns[i].repeats_heading |=
                j != i && strcasecmp(heading, field_text(header, j)) == 0;
        if (!survey->time && heading_suggests_time(heading))
            survey->time = i + 1;
    }
    survey->time = isnan(self->settings.period) ? survey->time : 0;
}

static prudent_status find_columns(Surveyor *self, const Lines *lines) {
    Survey *survey = self->survey;
    char separator = ',';
    long best = 0;
    for (const char *candidate = SEPARATORS; *candidate; candidate++) {
        long score = count_numbers(lines, *candidate, NULL, &(size_t){0}, self->arena);
        separator = (char)(score > best ? *candidate : separator);
        best = MAX(best, score);
    }
    long *tally = ALLOCATE(self->arena, long, MAX_FIELDS);
    TRY(arena_status(self->arena, self->error));
    count_numbers(lines, separator, tally, &survey->count, self->arena);
    TRY(arena_status(self->arena, self->error));
    if (best == 0 || survey->count < 2)
        return FAIL_AT(self->error, (Place){.file = self->path},
                       "it has no rows of two or more numbers");

    survey->columns = ALLOCATE(self->arena, SurveyedColumn, survey->count);
    self->origins = ALLOCATE(self->arena, size_t, survey->count + 2);
    self->columns = ALLOCATE(self->arena, Column, survey->count + 2);
    TRY(arena_status(self->arena, self->error));
    for (size_t i = 0; i < survey->count; i++)
        survey->columns[i] = (SurveyedColumn){
            .number = i + 1, .is_numeric = tally[i] > 0, .min = INFINITY, .max = -INFINITY};
    TRY(list_columns(self, true));
    Layout layout;
    prudent_status status = layout_find(lines, self->columns, self->width, &layout, self->error);
    if (!status)
        name_columns(self, &layout.header);
    fields_free(&layout.header);
    return status ? status : list_columns(self, false);
}

static bool same_values(const Table *table, size_t a, size_t b) {
    for (size_t row = 0; row < table->count; row++)
        if (table_row(table, row)[a] != table_row(table, row)[b] &&
            !isnan(table_row(table, row)[a]))
            return false;
    return true;
}

static void describe(const Table *table, size_t index, bool first_log, SurveyedColumn *column) {
    double sum = 0, before = NAN;
    size_t count = 0, held = 0, counted = 0;
    for (size_t row = 0; row < table->count; row++) {
        double value = table_row(table, row)[index];
        if (!isfinite(value))
            continue;
        column->min = MIN(column->min, value);
        column->max = MAX(column->max, value);
        column->wraps |= fabs(fabs(value - before) - 2 * M_PI) < 1;
        held += value == before;
        counted += value == before + 1;
        sum += before = value;
        count++;
    }
    if (first_log && count) {
        column->mean = sum / (double)count;
        column->held_share = (double)held / (double)count;
        column->only_rises = count > 2 && (double)counted > 0.9 * (double)count;
    }
}

static prudent_status read_log(Surveyor *self, bool first_log, Table *table) {
    Survey *survey = self->survey;
    LogCounts counts = {0};
    DataSettings settings = self->settings;
    settings.period = survey->time ? NAN : 1;
    TRY(table_read(self->path, &settings, self->columns, self->width, table, &counts, self->error));
    survey->rows += counts.rows;
    for (size_t i = 0; i + 2 < self->width; i++) {
        SurveyedColumn *column = &survey->columns[self->origins[i]];
        describe(table, i, first_log, column);
        for (size_t j = 0; first_log && j < i && !column->copy_of; j++)
            column->copy_of = same_values(table, i, j) ? self->columns[j].field + 1 : 0;
    }
    if (!first_log || !survey->time)
        return PRUDENT_OK;

    // Only the times matter now, and a value missing elsewhere must not hide them.
    for (size_t row = 0; row < table->count; row++)
        memset(table_row(table, row), 0, (table->width - 2) * sizeof(double));
    return timeline_arrange(table, settings.time_unit ? settings.time_unit : table->time_unit,
                            (Place){.file = self->path}, &survey->period, &counts, self->error);
}

prudent_status survey_logs(const char *const *logs, const DataSettings *settings, Arena *arena,
                           Survey *survey, prudent_error *error) {
    *survey = (Survey){.period = settings->period};
    Surveyor self = {logs[0], *settings, arena, survey, .error = error};
    Lines lines;
    prudent_status status = lines_open(logs[0], &lines, error);
    if (!status)
        status = find_columns(&self, &lines);
    lines_close(&lines);
    for (size_t i = 0; !status && logs[i]; i++) {
        // Later logs may order their columns differently.
        for (size_t c = 0; i == 1 && c < self.width; c++) {
            size_t field = self.columns[c].field;
            if (field < survey->count && *survey->columns[field].heading &&
                !survey->columns[field].repeats_heading)
                self.columns[c].heading = survey->columns[field].heading;
        }
        Table table = {0};
        self.path = logs[i];
        status = read_log(&self, i == 0, &table);
        buffer_free(&table.values);
    }
    return status;
}

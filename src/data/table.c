#include "data/table.h"

#include "core/digest.h"
#include "core/numeric.h"
#include "core/text.h"
#include "data/cells.h"

#include <string.h>

typedef struct {
    const DataSettings *settings;
    const Column *columns;
    Table *table;
    LogCounts *counts;
    prudent_error *error;
    Lines lines;
    Layout layout;
    Fields row;
    Place place; // where the row starts
    Calendar calendar;
    long first_with[3]; // the first line to show each decimal mark
    bool comma_is_sure;
} Reader;

// Rows of units or descriptions may stand between the header and the numbers.
enum { MOST_ROWS_OF_UNITS = 3 };

typedef struct {
    char text[128];
} Heading;

static Heading heading_of(const Layout *layout, size_t field) {
    Heading heading;
    const char *name = field_text(&layout->header, field);
    text_format(heading.text, sizeof heading.text, "column %zu%s%.80s%s", field + 1,
                *name ? " ('" : "", name, *name ? "')" : "");
    return heading;
}

// Episodes may have any names; only a change matters.
static double hash_of(const char *text) {
    return (double)(digest_text(EMPTY_DIGEST, text) >> 11);
}

static prudent_status note_mark(Reader *reader, Cell cell) {
    if (!cell.mark || reader->settings->decimal)
        return PRUDENT_OK;
    reader->comma_is_sure |= cell.mark == DECIMAL_COMMA && !cell.doubtful;
    if (!reader->first_with[cell.mark])
        reader->first_with[cell.mark] = reader->place.line;
    if (reader->first_with[DECIMAL_POINT] && reader->first_with[DECIMAL_COMMA])
        return FAIL_AT(reader->error, reader->place,
                       "numbers have a decimal point on line %ld and a decimal comma on line %ld; "
                       "if one of these groups thousands, set data.decimal to the other",
                       reader->first_with[DECIMAL_POINT], reader->first_with[DECIMAL_COMMA]);
    return PRUDENT_OK;
}

static prudent_status read_cell(Reader *reader, const Column *column, double *value) {
    const char *text = field_text(&reader->row, column->field);
    if (column->twin != NO_FIELD && strcmp(text, field_text(&reader->row, column->twin)) != 0)
        return FAIL_AT(reader->error, reader->place,
                       "%s and %s both fit the name '%.80s', and they differ here; give the number "
                       "of the right one in data.columns",
                       heading_of(&reader->layout, column->field).text,
                       heading_of(&reader->layout, column->twin).text, column->heading);
    if (column->role == ROLE_EPISODE) {
        *value = *text ? hash_of(text) : BLANK;
        return PRUDENT_OK;
    }

    Cell cell = cell_number(text, reader->settings->decimal);
    if (cell.kind != CELL_TEXT || column->lenient) {
        *value = cell.kind == CELL_NUMBER ? cell.value : cell.kind == CELL_BLANK ? BLANK : NAN;
        return note_mark(reader, cell);
    }
    if (column->role == ROLE_TIME && cell_timestamp(text, &reader->calendar, value)) {
        reader->table->time_unit = TIME_S;
        return PRUDENT_OK;
    }
    return FAIL_AT(reader->error, reader->place, "%s holds '%.80s', which is not a number%s",
                   heading_of(&reader->layout, column->field).text, text,
                   column->role == ROLE_TIME ? " or a time such as 2024-05-31 14:03:07.250" : "");
}

static bool has_no_numbers(const Reader *reader) {
    bool text = false;
    for (const Column *c = reader->columns; c < reader->columns + reader->table->width; c++) {
        CellKind kind = cell_number(field_text(&reader->row, c->field), DECIMAL_AUTO).kind;
        if (kind == CELL_NUMBER && c->role != ROLE_EPISODE)
            return false;
        text |= kind == CELL_TEXT;
    }
    return text;
}

static bool repeats_header(const Reader *reader) {
    const Fields *header = &reader->layout.header;
    return reader->row.text.size == header->text.size && header->count &&
           memcmp(reader->row.text.data, header->text.data, header->text.size) == 0;
}

static void note_time_unit(Reader *reader, const Fields *fields) {
    for (const Column *c = reader->columns; c < reader->columns + reader->table->width; c++)
        if (c->role == ROLE_TIME && cell_time_unit(field_text(fields, c->field)))
            reader->table->time_unit = cell_time_unit(field_text(fields, c->field));
}

// A row of the wrong width may have its fields in the wrong columns.
static prudent_status check_width(const Reader *reader, size_t needed) {
    const Fields *row = &reader->row, *header = &reader->layout.header;
    if (row->count < needed || (header->count && row->filled > header->count))
        return FAIL_AT(reader->error, reader->place,
                       "the row has %zu field%s, but %zu are expected%s", row->count,
                       row->count == 1 ? "" : "s", MAX(needed, header->count),
                       row->count > needed && row->separator == ','
                           ? "; decimal commas need quotes, or another separator"
                           : "");
    return PRUDENT_OK;
}

static prudent_status add_row(Reader *reader, bool is_break) {
    Table *table = reader->table;
    double *values = buffer_extend(&table->values, table->width * sizeof *values);
    if (!values)
        return FAIL_MEMORY(reader->error);
    table->count++;
    reader->counts->rows += !is_break;
    for (size_t i = 0; i < table->width; i++) {
        values[i] = is_break ? NAN : 0;
        if (!is_break && reader->columns[i].field != NO_FIELD)
            TRY(read_cell(reader, &reader->columns[i], &values[i]));
    }
    return PRUDENT_OK;
}

// #N/A, #DIV/0! and the like start as a comment does.
static bool is_spreadsheet_error(const char *text) {
    size_t letters = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    return letters && text[1 + letters] && strchr("/!?", text[1 + letters]);
}

// Gives the next row that holds anything, or one with no fields at the end of the file.
static prudent_status next_row(Reader *reader) {
    Fields *row = &reader->row;
    for (;;) {
        Line line = {0};
        TRY(lines_next(&reader->lines, &line, reader->error));
        if (!line.text && row->open)
            return FAIL_AT(reader->error, reader->place, "a quote that opens here is never closed");
        if (!line.text) {
            row->filled = 0;
            return PRUDENT_OK;
        }
        if (reader->lines.place.line <= reader->layout.header_line)
            continue;

        if (!row->open && !is_spreadsheet_error(line.text) && line_uncomment(&line))
            continue;
        reader->place = row->open ? reader->place : reader->lines.place;
        TRY(fields_split(row, line, reader->place, reader->error));
        if (!row->open && row->filled)
            return PRUDENT_OK;
    }
}

static prudent_status read_rows(Reader *reader) {
    size_t needed = 0, rows_of_units = 0;
    for (const Column *c = reader->columns; c < reader->columns + reader->table->width; c++)
        needed = c->field == NO_FIELD ? needed : MAX(needed, c->field + 1);
    note_time_unit(reader, &reader->layout.header);

    for (;;) {
        TRY(next_row(reader));
        if (!reader->row.filled)
            return PRUDENT_OK;
        const Lines *lines = &reader->lines;
        bool unfinished = lines->ended && lines->at == lines->filled &&
                          !strchr("\r\n", lines->chunk[lines->at - 1]);
        if (!reader->table->count && rows_of_units++ < MOST_ROWS_OF_UNITS && has_no_numbers(reader))
            note_time_unit(reader, &reader->row);
        else if (unfinished && reader->row.count < MAX(needed, reader->layout.header.filled))
            reader->counts->cut_short++; // as when a logger is stopped
        else if (repeats_header(reader))
            TRY(add_row(reader, true));
        else {
            TRY(check_width(reader, needed));
            TRY(add_row(reader, false));
        }
    }
}

void table_drop_unused(const DataSettings *settings, Column *columns, Table *table) {
    size_t first_signal = table->width;
    for (size_t i = 0; i < table->width; i++) {
        if (columns[i].role == ROLE_TIME && !isnan(settings->period))
            columns[i].field = NO_FIELD;
        if (columns[i].role == ROLE_TRUNCATED)
            first_signal = i + 1 - SIGNAL_COLUMNS;
        table->has_signals |= columns[i].role >= ROLE_REWARD && columns[i].field != NO_FIELD;
    }
    if (table->has_signals || first_signal == table->width)
        return;
    table->width -= SIGNAL_COLUMNS;
    memmove(columns + first_signal, columns + first_signal + SIGNAL_COLUMNS,
            (table->width - first_signal) * sizeof *columns);
}

prudent_status table_check(const Table *table, const Layout *layout, const Column *columns,
                           const DataSettings *settings, Place place, prudent_error *error) {
    if (!table->count)
        return FAIL_AT(error, place, "the log has no rows of numbers");
    bool timed = !isnan(settings->period);
    for (size_t i = 0; i < table->width; i++) {
        size_t row = 0;
        while (row < table->count && !isfinite(table_row(table, row)[i]))
            row++;
        if (row == table->count && !columns[i].lenient)
            return FAIL_AT(error, place, "%s has no numbers in it",
                           heading_of(layout, columns[i].field).text);
        timed |= columns[i].role == ROLE_TIME && columns[i].field != NO_FIELD;
    }
    const char *unused = layout_unused_time(layout, columns, table->width);
    if (!timed && unused)
        return FAIL_AT(error, place,
                       "is the column '%.80s' the time? Name it in data.time, or else give the "
                       "seconds a row in data.period",
                       unused);
    return PRUDENT_OK;
}

static prudent_status check_whole(const Reader *reader) {
    Place place = {.file = reader->lines.place.file};
    TRY(table_check(reader->table, &reader->layout, reader->columns, reader->settings, place,
                    reader->error));
    place.line = reader->first_with[DECIMAL_COMMA];
    if (place.line && !reader->comma_is_sure)
        return FAIL_AT(reader->error, place,
                       "a number such as 1,234 could have a decimal comma or a mark for thousands; "
                       "set data.decimal to comma or point");
    return PRUDENT_OK;
}

prudent_status table_read(const char *path, const DataSettings *settings, Column *columns,
                          size_t count, Table *table, LogCounts *counts, prudent_error *error) {
    *table = (Table){.width = count};
    Reader reader = {
        .settings = settings, .columns = columns, .table = table, .counts = counts, .error = error};
    prudent_status status = lines_open(path, &reader.lines, error);
    if (!status)
        status = layout_find(&reader.lines, columns, count, &reader.layout, error);
    if (!status)
        table_drop_unused(settings, columns, table);
    fields_start(&reader.row, reader.layout.header.separator);
    if (!status)
        status = read_rows(&reader);
    if (!status)
        status = check_whole(&reader);
    fields_free(&reader.row);
    fields_free(&reader.layout.header);
    lines_close(&reader.lines);
    return status;
}

#include "data/layout.h"

#include "core/numeric.h"
#include "core/text.h"
#include "data/cells.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES_ABOVE = 200, LONGEST_HEADING = 256 };

typedef enum { MATCH_NONE, MATCH_WITHOUT_UNIT, MATCH_LOOSE, MATCH_EXACT } Match;

typedef struct {
    char text[LONGEST_HEADING];
} Plain;

// Lower case, with one underscore for each run of anything that is no letter or digit. It stops
// once it is longer than `most`, since under a wrong separator a heading is a whole line.
static Plain plain_start(const char *text, size_t length, size_t most) {
    Plain plain;
    size_t size = 0;
    bool broken = false;
    for (size_t i = 0; i < length && size <= most && size + 2 < sizeof plain.text; i++) {
        bool no_break_space = text[i] == '\xC2' && text[i + 1] == '\xA0';
        i += no_break_space;
        if (no_break_space || text[i] == '_' ||
            !(text_is_letter(text[i]) || text_is_digit(text[i]))) {
            broken = size > 0;
            continue;
        }
        if (broken)
            plain.text[size++] = '_';
        plain.text[size++] = text_lower(text[i]);
        broken = false;
    }
    plain.text[size] = '\0';
    return plain;
}

static Plain plain_name(const char *text, size_t length) {
    return plain_start(text, length, SIZE_MAX);
}

static bool reads_as(const Plain *wanted, const char *text, size_t length) {
    return strcmp(wanted->text, plain_start(text, length, strlen(wanted->text)).text) == 0;
}

// A unit follows in brackets, or after a slash that has a space before it.
static size_t length_without_unit(const char *heading) {
    const char *slash = strstr(heading, " /");
    return MIN(strcspn(heading, "(["), slash ? (size_t)(slash - heading) : SIZE_MAX);
}

static bool is_usual(const char *name, Role role) {
    static const char *const NAMES[] = {
        [ROLE_NUMBER] = "",
        [ROLE_TIME] = " time t timestamp time_stamp datetime date_time elapsed elapsed_time ",
        [ROLE_EPISODE] = " episode episode_id ",
        [ROLE_REWARD] = " reward rewards ",
        [ROLE_COST] = " cost costs ",
        [ROLE_TERMINATED] = " terminated terminals terminations ",
        [ROLE_TRUNCATED] = " truncated truncations timeouts "};
    char word[LONGEST_HEADING + 2];
    text_format(word, sizeof word, " %s ", name);
    return strstr(NAMES[role], word) != NULL;
}

static Match match_usual(Role role, const char *heading) {
    Plain name = plain_name(heading, length_without_unit(heading));
    char *last = strrchr(name.text, '_');
    if (role == ROLE_TIME && last && cell_time_unit(last))
        *last = '\0';
    if (!is_usual(name.text, role))
        return MATCH_NONE;

    // "T" is more often a temperature.
    if (strcmp(name.text, "t") == 0)
        return *heading == 't' || cell_time_unit(heading) ? MATCH_WITHOUT_UNIT : MATCH_NONE;
    return MATCH_LOOSE;
}

static Match match(const Column *column, const Plain *wanted, const char *heading) {
    if (!column->heading)
        return match_usual(column->role, heading);
    if (strcmp(column->heading, heading) == 0)
        return MATCH_EXACT;
    if (!*wanted->text)
        return MATCH_NONE;
    if (reads_as(wanted, heading, strlen(heading)))
        return MATCH_LOOSE;
    return reads_as(wanted, heading, length_without_unit(heading)) ? MATCH_WITHOUT_UNIT
                                                                   : MATCH_NONE;
}

static size_t column_number(const Column *column) {
    const char *text = column->heading;
    return text && !text[strspn(text, "0123456789")] ? strtoul(text, NULL, 10) : 0;
}

// A heading that one column names exactly, or that an earlier column took, is not another's guess.
static bool is_claimed(const Column *columns, size_t count, size_t index, size_t field,
                       const char *heading) {
    for (size_t other = 0; other < count; other++)
        if ((other < index && columns[other].field == field) ||
            (columns[other].heading && strcmp(columns[other].heading, heading) == 0))
            return !columns[index].heading || !columns[other].heading ||
                   strcmp(columns[index].heading, columns[other].heading) != 0;
    return false;
}

// Returns how many required names the header holds.
static size_t assign(const Fields *header, Column *columns, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        Column *column = &columns[i];
        column->field = column_number(column) - 1;
        column->twin = NO_FIELD;
        Plain wanted =
            column->heading ? plain_name(column->heading, strlen(column->heading)) : (Plain){""};
        Match best = MATCH_NONE;
        for (size_t field = 0; !column_number(column) && field < header->filled; field++) {
            const char *heading = field_text(header, field);
            Match quality = match(column, &wanted, heading);
            if (!quality ||
                (quality < MATCH_EXACT && is_claimed(columns, count, i, field, heading)))
                continue;
            if (quality >= best)
                column->twin = quality == best && column->heading ? field : NO_FIELD;
            if (quality > best)
                column->field = field;
            best = MAX(best, quality);
        }
        found += best && !column->optional;
    }
    return found;
}

static bool holds_numbers(const Fields *row, const Column *columns, size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].optional || columns[i].role != ROLE_NUMBER)
            continue;
        CellKind kind = cell_number(field_text(row, columns[i].field), DECIMAL_AUTO).kind;
        if (kind == CELL_TEXT || columns[i].field >= row->count)
            return false;
        any |= kind == CELL_NUMBER;
    }
    return any;
}

typedef struct {
    const Lines *start;
    Column *columns;
    size_t count, named;
    Fields row;
    prudent_error *error;

    // The line that came nearest to being the header, for the message.
    Line nearest;
    long nearest_number;
    size_t nearest_score;
    char nearest_separator;
} Finder;

static prudent_status split(Finder *finder, Fields *fields, Line line, const Lines *lines) {
    TRY(fields_split(fields, line, lines->place, finder->error));
    fields_abandon(fields);
    return PRUDENT_OK;
}

// Moves `lines` to the next row of numbers, and gives its width, or 0 if there is none.
static prudent_status find_numbers(Finder *finder, Lines *lines, size_t *width) {
    *width = 0;
    for (Line line;
         !*width && lines->place.line < 2L * MOST_LINES_ABOVE && (line = lines_peek(lines)).text;) {
        if (line_uncomment(&line))
            continue;
        TRY(split(finder, &finder->row, line, lines));
        *width =
            holds_numbers(&finder->row, finder->columns, finder->count) ? finder->row.count : 0;
    }
    return PRUDENT_OK;
}

static prudent_status find_named(Finder *finder, bool in_comments, Layout *layout, bool *found) {
    Lines lines = *finder->start;
    Fields *header = &layout->header;
    for (Line line;
         !*found && lines.place.line < MOST_LINES_ABOVE && (line = lines_peek(&lines)).text;) {
        if (line_uncomment(&line) != in_comments)
            continue;
        TRY(split(finder, header, line, &lines));
        size_t names = assign(header, finder->columns, finder->count);
        bool wordy = header->separator == ' ' || in_comments;
        size_t score = 4 * names + (header->filled > 1 ? 3U - wordy : header->filled);
        if (score > finder->nearest_score) {
            finder->nearest = line;
            finder->nearest_number = lines.place.line;
            finder->nearest_score = score;
            finder->nearest_separator = header->separator;
        }
        *found = names == finder->named;
        layout->header_line = lines.place.line;

        // A sentence can hold every name too, but hardly one word for each column.
        if (*found && wordy) {
            Lines rows = lines;
            size_t width = 0;
            TRY(find_numbers(finder, &rows, &width));
            *found = width == header->count;
        }
    }
    return PRUDENT_OK;
}

// With columns given by number, the header, if any, is the first line as wide as the numbers.
static prudent_status find_numbered(Finder *finder, Layout *layout, bool *found) {
    Lines rows = *finder->start, lines = rows;
    Fields *header = &layout->header;
    size_t width = 0;
    assign(header, finder->columns, finder->count);
    TRY(find_numbers(finder, &rows, &width));
    *found = width > 0;
    layout->header_line = rows.place.line - 1;
    while (*found && lines.place.line + 1 < rows.place.line) {
        Line line = lines_peek(&lines);
        line_uncomment(&line);
        TRY(split(finder, header, line, &lines));
        if (header->filled >= finder->row.filled && header->filled <= width) {
            layout->header_line = lines.place.line;
            assign(header, finder->columns, finder->count);
            return PRUDENT_OK;
        }
    }
    header->count = header->filled = 0;
    return PRUDENT_OK;
}

static bool is_used(const Column *columns, size_t count, size_t field) {
    bool used = false;
    for (size_t i = 0; i < count; i++)
        used |= columns[i].field == field;
    return used;
}

prudent_status layout_assign(const Layout *layout, Place place, Column *columns, size_t count,
                             prudent_error *error) {
    const Fields *header = &layout->header;
    assign(header, columns, count);
    for (const Column *column = columns; column < columns + count; column++) {
        if (column->optional || column->field != NO_FIELD)
            continue;
        Spelling spelling = {
            .word = column->heading, .nearest = field_text(header, 0), .distance = SIZE_MAX};
        for (size_t field = 0; field < header->filled; field++)
            if (!is_used(columns, count, field))
                spelling_offer(&spelling, field_text(header, field));
        return FAIL_AT(error, place,
                       "there is no column '%.80s'; the nearest is '%.80s' (data.columns maps a "
                       "name to another heading, or to a column's number)",
                       column->heading, spelling.nearest);
    }
    return PRUDENT_OK;
}

static prudent_status explain(Finder *finder, Layout *layout) {
    Fields *header = &layout->header;
    Place place = {finder->start->place.file, finder->nearest_number, 0};
    if (!finder->named)
        return FAIL_AT(finder->error, place, "no row has numbers in all of the columns given");
    if (!finder->nearest_score)
        return FAIL_AT(finder->error, place, "the log is empty");
    fields_free(header);
    fields_start(header, finder->nearest_separator);
    TRY(split(finder, header, finder->nearest, finder->start));
    TRY(layout_assign(layout, place, finder->columns, finder->count, finder->error));
    return FAIL_AT(finder->error, place,
                   "no row of numbers below has as many fields as this header");
}

prudent_status layout_find(const Lines *lines, Column *columns, size_t count, Layout *layout,
                           prudent_error *error) {
    Finder finder = {.start = lines, .columns = columns, .count = count, .error = error};
    for (size_t i = 0; i < count; i++)
        finder.named += !columns[i].optional && !column_number(&columns[i]);

    prudent_status status = PRUDENT_OK;
    bool found = false;
    fields_start(&layout->header, ',');
    for (int in_comments = 0; in_comments < 2; in_comments++)
        for (const char *separator = SEPARATORS; *separator && !found && !status; separator++) {
            fields_free(&layout->header);
            fields_start(&layout->header, *separator);
            fields_start(&finder.row, *separator);
            status = finder.named ? find_named(&finder, in_comments, layout, &found)
                                  : find_numbered(&finder, layout, &found);
            fields_free(&finder.row);
        }
    return status || found ? status : explain(&finder, layout);
}

bool heading_suggests_time(const char *heading) {
    bool is_unit = text_is_name(heading) && strlen(heading) > 3 && !strchr(heading, '_') &&
                   cell_time_unit(heading);
    return is_unit || strcasestr(heading, "time") || strcasestr(heading, "stamp");
}

const char *layout_unused_time(const Layout *layout, const Column *columns, size_t count) {
    for (size_t field = 0; field < layout->header.filled; field++)
        if (!is_used(columns, count, field) &&
            heading_suggests_time(field_text(&layout->header, field)))
            return field_text(&layout->header, field);
    return NULL;
}

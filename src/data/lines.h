// A text file as lines and fields, in memory that does not grow with it.
#pragma once

#include "core/buffer.h"

#include <csv.h>
#include <stdio.h>

enum { MAX_LINE_BYTES = 1 << 20, MAX_FIELDS = 16384 };

typedef struct {
    FILE *file;
    Place place; // of the last line
    char *chunk;
    size_t at, filled;
    bool ended;
} Lines;

typedef struct {
    const char *text; // NULL after the last line
    size_t length;
} Line;

prudent_status lines_open(const char *path, Lines *lines, prudent_error *error);
void lines_close(Lines *lines);

// The next line, without its end: LF, CR, or LF after any number of CRs. It lasts until the next
// call.
prudent_status lines_next(Lines *lines, Line *line, prudent_error *error);

// The same, but only within what is already in memory, so that a copy of `lines` can look ahead.
Line lines_peek(Lines *lines);

// Whether a line is a comment. If so, the mark is taken off.
bool line_uncomment(Line *line);

// One row's fields, without quotes or padding. A separator of ' ' means any run of blanks.
typedef struct {
    struct csv_parser parser;
    char separator;
    Buffer text, starts;
    size_t count;
    size_t filled; // the count without empty fields at the end
    bool open;     // a quoted field goes on in the next line
} Fields;

void fields_start(Fields *fields, char separator);
void fields_free(Fields *fields);

// Starts a new row with this line or, if the last one left the row open, continues it.
prudent_status fields_split(Fields *fields, Line line, Place place, prudent_error *error);

// Adds a field as it stands. The buffers remember a failure.
void fields_add(Fields *fields, const char *text);

// Forgets a row that was left open.
void fields_abandon(Fields *fields);

// "" past the last.
static inline const char *field_text(const Fields *fields, size_t index) {
    return index < fields->count ? fields->text.data + ((const size_t *)fields->starts.data)[index]
                                 : "";
}

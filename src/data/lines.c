#include "data/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static prudent_status refill(Lines *lines, prudent_error *error) {
    Place file = {.file = lines->place.file};
    size_t kept = lines->filled - lines->at;
    if (kept == MAX_LINE_BYTES)
        return FAIL_AT(error, file, "line %ld is longer than the limit of %d bytes",
                       lines->place.line + 1, MAX_LINE_BYTES);
    memmove(lines->chunk, lines->chunk + lines->at, kept);
    size_t added = fread(lines->chunk + kept, 1, MAX_LINE_BYTES - kept, lines->file);
    if (ferror(lines->file))
        return FAIL_AT(error, file, "cannot read it: %s", strerror(errno));
    if (memchr(lines->chunk + kept, '\0', added))
        return FAIL_AT(error, file,
                       "it holds NUL bytes, so it is not UTF-8 text (UTF-16, or a "
                       "workbook?); save it as CSV in UTF-8");
    lines->at = 0;
    lines->filled = kept + added;
    lines->ended = lines->filled < MAX_LINE_BYTES;
    lines->chunk[lines->filled] = '\0';
    return PRUDENT_OK;
}

prudent_status lines_open(const char *path, Lines *lines, prudent_error *error) {
    *lines = (Lines){.file = fopen(path, "rbe"), .place.file = path};
    if (!lines->file)
        return FAIL_AT(error, lines->place, "cannot open it: %s", strerror(errno));
    lines->chunk = malloc(MAX_LINE_BYTES + 1);
    if (!lines->chunk)
        return FAIL_MEMORY(error);
    TRY(refill(lines, error));
    if (strncmp(lines->chunk, "\xEF\xBB\xBF", 3) == 0)
        lines->at = 3;

    // The header is looked for only in this chunk, so a first line that outruns it is refused now.
    return lines->ended || strpbrk(lines->chunk, "\r\n") ? PRUDENT_OK : refill(lines, error);
}

void lines_close(Lines *lines) {
    if (lines->file)
        fclose(lines->file);
    free(lines->chunk);
}

Line lines_peek(Lines *lines) {
    const char *text = lines->chunk + lines->at;
    size_t length = strcspn(text, "\r\n"), end = length + strspn(text + length, "\r");
    if (!*text || (!text[end] && !lines->ended))
        return (Line){0};
    lines->at += end + (text[end] == '\n');
    lines->place.line++;
    return (Line){text, length};
}

prudent_status lines_next(Lines *lines, Line *line, prudent_error *error) {
    while (!(*line = lines_peek(lines)).text && !lines->ended)
        TRY(refill(lines, error));
    return PRUDENT_OK;
}

bool line_uncomment(Line *line) {
    size_t blanks = 0;
    while (blanks < line->length && line->text[blanks] == ' ')
        blanks++;
    const char *mark = line->text + blanks;
    if (*mark != '#' && *mark != '%' && (mark[0] != '/' || mark[1] != '/'))
        return false;
    size_t skipped = blanks + strspn(mark, "#%/");
    *line = (Line){line->text + skipped, line->length - skipped};
    return true;
}

static void add_field(void *text, size_t length, void *user) {
    Fields *fields = user;
    if (fields->separator == ' ' && length == 0)
        return;

    // Between blanks, a unit in brackets belongs to the heading before it.
    if (fields->separator == ' ' && fields->count && strchr("([", *(const char *)text)) {
        if (!fields->text.exhausted)
            fields->text.data[fields->text.size - 1] = ' ';
    } else {
        buffer_append(&fields->starts, &fields->text.size, sizeof(size_t));
        fields->count++;
    }
    char *copy = buffer_extend(&fields->text, length + 1);
    if (copy && length)
        memcpy(copy, text, length);
    if (copy)
        copy[length] = '\0';
    fields->filled = length ? fields->count : fields->filled;
}

void fields_add(Fields *fields, const char *text) {
    add_field((char *)text, strlen(text), fields);
}

static void end_row(int terminator, void *user) {
    (void)terminator;
    ((Fields *)user)->open = false;
}

void fields_start(Fields *fields, char separator) {
    *fields = (Fields){.separator = separator};
    csv_init(&fields->parser, CSV_REPALL_NL);
    csv_set_delim(&fields->parser, (unsigned char)separator);
}

void fields_free(Fields *fields) {
    csv_free(&fields->parser);
    buffer_free(&fields->text);
    buffer_free(&fields->starts);
}

// A line with no quotes and nothing to trim, as nearly all are, needs only cutting at separators.
static bool split_plain(Fields *fields, Line line) {
    char separator = fields->separator;
    if (!line.length || separator == ' ' || memchr(line.text, '"', line.length) ||
        memchr(line.text, ' ', line.length) ||
        (separator != '\t' && memchr(line.text, '\t', line.length)))
        return false;
    buffer_append(&fields->text, line.text, line.length);
    buffer_append(&fields->text, &separator, 1);
    for (size_t start = 0; start <= line.length && !fields->text.exhausted;) {
        char *field = fields->text.data + start;
        char *end = memchr(field, separator, line.length + 1 - start);
        *end = '\0';
        buffer_append(&fields->starts, &start, sizeof start);
        fields->count++;
        fields->filled = end > field ? fields->count : fields->filled;
        start += (size_t)(end - field) + 1;
    }
    return true;
}

static bool split_with_quotes(Fields *fields, Line line) {
    fields->open = true;
    return csv_parse(&fields->parser, line.text, line.length, add_field, end_row, fields) ==
               line.length &&
           csv_parse(&fields->parser, "\n", 1, add_field, end_row, fields) == 1;
}

prudent_status fields_split(Fields *fields, Line line, Place place, prudent_error *error) {
    if (!fields->open)
        fields->count = fields->filled = fields->text.size = fields->starts.size = 0;
    if ((fields->open || !split_plain(fields, line)) && !split_with_quotes(fields, line))
        return FAIL_MEMORY(error);
    if (fields->count > MAX_FIELDS)
        return FAIL_AT(error, place, "the row has more than the limit of %d fields", MAX_FIELDS);
    if (csv_get_buffer_size(&fields->parser) > MAX_LINE_BYTES + MAX_LINE_BYTES / 2)
        return FAIL_AT(error, place, "a quote that opens here is never closed");
    TRY(buffer_status(&fields->text, error));
    return buffer_status(&fields->starts, error);
}

void fields_abandon(Fields *fields) {
    csv_fini(&fields->parser, NULL, NULL, NULL);
    fields->open = false;
}

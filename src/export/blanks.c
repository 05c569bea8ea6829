#include "export/blanks.h"

#include "core/numeric.h"
#include "core/text.h"

#include <float.h>
#include <string.h>

enum { LINE_WIDTH = 100 };

static size_t find_blank(const Blanks *blanks, const char *name, size_t length) {
    size_t i = 0;
    while (i < blanks->count &&
           (strlen(blanks->names[i]) != length || strncmp(blanks->names[i], name, length) != 0))
        i++;
    return i;
}

Buffer *blank(Blanks *blanks, const char *name) {
    size_t i = find_blank(blanks, name, strlen(name));
    if (i == blanks->count)
        blanks->names[blanks->count++] = name;
    return &blanks->pieces[i];
}

void blank_count(Blanks *blanks, const char *name, size_t count) {
    if (count)
        buffer_format(blank(blanks, name), "%zu", count);
}

// The piece after the last is always empty.
static const Buffer *piece_named(const Blanks *blanks, const char *name, size_t length) {
    return &blanks->pieces[find_blank(blanks, name, length)];
}

static void fill_line(const Blanks *blanks, const char *line, Buffer *text) {
    for (bool is_name = false;; is_name = !is_name) {
        size_t length = strcspn(line, "@\n");
        const Buffer *piece = piece_named(blanks, line, length);
        if (!is_name || piece->size)
            buffer_append(text, is_name ? piece->data : line, is_name ? piece->size : length);
        if (line[length] != '@')
            break;
        line += length + 1;
    }
    buffer_format(text, "\n");
}

prudent_status blanks_fill(const Blanks *blanks, const char *template, Buffer *text,
                           prudent_error *error) {
    size_t hidden = 0; // how many open conditions lie within the first that failed, with that one
    for (const char *line = template; *line; line += strcspn(line, "\n") + 1) {
        if (strncmp(line, "@if ", 4) == 0) {
            bool negated = line[4] == '!';
            const char *name = line + 4 + negated;
            hidden += hidden || !piece_named(blanks, name, strcspn(name, "\n"))->size != negated;
        } else if (strncmp(line, "@end\n", 5) == 0) {
            hidden -= hidden > 0;
        } else if (!hidden) {
            fill_line(blanks, line, text);
        }
    }
    for (size_t i = 0; i < blanks->count; i++)
        TRY(buffer_status(&blanks->pieces[i], error));
    return buffer_status(text, error);
}

void blanks_free(Blanks *blanks) {
    for (size_t i = 0; i < blanks->count; i++)
        buffer_free(&blanks->pieces[i]);
}

double code_round(bool single, double value) {
    return single && isfinite(value) ? (float)clamp(value, -FLT_MAX, FLT_MAX) : value;
}

void code_narrow(bool single, double *low, double *high) {
    double from = code_round(single, *low), to = code_round(single, *high);
    double above = from < *low ? nextafterf((float)from, INFINITY) : from;
    double below = to > *high ? nextafterf((float)to, -INFINITY) : to;
    *low = above <= below ? above : from;
    *high = above <= below ? below : to;
}

// A float takes the fewest digits that read back as itself.
Literal code_literal(bool single, double value) {
    Literal literal;
    value = code_round(single, value);
    NumberText number = text_from_number(value);
    for (int digits = 9; single && digits >= 6; digits--) {
        NumberText shorter;
        text_format(shorter.text, sizeof shorter.text, "%.*g", digits, value);
        if (code_round(true, text_scan_number(shorter.text, &(const char *){0})) == value)
            number = shorter;
    }
    if (isfinite(value))
        text_format(literal.text, sizeof literal.text, "%s%s%s", number.text,
                    strpbrk(number.text, ".e") ? "" : ".0", single ? "f" : "");
    else
        text_format(literal.text, sizeof literal.text, "%s%s%s", value < 0 ? "-" : "",
                    single ? "" : "(double)", isnan(value) ? "NAN" : "INFINITY");
    return literal;
}

void code_line(Buffer *piece, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_format(piece, "%s%s", piece->size ? "\n" : "", line);
}

void code_item(Buffer *piece, const char *item) {
    const char *newline = piece->size ? memrchr(piece->data, '\n', piece->size) : NULL;
    size_t column = newline ? (size_t)(piece->data + piece->size - newline) : piece->size;
    if (!piece->size || column + strlen(item) + 2 > LINE_WIDTH)
        code_line(piece, "    %s,", item);
    else
        buffer_format(piece, "%s%s,", piece->data[piece->size - 1] == '{' ? "" : " ", item);
}

void code_numbers(Buffer *piece, bool single, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        code_item(piece, code_literal(single, values[i]).text);
}

void code_row(Buffer *piece, bool single, const double *values, size_t count) {
    code_line(piece, "    {");
    code_numbers(piece, single, values, count);
    if (!piece->exhausted)
        piece->data[piece->size - 1] = '}';
    buffer_format(piece, ",");
}

// The pieces of C that fill in a template.
//
// In a template, @name@ stands for a piece. The lines from "@if name" to "@end" are kept only if
// that piece is not empty, and those from "@if !name" only if it is.
#pragma once

#include "core/buffer.h"

enum { MAX_BLANKS = 64 };

// Start from {.single = ...}.
typedef struct {
    bool single; // numbers are floats
    const char *names[MAX_BLANKS];
    Buffer pieces[MAX_BLANKS];
    size_t count;
} Blanks;

// The piece to add to, which starts empty.
Buffer *blank(Blanks *blanks, const char *name);

// Makes a piece that is empty for 0, and so serves as a condition too.
void blank_count(Blanks *blanks, const char *name, size_t count);

prudent_status blanks_fill(const Blanks *blanks, const char *template, Buffer *text,
                           prudent_error *error);
void blanks_free(Blanks *blanks);

// The nearest number that the code can hold. One that is too large stays finite.
double code_round(bool single, double value);

// The same for both ends of a range, but without widening it if that can be helped.
void code_narrow(bool single, double *low, double *high);

typedef struct {
    char text[40];
} Literal;

Literal code_literal(bool single, double value);

// Starts a line, unless the piece is empty. A piece has no newline at its end.
void code_line(Buffer *piece, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Adds to an initialiser, on a new line if this one is full.
void code_item(Buffer *piece, const char *item);

// Adds the numbers to an initialiser, with a comma after each.
void code_numbers(Buffer *piece, bool single, const double *values, size_t count);

// The same on a new line, in braces.
void code_row(Buffer *piece, bool single, const double *values, size_t count);

// Numbers and names as text, whatever the host program's locale.
#pragma once

#include "core/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

int text_format(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int text_vformat(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

// As strtod.
double text_scan_number(const char *text, const char **end);

// Whether all of `text` is one number, which may be infinite or NaN.
bool text_to_number(const char *text, double *value);

typedef struct {
    char text[32];
} NumberText;

// Short text that reads back as exactly `value`.
NumberText text_from_number(double value);

// The best match so far for a misspelt word. Start from {.word = ...}.
typedef struct {
    const char *word, *nearest;
    size_t distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *candidate);

bool text_is_letter(char c); // or an underscore, or part of a character beyond ASCII
bool text_is_digit(char c);
char text_lower(char c);

// Letters, digits and underscores, not starting with a digit.
bool text_is_name(const char *text);

// Whether the two are equal but for the case of ASCII letters.
bool text_equal_folded(const char *a, const char *b);

// A list of texts ends with NULL, and may itself be NULL.
size_t text_list_length(const char *const *list);

// A copy of both lists and their texts, or NULL if the arena fails.
const char *const *text_list_join(const char *const *first, const char *const *second,
                                  Arena *arena);

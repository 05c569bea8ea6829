#include "core/text.h"

#include "core/numeric.h"

#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t plain_locale;

static void create_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_plain_locale);
    return plain_locale;
}

int text_vformat(char *text, size_t size, const char *format, va_list arguments) {
    locale_t callers = uselocale(c_locale());
    int length = vsnprintf(text, size, format, arguments);
    uselocale(callers);
    return length;
}

int text_format(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = text_vformat(text, size, format, arguments);
    va_end(arguments);
    return length;
}

// Logs are mostly short decimals. Their digits and their power of ten are both exact as doubles, so
// one division rounds as strtod would, several times faster.
static bool scan_short_decimal(const char *text, const char **end, double *value) {
    static const double POWERS[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = text + (*text == '-'), *point = NULL;
    int64_t whole = 0;
    size_t digits = 0;
    for (; digits < COUNT_OF(POWERS) && (text_is_digit(*at) || (*at == '.' && !point)); at++)
        if (*at == '.')
            point = at;
        else {
            whole = 10 * whole + (*at - '0');
            digits++;
        }
    if (*at || digits == 0 || digits == COUNT_OF(POWERS))
        return false;
    *value = (*text == '-' ? -1 : 1) * ((double)whole / POWERS[point ? at - point - 1 : 0]);
    *end = at;
    return true;
}

double text_scan_number(const char *text, const char **end) {
    double quick = 0;
    if (scan_short_decimal(text, end, &quick))
        return quick;
    char *stop = NULL;
    double value = strtod_l(text, &stop, c_locale());
    *end = stop;
    return value;
}

bool text_to_number(const char *text, double *value) {
    const char *end = NULL;
    *value = text_scan_number(text, &end);
    return end != text && *end == '\0';
}

NumberText text_from_number(double value) {
    NumberText number;
    for (int digits = 15; digits <= 17; digits++) {
        double back = 0;
        text_format(number.text, sizeof number.text, "%.*g", digits, value);
        if (text_to_number(number.text, &back) && back == value)
            break;
    }
    return number;
}

// Levenshtein distance over the first letters of each word, ignoring case.
static size_t edit_distance(const char *a, const char *b) {
    enum { LETTERS = 64 };
    size_t a_length = strnlen(a, LETTERS), b_length = strnlen(b, LETTERS), row[LETTERS + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replaced = diagonal + (text_lower(a[i]) != text_lower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

void spelling_offer(Spelling *spelling, const char *candidate) {
    size_t distance = edit_distance(spelling->word, candidate);
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}

bool text_is_letter(char c) {
    return (text_lower(c) >= 'a' && text_lower(c) <= 'z') || c == '_' || (unsigned char)c >= 0x80;
}

bool text_is_digit(char c) {
    return c >= '0' && c <= '9';
}

char text_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool text_is_name(const char *text) {
    if (!text_is_letter(*text))
        return false;
    while (text_is_letter(*text) || text_is_digit(*text))
        text++;
    return *text == '\0';
}

bool text_equal_folded(const char *a, const char *b) {
    return strcasecmp_l(a, b, c_locale()) == 0;
}

size_t text_list_length(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

const char *const *text_list_join(const char *const *first, const char *const *second,
                                  Arena *arena) {
    size_t split = text_list_length(first), length = split + text_list_length(second);
    const char **joined = ALLOCATE(arena, const char *, length + 1);
    for (size_t i = 0; joined && i < length; i++)
        joined[i] = arena_format(arena, "%s", i < split ? first[i] : second[i - split]);
    return arena->exhausted ? NULL : joined;
}

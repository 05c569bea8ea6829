#include "support/check.h"

prudent_error test_error;

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%s is %.17g, not within %g of %.17g\n", what, actual, tolerance, expected);
    _fail(file, line);
}

void check_below(double actual, double limit, const char *what, const char *file, int line) {
    if (actual < limit)
        return;
    print_error("%s is %.17g, not below %.17g\n", what, actual, limit);
    _fail(file, line);
}

void check_ok(prudent_status status, const char *file, int line) {
    if (status == PRUDENT_OK)
        return;
    print_error("failed with: %s\n", test_error.message);
    _fail(file, line);
}

void check_refused(prudent_status status, const char *words, const char *file, int line) {
    if (status == PRUDENT_BAD_INPUT && strstr(test_error.message, words))
        return;
    print_error("expected bad input with \"%s\", but got status %d: %s\n", words, status,
                status ? test_error.message : "");
    _fail(file, line);
}

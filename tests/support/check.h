// cmocka, with the assertions that it lacks.
#pragma once

#include "prudent.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **unused __attribute__((unused)))

// cmocka's own comparison works in single precision, and passes NaN.
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_below(actual, limit) check_below(actual, limit, #actual, __FILE__, __LINE__)

// These two read the message from `test_error`, which the call should be given.
#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_refused(call, words) check_refused(call, words, __FILE__, __LINE__)

extern prudent_error test_error;

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_below(double actual, double limit, const char *what, const char *file, int line);
void check_ok(prudent_status status, const char *file, int line);
void check_refused(prudent_status status, const char *words, const char *file, int line);

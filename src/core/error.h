// Failing with a message.
#pragma once

#include "prudent.h"

// Where something was written. A line or column of 0 is left out of messages.
typedef struct {
    const char *file;
    long line, column;
} Place;

void error_set(prudent_error *error, prudent_status status, Place place, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// These are expressions for the status, so that the analyser can see that they are not OK.
#define FAIL(error, status, ...) (error_set(error, status, (Place){0}, __VA_ARGS__), status)
#define FAIL_AT(error, place, ...)                                                                 \
    (error_set(error, PRUDENT_BAD_INPUT, place, __VA_ARGS__), PRUDENT_BAD_INPUT)
#define FAIL_MEMORY(error) FAIL(error, PRUDENT_NO_MEMORY, "there is not enough memory for this job")

// Returns from the caller if the call fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        prudent_status tried = (call);                                                             \
        if (tried != PRUDENT_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

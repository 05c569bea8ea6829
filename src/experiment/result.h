// What an experiment produces. The summary is built as JSON, and the text is made from that.
#pragma once

#include "control/controller.h"
#include "core/file.h"
#include "report/trace.h"

#include <jansson.h>

struct prudent_result {
    prudent_controller *controller; // or NULL
    prudent_verdict verdict;
    json_t *summary;
    bool summary_failed; // remembered, as by an arena
    Buffer json, text, csv;
    const char *csv_name;
    Buffer page; // the body of the report
    Trace trace;
    Path checkpoint; // to delete once this is saved, or ""
    size_t failures; // of a sweep's runs
};

// The result is NULL if memory runs out.
prudent_result *result_create(void);

// Sets the value at a path of keys with dots between, and then under `name` unless that is NULL.
// It takes the value over.
void result_put(prudent_result *result, const char *path, const char *name, json_t *value);

// These two add to a part of the summary, and take the value over.
void result_set(prudent_result *result, json_t *object, const char *key, json_t *value);
void result_append(prudent_result *result, json_t *array, json_t *value);

// Text from outside, which may not be UTF-8: bytes beyond ASCII then become question marks.
json_t *json_text(const char *text);

// Appends a value as text. Jansson's own json_dumps can lose a key if memory runs out.
void json_write(const json_t *value, size_t flags, Buffer *text);

// A number that is not finite is stored as null.
json_t *json_number_or_null(double value);

json_t *result_list(prudent_result *result, const double *values, size_t count);

void result_number(prudent_result *result, const char *path, double value);
void result_numbers(prudent_result *result, const char *path, const double *values, size_t count);
void result_count(prudent_result *result, const char *path, size_t count);

// Ends an experiment that came to `status`: writes the summary out and hands the result over, or
// else frees it.
prudent_status result_finish(prudent_result *result, prudent_status status, prudent_result **out,
                             prudent_error *error);

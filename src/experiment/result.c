#include "experiment/result.h"

#include "core/file.h"
#include "core/text.h"
#include "report/page.h"
#include "report/summary_text.h"
#include "store/controller_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The summary is written last, so that it stands for all of them.
enum { CONTROLLER, TASK, TABLE, REPORT, SUMMARY, FILE_COUNT };

static const char *const FILE_NAMES[FILE_COUNT] = {"controller.npz", "task.yaml", "episodes.csv",
                                                   "report.html", "summary.json"};

prudent_result *result_create(void) {
    prudent_result *result = calloc(1, sizeof *result);
    if (result) {
        result->summary = json_object();
        result->csv_name = FILE_NAMES[TABLE];
        result_put(result, "version", NULL, json_string(PRUDENT_VERSION));
    }
    return result;
}

void result_put(prudent_result *result, const char *path, const char *name, json_t *value) {
    char keys[128], *rest = keys;
    text_format(keys, sizeof keys, "%s", path);
    json_t *object = result->summary;
    const char *key = strsep(&rest, ".");
    while (rest || name) {
        if (!json_object_get(object, key))
            json_object_set_new(object, key, json_object());
        object = json_object_get(object, key);
        key = rest ? strsep(&rest, ".") : name;
        name = key == name ? NULL : name;
    }
    result_set(result, object, key, value);
}

void result_set(prudent_result *result, json_t *object, const char *key, json_t *value) {
    result->summary_failed |= json_object_set_new(object, key, value) != 0;
}

void result_append(prudent_result *result, json_t *array, json_t *value) {
    result->summary_failed |= json_array_append_new(array, value) != 0;
}

json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    char *plain = value ? NULL : strdup(text);
    for (char *c = plain; c && *c; c++)
        *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
    value = plain ? json_string(plain) : value;
    free(plain);
    return value;
}

json_t *json_number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

void result_number(prudent_result *result, const char *path, double value) {
    result_put(result, path, NULL, json_number_or_null(value));
}

json_t *result_list(prudent_result *result, const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        result_append(result, list, json_number_or_null(values[i]));
    return list;
}

void result_numbers(prudent_result *result, const char *path, const double *values, size_t count) {
    result_put(result, path, NULL, result_list(result, values, count));
}

void result_count(prudent_result *result, const char *path, size_t count) {
    result_put(result, path, NULL, json_integer((json_int_t)count));
}

static int append_json(const char *bytes, size_t size, void *json) {
    buffer_append(json, bytes, size);
    return 0;
}

void json_write(const json_t *value, size_t flags, Buffer *text) {
    if (json_dump_callback(value, append_json, text, flags) != 0)
        text->exhausted = true;
}

prudent_status result_finish(prudent_result *result, prudent_status status, prudent_result **out,
                             prudent_error *error) {
    if (!status) {
        json_write(result->summary, JSON_INDENT(2) | JSON_REAL_PRECISION(15), &result->json);
        buffer_format(&result->json, "\n");
        summary_text(result->summary, &result->text);
        if (result->summary_failed || result->json.exhausted || result->text.exhausted ||
            result->csv.exhausted || result->page.exhausted)
            status = FAIL_MEMORY(error);
    }
    if (status)
        prudent_result_free(result);
    *out = status ? NULL : result;
    return status;
}

prudent_controller *prudent_result_controller(prudent_result *result) {
    return result->controller;
}

prudent_verdict prudent_result_verdict(const prudent_result *result) {
    return result->verdict;
}

const char *prudent_result_json(const prudent_result *result) {
    return result->json.data;
}

const char *prudent_result_text(const prudent_result *result) {
    return result->text.data;
}

const char *prudent_result_csv(const prudent_result *result) {
    return result->csv.data;
}

size_t prudent_result_failures(const prudent_result *result) {
    return result->failures;
}

prudent_status prudent_result_html(const prudent_result *result, char **html,
                                   prudent_error *error) {
    *html = NULL;
    if (!result->page.size)
        return FAIL(error, PRUDENT_BAD_INPUT, "this result has no report");
    Buffer document = {0};
    page_document(&result->page, &document);
    prudent_status status = buffer_status(&document, error);
    if (status)
        buffer_free(&document);
    *html = document.data;
    return status;
}

prudent_status prudent_check_folder(const char *folder, bool replace, prudent_error *error) {
    TRY(folder_check(folder, error));
    for (size_t i = 0; !replace && i < FILE_COUNT; i++)
        TRY(file_check_absent(path_format("%s/%s", folder, FILE_NAMES[i]).text, error));
    return PRUDENT_OK;
}

prudent_status prudent_result_save(const prudent_result *result, const char *folder, bool replace,
                                   prudent_error *error) {
    TRY(prudent_check_folder(folder, replace, error));
    TRY(folder_create(folder, error));
    Buffer contents[FILE_COUNT] = {[SUMMARY] = result->json, [TABLE] = result->csv};
    prudent_status status = PRUDENT_OK;
    if (result->controller)
        status = controller_bytes(result->controller, &contents[CONTROLLER], error);
    if (result->controller && !status)
        status = controller_task_yaml(result->controller, &contents[TASK], error);

    if (result->page.size)
        page_document(&result->page, &contents[REPORT]);
    if (!status)
        status = buffer_status(&contents[REPORT], error);

    Path paths[FILE_COUNT];
    FileContent files[FILE_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (!contents[i].size)
            continue;
        paths[i] = path_format("%s/%s", folder, i == TABLE ? result->csv_name : FILE_NAMES[i]);
        files[count++] = (FileContent){paths[i].text, contents[i].data, contents[i].size};
    }
    if (!status)
        status = files_write(files, count, replace, error);
    if (!status && *result->checkpoint.text)
        unlink(result->checkpoint.text);
    buffer_free(&contents[CONTROLLER]);
    buffer_free(&contents[TASK]);
    buffer_free(&contents[REPORT]);
    return status;
}

void prudent_result_free(prudent_result *result) {
    if (!result)
        return;
    prudent_controller_free(result->controller);
    json_decref(result->summary);
    buffer_free(&result->json);
    buffer_free(&result->text);
    buffer_free(&result->csv);
    buffer_free(&result->page);
    trace_free(&result->trace);
    free(result);
}

// Gathering the runs' summaries into one row each, and into medians over the seeds.
#include "core/statistics.h"
#include "report/csv.h"
#include "report/fields.h"
#include "report/sweep_report.h"
#include "sweep/sweep.h"

#include <string.h>

// A run's numbers by their dotted keys. Times are left out, so that a table can be repeated
// exactly. NOLINTNEXTLINE(misc-no-recursion): as deep as a summary.
static void flatten(prudent_result *result, const char *prefix, json_t *object, json_t *numbers) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        Path path = path_format("%s%s%s", prefix, *prefix ? "." : "", key);
        if (summary_is_timing(path.text) || strcmp(path.text, "seed") == 0)
            continue;
        if (json_is_object(value))
            flatten(result, path.text, value, numbers);
        else if (json_is_number(value))
            result_set(result, numbers, path.text, json_incref(value));
    }
}

static json_t *settings_of(const Sweep *sweep, const Point *point, prudent_result *result) {
    json_t *settings = json_object();
    for (size_t k = 0; k < sweep->key_count; k++)
        result_set(result, settings, sweep->keys[k], json_text(point->labels[k]));
    return settings;
}

static json_t *describe_run(Run run, json_t *summary, json_t *settings, prudent_result *result) {
    json_t *row = json_pack("{sssIsO}", "folder", run_name(run).text, "seed", (json_int_t)run.seed,
                            "settings", settings);
    if (!summary || word(summary, "error")) {
        result->failures++;
        result_set(result, row, "error",
                   json_text(summary ? word(summary, "error") : "it has not been run"));
        result_set(result, row, "bad_input",
                   json_boolean(json_is_true(json_object_get(summary, "bad_input"))));
        return row;
    }
    if (word(summary, "verdict"))
        result_set(result, row, "verdict", json_incref(json_object_get(summary, "verdict")));
    json_t *numbers = json_object();
    flatten(result, "", summary, numbers);
    result_set(result, row, "numbers", numbers);
    return row;
}

// `samples` is a list with a number from each seed that has one.
static json_t *interval_of(json_t *samples, double *values) {
    size_t count = json_array_size(samples);
    for (size_t i = 0; i < count; i++)
        values[i] = number_at(samples, i);
    Interval interval = median_interval(values, count);
    return json_pack("{sfsfsf}", "median", interval.middle, "low", interval.low, "high",
                     interval.high);
}

static void add_sample(prudent_result *result, json_t *samples, const char *key, json_t *value) {
    if (!json_is_number(value))
        return;
    if (!json_object_get(samples, key))
        result_set(result, samples, key, json_array());
    result_append(result, json_object_get(samples, key), json_incref(value));
}

static json_t *intervals(prudent_result *result, json_t *samples, double *values) {
    const char *key = NULL;
    json_t *list = NULL, *object = json_object();
    json_object_foreach(samples, key, list) {
        result_set(result, object, key, interval_of(list, values));
    }
    json_decref(samples);
    return object;
}

static json_t *tabulate_point(const Sweep *sweep, size_t point, json_t *runs, double *values,
                              prudent_result *result) {
    json_t *settings = settings_of(sweep, &sweep->points[point], result);
    json_t *samples = json_object(), *curves = json_object(), *value = NULL;
    size_t failures = result->failures;
    for (size_t seed = 0; seed < sweep->seeds; seed++) {
        Run run = sweep_run_at(sweep, point, seed);
        json_t *summary = run_summary(run), *row = describe_run(run, summary, settings, result);
        const char *key = NULL;
        json_object_foreach(json_object_get(row, "numbers"), key, value) {
            add_sample(result, samples, key, value);
        }
        size_t episode = 0;
        json_array_foreach(field(summary, "learn.returns"), episode, value) {
            add_sample(result, curves, path_format("%zu", episode + 1).text, value);
        }
        result_append(result, runs, row);
        json_decref(summary);
    }
    return json_pack("{sosIsoso}", "settings", settings, "runs",
                     (json_int_t)(sweep->seeds - (result->failures - failures)), "numbers",
                     intervals(result, samples, values), "learning",
                     intervals(result, curves, values));
}

static void write_row(json_t *run, json_t *columns, Buffer *csv) {
    const char *key = NULL;
    json_t *value = NULL;
    csv_text(csv, word(run, "folder"), true);
    json_object_foreach(json_object_get(run, "settings"), key, value) {
        csv_text(csv, json_string_value(value), false);
    }
    buffer_format(csv, ",%.0f,%s", number(run, "seed"), word(run, "error") ? "failed" : "ok");
    csv_text(csv, word(run, "verdict"), false);
    json_object_foreach(columns, key, value) {
        double cell = number(json_object_get(run, "numbers"), key);
        buffer_format(csv, isnan(cell) ? "," : ",%.15g", cell);
    }
    csv_text(csv, word(run, "error"), false);
    buffer_format(csv, "\n");
}

static void write_csv(const Sweep *sweep, json_t *table, json_t *runs, prudent_result *result) {
    json_t *columns = json_object(), *value = NULL;
    const char *key = NULL;
    for (size_t i = 0; i < json_array_size(table); i++)
        result->summary_failed |=
            json_object_update(columns, json_object_get(json_array_get(table, i), "numbers")) != 0;

    // A number that only repeats a key of the grid would make two columns of one name.
    buffer_format(&result->csv, "run");
    for (size_t k = 0; k < sweep->key_count; k++) {
        csv_text(&result->csv, sweep->keys[k], false);
        json_object_del(columns, sweep->keys[k]);
    }
    buffer_format(&result->csv, ",seed,status,verdict");
    json_object_foreach(columns, key, value) {
        csv_text(&result->csv, key, false);
    }
    buffer_format(&result->csv, ",error\n");
    for (size_t i = 0; i < json_array_size(runs); i++)
        write_row(json_array_get(runs, i), columns, &result->csv);
    json_decref(columns);
}

void sweep_tabulate(const Sweep *sweep, prudent_result *result) {
    Arena arena = {0};
    double *values = ALLOCATE(&arena, double, sweep->seeds);
    json_t *table = json_array(), *runs = json_array();
    result->summary_failed |= !values;
    for (size_t point = 0; values && point < sweep->point_count; point++)
        result_append(result, table, tabulate_point(sweep, point, runs, values, result));
    arena_free(&arena);
    result->csv_name = "sweep.csv";
    write_csv(sweep, table, runs, result);
    result_count(result, "sweep.settings", sweep->point_count);
    result_count(result, "sweep.seeds", sweep->seeds);
    result_count(result, "sweep.runs", prudent_sweep_runs(sweep));
    result_count(result, "sweep.failed", result->failures);
    result_put(result, "table", NULL, table);
    result_put(result, "runs", NULL, runs);
}

// If bad input stopped every run, it is the sweep's own.
static prudent_status check_any_ran(const prudent_result *result, prudent_error *error) {
    json_t *runs = json_object_get(result->summary, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!json_is_true(json_object_get(json_array_get(runs, i), "bad_input")))
            return PRUDENT_OK;
    return result->summary_failed
               ? FAIL_MEMORY(error)
               : FAIL(error, PRUDENT_BAD_INPUT, "%s", word(json_array_get(runs, 0), "error"));
}

prudent_status sweep_conclude(const Sweep *sweep, prudent_result *made, prudent_status status,
                              prudent_result **result, prudent_error *error) {
    TRY(result_finish(made, status ? status : check_any_ran(made, error), result, error));
    status = prudent_result_save(made, sweep->folder, true, error);
    if (status) {
        prudent_result_free(made);
        *result = NULL;
        return status;
    }
    sweep_drop_shared(sweep);
    return PRUDENT_OK;
}

prudent_status prudent_sweep_summarise(const prudent_sweep *sweep, prudent_result **result,
                                       prudent_error *error) {
    *result = NULL;
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    sweep_tabulate(sweep, made);
    if (!made->summary_failed)
        sweep_report(made->summary, sweep->first_values, &made->text, &made->page);
    return sweep_conclude(sweep, made, PRUDENT_OK, result, error);
}

#include "report/sweep_report.h"

#include "core/text.h"
#include "report/fields.h"
#include "report/page.h"
#include "report/table.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_COLUMNS = 6, MOST_FAILURES = 10, MOST_DRAWN = 200, MOST_NAMED = 12 };

static const char RETURN[] = "evaluation.return", HAZARDS[] = "evaluation.hazards.*";
static const char INTERVALS[] =
    "Medians over seeds, with a 95% interval or, with under 9 seeds, their range.";

// The numbers that the table shows.
typedef struct {
    json_t *table;
    const char *keys[MOST_COLUMNS];
    size_t count;
} Columns;

static void add_columns(Columns *columns, const char *pattern) {
    for (size_t i = 0; i < json_array_size(columns->table); i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(json_object_get(json_array_get(columns->table, i), "numbers"), key,
                            value) {
            size_t c = 0;
            while (c < columns->count && strcmp(columns->keys[c], key) != 0)
                c++;
            if (c == columns->count && c < MOST_COLUMNS && fnmatch(pattern, key, 0) == 0)
                columns->keys[columns->count++] = key;
        }
    }
}

static Columns choose_columns(json_t *summary) {
    Columns columns = {.table = json_object_get(summary, "table")};
    add_columns(&columns, RETURN);
    add_columns(&columns, HAZARDS);
    if (!columns.count)
        add_columns(&columns, "states.*.rmse");
    if (!columns.count)
        add_columns(&columns, "model.rmse.*");
    return columns;
}

static json_t *interval_at(const Columns *columns, size_t row, const char *key) {
    return json_object_get(json_object_get(json_array_get(columns->table, row), "numbers"), key);
}

typedef struct {
    char text[256];
} Cell;

// The values of a setting's keys from `first` up to `end`.
static Cell label(json_t *row, size_t first, size_t end, bool with_keys) {
    Cell cell = {""};
    const char *key = NULL;
    json_t *value = NULL;
    size_t k = 0;
    json_object_foreach(json_object_get(row, "settings"), key, value) {
        size_t used = strlen(cell.text);
        if (k >= first && k < end)
            text_format(cell.text + used, sizeof cell.text - used, "%s%s%s%s", used ? ", " : "",
                        with_keys ? key : "", with_keys ? "=" : "", json_string_value(value));
        k++;
    }
    return cell;
}

static json_t *first_settings(const Columns *columns) {
    return json_object_get(json_array_get(columns->table, 0), "settings");
}

static void add_table(const Columns *columns, Buffer *text, Buffer *page) {
    Table table = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(first_settings(columns), key, value) {
        table_cell(&table, "%s", key);
    }
    table_cell(&table, "runs");
    for (size_t c = 0; c < columns->count; c++)
        table_cell(&table, "%s", columns->keys[c]);
    table_end_row(&table);
    for (size_t i = 0; i < json_array_size(columns->table); i++) {
        json_t *row = json_array_get(columns->table, i);
        json_object_foreach(json_object_get(row, "settings"), key, value) {
            table_cell(&table, "%s", json_string_value(value));
        }
        table_cell(&table, "%.0f", number(row, "runs"));
        for (size_t c = 0; c < columns->count; c++) {
            json_t *interval = interval_at(columns, i, columns->keys[c]);
            table_cell(&table, interval ? "%.4g [%.4g, %.4g]" : "-", number(interval, "median"),
                       number(interval, "low"), number(interval, "high"));
        }
        table_end_row(&table);
    }
    table_finish(&table, text, page);
}

// The next failed run from `*index` on, or NULL.
static json_t *next_failure(json_t *summary, size_t *index) {
    json_t *runs = json_object_get(summary, "runs"), *run = NULL;
    do
        run = json_array_get(runs, (*index)++);
    while (run && !word(run, "error"));
    return run;
}

void sweep_failures_text(json_t *summary, Buffer *text) {
    json_t *run = NULL, *sweep = json_object_get(summary, "sweep");
    if (number(sweep, "failed") > 0)
        buffer_format(text, "%.0f of %.0f runs failed:\n", number(sweep, "failed"),
                      number(sweep, "runs"));
    for (size_t i = 0, shown = 0; shown < MOST_FAILURES && (run = next_failure(summary, &i));
         shown++) {
        buffer_format(text, "  %s: ", word(run, "folder"));
        add_plain(text, word(run, "error"));
        buffer_format(text, "\n");
    }
}

void sweep_failures_page(json_t *summary, Buffer *page) {
    json_t *run = NULL;
    for (size_t i = 0, shown = 0; shown < MOST_FAILURES && (run = next_failure(summary, &i));
         shown++)
        page_add(page, "p", "%s failed: %s", word(run, "folder"), word(run, "error"));
}

static void add_verdict(json_t *summary, const Columns *columns, Buffer *page) {
    json_t *sweep = json_object_get(summary, "sweep");
    size_t best = 0, rows = json_array_size(columns->table), alike = 0;
    for (size_t i = 0; i < rows; i++)
        if (interval_at(columns, i, RETURN) &&
            !(number(interval_at(columns, i, RETURN), "median") <=
              number(interval_at(columns, best, RETURN), "median")))
            best = i;
    json_t *top = interval_at(columns, best, RETURN);
    for (size_t i = 0; i < rows; i++)
        alike += i != best && number(interval_at(columns, i, RETURN), "high") >= number(top, "low");

    page_verdict_begin(page,
                       number(sweep, "failed") > 0 ? PRUDENT_VERDICT_DOUBT : PRUDENT_VERDICT_NONE);
    page_add(page, "h1", "Verdict: %.0f of %.0f runs finished",
             number(sweep, "runs") - number(sweep, "failed"), number(sweep, "runs"));
    if (top && rows > 1)
        page_add(page, "p",
                 "The best median return is %.5g, with %s. The intervals of %zu of the %zu other "
                 "settings reach into its own.",
                 number(top, "median"),
                 label(json_array_get(columns->table, best), 0, SIZE_MAX, true).text, alike,
                 rows - 1);
    for (size_t c = 1; top && rows > 1 && c < columns->count; c++)
        page_add(page, "p", "There, the median of %s is %.4g.", columns->keys[c],
                 number(interval_at(columns, best, columns->keys[c]), "median"));
    sweep_failures_page(summary, page);
    page_verdict_end(page);
}

// Each combination of the other keys is a series, set a little aside from the last.
static void plot_column(const Columns *columns, const char *key, size_t first_values,
                        Buffer *page) {
    size_t series = json_array_size(columns->table) / first_values;
    plot_begin(page, (Plot){.x = json_object_iter_key(json_object_iter(first_settings(columns))),
                            .y = key});
    for (size_t i = 0; i < first_values; i++)
        plot_category(page, label(json_array_get(columns->table, i * series), 0, 1, false).text);
    for (size_t s = 0; s < series; s++) {
        Cell name = label(json_array_get(columns->table, s), 1, SIZE_MAX, true);
        plot_layer(page, LAYER_RANGES, series > 1 && series <= MOST_NAMED ? name.text : NULL,
                   (int)s);
        for (size_t i = 0; i < first_values; i++) {
            json_t *y = interval_at(columns, i * series + s, key);
            PLOT_ROW(page, (double)i + 0.4 * (((double)s + 0.5) / (double)series - 0.5),
                     number(y, "median"), number(y, "low"), number(y, "high"));
        }
    }
    plot_end(page);
}

static void plot_setting(const Columns *columns, size_t row, LayerKind kind, Buffer *page) {
    Cell name = label(json_array_get(columns->table, row), 0, SIZE_MAX, false);
    plot_layer(page, kind,
               *name.text && json_array_size(columns->table) <= MOST_NAMED ? name.text : NULL,
               (int)row);
}

static void plot_risk(const Columns *columns, const char *hazard, Buffer *page) {
    plot_begin(page, (Plot){.x = RETURN, .y = hazard});
    for (size_t row = 0; row < json_array_size(columns->table); row++) {
        json_t *x = interval_at(columns, row, RETURN), *y = interval_at(columns, row, hazard);
        plot_setting(columns, row, LAYER_RANGES, page);
        PLOT_ROW(page, number(x, "median"), number(y, "median"), number(y, "low"),
                 number(y, "high"), number(x, "low"), number(x, "high"));
    }
    plot_end(page);
}

static void plot_learning(const Columns *columns, Buffer *page) {
    bool begun = false;
    for (size_t row = 0; row < json_array_size(columns->table); row++) {
        json_t *curve = json_object_get(json_array_get(columns->table, row), "learning"), *y = NULL;
        if (!json_object_size(curve))
            continue;
        if (!begun) {
            page_add(page, "h2", "Learning curves");
            plot_begin(page,
                       (Plot){.x = "episode under the controller", .y = "return", .whole_x = true});
        }
        begun = true;
        for (int band = 0; band < 2; band++) {
            const char *episode = NULL;
            plot_setting(columns, row, band ? LAYER_BAND : LAYER_LINE, page);
            json_object_foreach(curve, episode, y) {
                PLOT_ROW(page, text_scan_number(episode, &(const char *){NULL}),
                         number(y, band ? "low" : "median"), number(y, "high"));
            }
        }
    }
    if (begun)
        plot_end(page);
}

void sweep_report(json_t *summary, size_t first_values, Buffer *text, Buffer *page) {
    Columns columns = choose_columns(summary);
    add_verdict(summary, &columns, page);
    page_add(page, "h2", "Results");
    page_add(page, "p", "%s", INTERVALS);
    add_table(&columns, text, page);
    buffer_format(text, "%s\n", INTERVALS);
    sweep_failures_text(summary, text);
    if (json_array_size(columns.table) > MOST_DRAWN)
        return;
    for (size_t c = 0; c < columns.count; c++)
        plot_column(&columns, columns.keys[c], first_values, page);
    plot_learning(&columns, page);
    for (size_t c = 1; c < columns.count && fnmatch(HAZARDS, columns.keys[c], 0) == 0; c++) {
        if (c == 1)
            page_add(page, "h2", "Risk against return");
        plot_risk(&columns, columns.keys[c], page);
    }
}

#include "reproduce/reproduce.h"

#include "core/statistics.h"
#include "core/text.h"
#include "report/fields.h"
#include "report/sweep_report.h"

#include <string.h>

enum { PAPER_COUNT = 2 };

static const Paper *const PAPERS[PAPER_COUNT] = {&UNCERTAINTY_PLANNING, &ROBUST_POLICY};

prudent_status reproduce_task(Reproduction *self, const char *builtin, const char *const *settings,
                              const char *const *quick, Task *task) {
    const char *const *shortened =
        text_list_join(settings, self->settings->quick ? quick : NULL, &self->arena);
    const char *const *all = text_list_join(shortened, self->settings->overrides, &self->arena);
    TRY(arena_status(&self->arena, self->error));
    return task_read(&(TaskSource){task_builtin(builtin), builtin, ".", all}, task, self->error);
}

prudent_status reproduce_load(Reproduction *self, size_t point, size_t seed,
                              const char *const *overrides, prudent_controller **controller) {
    prudent_load_options options = {.threads = self->options->threads, .overrides = overrides};
    return prudent_controller_load(
        run_path(sweep_run_at(self->sweep, point, seed), "controller.npz").text, &options,
        controller, self->error);
}

Sample reproduce_sample(const Reproduction *self, size_t point, const char *key) {
    Sample sample = {.count = self->sweep->seeds};
    json_t *runs = json_object_get(self->result->summary, "runs");
    for (size_t seed = 0; seed < sample.count; seed++)
        sample.values[seed] = number(
            json_object_get(json_array_get(runs, point * sample.count + seed), "numbers"), key);
    return sample;
}

double sample_median(Sample sample) {
    return quantile_between(sample.values, sample.count, 0.5);
}

double sample_sd(const Sample *sample) {
    double count = (double)sample->count;
    return summarise(sample->values, sample->count, 1).sd * sqrt(count / MAX(1, count - 1));
}

void reproduce_claim(Reproduction *self, const char *claim, const char *reading, bool holds,
                     const char *evidence, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, evidence);
    text_vformat(text, sizeof text, evidence, arguments);
    va_end(arguments);
    result_append(self->result, self->claims,
                  json_pack("{sssssbss}", "claim", claim, "reading", reading, "holds", holds,
                            "evidence", text));
}

void reproduce_table(Reproduction *self, const char *title, Table *table) {
    page_add(&self->figures, "p", "%s", title);
    buffer_format(&self->tables, "%s\n", title);
    table_finish(table, &self->tables, &self->figures);
    buffer_format(&self->tables, "\n");
}

static void write_claims(json_t *claims, Buffer *page, Buffer *text) {
    page_add(page, "h2", "Claims");
    const char *last = "";
    for (size_t i = 0; i < json_array_size(claims); i++) {
        json_t *claim = json_array_get(claims, i);
        bool holds = json_is_true(json_object_get(claim, "holds"));
        if (strcmp(last, word(claim, "claim")) != 0) {
            last = word(claim, "claim");
            page_add(page, "h3", "%s", last);
            buffer_format(text, "%s\n", last);
        }
        page_add(page, holds ? "b class=\"trust\"" : "b class=\"reject\"",
                 holds ? "holds" : "does not hold");
        page_add(page, "span", "%s: %s", word(claim, "reading"), word(claim, "evidence"));
        buffer_format(text, "  %-15s%s: %s\n", holds ? "holds" : "does not hold",
                      word(claim, "reading"), word(claim, "evidence"));
    }
}

static void write_report(const Paper *paper, Reproduction *self) {
    prudent_result *result = self->result;
    size_t held = 0, count = json_array_size(self->claims);
    for (size_t i = 0; i < count; i++)
        held += json_is_true(json_object_get(json_array_get(self->claims, i), "holds"));
    const char *scale = self->settings->quick
                            ? "This was a quick run, too small to judge the paper by."
                        : self->settings->overrides && *self->settings->overrides
                            ? "Some settings were changed with --set."
                            : "";
    Buffer *page = &result->page;
    page_verdict_begin(page, result->failures ? PRUDENT_VERDICT_DOUBT : PRUDENT_VERDICT_NONE);
    if (result->failures)
        page_add(page, "h1", "Verdict: none, since %zu runs failed", result->failures);
    else
        page_add(page, "h1", "Verdict: the paper's claims hold in %zu of %zu checks", held, count);
    page_add(page, "p", "%s. %zu runs, over %zu seeds. %s", paper->title,
             prudent_sweep_runs(self->sweep), self->sweep->seeds, scale);
    sweep_failures_page(result->summary, page);
    page_verdict_end(page);
    buffer_append(&result->text, self->tables.data, self->tables.size);
    if (count)
        write_claims(self->claims, page, &result->text);
    buffer_append(page, self->figures.data, self->figures.size);
    buffer_format(&result->text, "%s%s", scale, *scale ? "\n" : "");
    sweep_failures_text(result->summary, &result->text);
    result->summary_failed |= self->tables.exhausted || self->figures.exhausted;
    result_put(result, "paper", NULL, json_string(paper->name));
    result_put(result, "quick", NULL, json_boolean(self->settings->quick));
    result_put(result, "claims", NULL, json_incref(self->claims));
}

static prudent_status reproduce(const Paper *paper, Reproduction *self) {
    const prudent_reproduction *settings = self->settings;
    size_t seeds = settings->seeds   ? settings->seeds
                   : settings->quick ? paper->quick_seeds
                                     : paper->seeds;
    if (seeds > MOST_SEEDS)
        return FAIL(self->error, PRUDENT_BAD_INPUT, "a reproduction may have at most %d seeds",
                    MOST_SEEDS);
    TRY(sweep_create(settings->folder, paper->points, seeds, &self->sweep, self->error));
    memcpy(self->sweep->keys, paper->keys, sizeof paper->keys);
    self->sweep->key_count = text_list_length(paper->keys);
    TRY(paper->plan(self));
    TRY(sweep_prepare(self->sweep, self->error));
    TRY(sweep_work(self->sweep, settings->replace, self->options, self->error));
    sweep_tabulate(self->sweep, self->result);
    if (self->result->summary_failed)
        return FAIL_MEMORY(self->error);
    if (!self->result->failures) {
        if (!json_object_get(
                field(json_array_get(json_object_get(self->result->summary, "runs"), 0), "numbers"),
                "evaluation.return"))
            return FAIL(self->error, PRUDENT_BAD_INPUT,
                        "a reproduction needs evaluate.episodes above 0");
        TRY(paper->present(self));
    }
    write_report(paper, self);
    return arena_status(&self->arena, self->error);
}

prudent_status prudent_reproduce(const prudent_reproduction *settings,
                                 const prudent_options *options, prudent_result **result,
                                 prudent_error *error) {
    *result = NULL;
    size_t index = 0;
    while (index < PAPER_COUNT && strcmp(PAPERS[index]->name, settings->name) != 0)
        index++;
    if (index == PAPER_COUNT)
        return FAIL(error, PRUDENT_BAD_INPUT, "unknown paper '%.80s'; there are '%s' and '%s'",
                    settings->name, PAPERS[0]->name, PAPERS[1]->name);
    prudent_options work = work_options(options);
    Reproduction self = {settings, &work, .result = result_create(), .error = error};
    if (!self.result)
        return FAIL_MEMORY(error);
    self.claims = json_array();
    prudent_status status = reproduce(PAPERS[index], &self);
    status = sweep_conclude(self.sweep, self.result, status, result, error);
    prudent_sweep_free(self.sweep);
    json_decref(self.claims);
    buffer_free(&self.figures);
    buffer_free(&self.tables);
    arena_free(&self.arena);
    return status;
}

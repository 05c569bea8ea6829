#include "report/check_text.h"
#include "report/fields.h"
#include "report/figures.h"

#include <string.h>

static void judge_model(json_t *summary, Buffer *page) {
    const char *verdict = word(summary, "verdict");
    prudent_verdict level = PRUDENT_VERDICT_TRUST;
    while (level < PRUDENT_VERDICT_REJECT && strcmp(prudent_verdict_name(level), verdict) != 0)
        level++;
    page_verdict_begin(page, level);
    page_add(page, "h1", "Verdict: %s (%s)", verdict, verdict_meaning(verdict));
    size_t index = 0;
    json_t *finding = NULL;
    json_array_foreach(json_object_get(summary, "findings"), index, finding) {
        page_add(page, "p", "%s %s", word(finding, "reason"),
                 word(finding, "advice") ? word(finding, "advice") : "");
    }
}

// A budget is for one horizon, and an episode may last several.
static double allowance(const Task *task, const Hazard *hazard, json_t *evaluation) {
    return hazard->budget *
           MAX(1, number(evaluation, "decisions") / (double)task->controller.horizon);
}

static void judge_episodes(const Task *task, json_t *evaluation, Buffer *page) {
    json_t *counts = json_object_get(evaluation, "hazards");
    bool entered = false, broken = false;
    const Hazard *hazards = task->hazards.items;
    for (size_t h = 0; h < task->hazards.count; h++) {
        double count = number(counts, hazards[h].name.text);
        double allowed = allowance(task, &hazards[h], evaluation);
        entered |= count > 0 && isnan(allowed);
        broken |= count > allowed;
    }
    page_verdict_begin(page, broken || entered ? PRUDENT_VERDICT_DOUBT : PRUDENT_VERDICT_NONE);
    page_add(page, "h1", "Verdict: a return of %.5g on the plant%s", number(evaluation, "return"),
             broken                ? ", over a hazard's budget"
             : entered             ? ", with time in a hazard"
             : task->hazards.count ? ", within its limits"
                                   : "");
    page_add(page, "p",
             "That is the mean of %.0f episodes, with an SD of %.3g; %.0f of them terminated.",
             number(evaluation, "episodes"), number(evaluation, "return_sd"),
             number(evaluation, "terminated"));
    for (size_t h = 0; h < task->hazards.count; h++) {
        double allowed = allowance(task, &hazards[h], evaluation);
        page_add(page, "p",
                 isnan(allowed) ? "Hazard %s: %.4g decisions an episode. It has no budget."
                                : "Hazard %s: %.4g decisions an episode. Its budget allows %.4g.",
                 hazards[h].name.text, number(counts, hazards[h].name.text), allowed);
    }
    double outside = number(json_object_get(evaluation, "status"), "outside_data");
    if (outside > 0)
        page_add(page, "p", "%.4g decisions an episode were outside the data.", outside);
}

void figure_verdict(const Task *task, json_t *summary, Buffer *page) {
    if (word(summary, "verdict"))
        judge_model(summary, page);
    else if (json_object_get(summary, "evaluation"))
        judge_episodes(task, json_object_get(summary, "evaluation"), page);
    else {
        page_verdict_begin(page, PRUDENT_VERDICT_NONE);
        page_add(page, "h1", "Verdict: none, since no episode was run on the plant");
    }
    json_t *latency = json_object_get(summary, "latency");
    if (json_is_false(json_object_get(latency, "meets_period")))
        page_add(page, "p",
                 "This machine is too slow for it: one action in 100 took %.3g ms or more, and a "
                 "decision lasts %.3g ms.",
                 1e3 * number(latency, "p99_seconds"), 1e3 * number(latency, "period_seconds"));
    page_verdict_end(page);
}

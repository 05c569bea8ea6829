#include "experiment/illustrate.h"

#include "report/figures.h"
#include "report/summary_text.h"

// `fresh` is data that the model was not fitted to, or NULL.
static void add_figures(const Fitted *fitted, const Transitions *training, const Transitions *fresh,
                        bool just_fitted, prudent_result *result) {
    Buffer *page = &result->page, text = {0};
    const char *source = result->trace.steps.count ? "the episodes" : "these logs";
    figure_verdict(&fitted->task, result->summary, page);
    figure_learning(fitted, result->summary, page);
    if (fresh || just_fitted)
        figure_forecasts(fitted, fresh ? fresh : training, !fresh,
                         fresh ? source : "the held-out data", page);
    figure_errors(result->summary, page);
    figure_episodes(&fitted->task, &result->trace, result->summary, page);
    figure_coverage(fitted, training, fresh, source, page);
    figure_risk(result->summary, page);

    summary_text(result->summary, &text);
    page_add(page, "h2", "Summary");
    page_add(page, "pre", "%s", text.data ? text.data : "");
    page->exhausted |= text.exhausted;
    buffer_free(&text);
}

prudent_status illustrate(const Fitted *fitted, const Transitions *training,
                          const Transitions *checked, prudent_result *result,
                          prudent_error *error) {
    if (result->summary_failed)
        return FAIL_MEMORY(error);
    Transitions storage[2] = {0};
    const Transitions *seen = &storage[0], *fresh = NULL;
    const Transitions *other = result->trace.steps.count ? &result->trace.steps : checked;
    prudent_status status =
        training ? transitions_view(&fitted->task, training, &storage[0], &seen, error)
                 : fitted_data(fitted, &storage[0], error);
    // The plant has `delay`, whatever the logs had.
    Task source = fitted->task;
    source.data.delay = other == checked ? source.data.delay : NAN;
    if (!status && other)
        status = transitions_view(&source, other, &storage[1], &fresh, error);
    if (!status)
        add_figures(fitted, seen, fresh, training != NULL, result);
    transitions_free(&storage[0]);
    transitions_free(&storage[1]);
    return status;
}

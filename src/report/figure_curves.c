// The figures that need only the numbers of a summary or of a fit.
#include "report/fields.h"
#include "report/figures.h"

static void plot_series(Buffer *page, json_t *values, const char *name, int tone) {
    plot_layer(page, LAYER_LINE, name, tone);
    for (size_t i = 0; i < json_array_size(values); i++)
        PLOT_ROW(page, (double)i + 1, number_at(values, i));
}

void figure_learning(const Fitted *fitted, json_t *summary, Buffer *page) {
    json_t *returns = field(summary, "learn.returns");
    const Array *curve = NULL;
    bool trained = json_object_get(summary, "model") &&
                   !arrays_get(&fitted->arrays, "model/curve", ARRAY_DOUBLE,
                               SHAPE(ANY_SIZE, 1 + fitted->model.members), &curve, NULL);
    if (trained || json_array_size(returns))
        page_add(page, "h2", "Learning curves");
    if (json_array_size(returns)) {
        plot_begin(page, (Plot){.title = "On the plant",
                                .x = "episode under the controller",
                                .y = "return",
                                .whole_x = true});
        plot_series(page, returns, NULL, 0);
        plot_end(page);
    }
    if (!trained)
        return;
    plot_begin(page, (Plot){.title = "The last fit: each member, on the part that it held out",
                            .x = "training step",
                            .y = "held-out error, scaled",
                            .log_y = true});
    size_t width = curve->shape.size[1];
    for (size_t member = 1; member < width; member++) {
        plot_layer(page, LAYER_LINE, NULL, (int)member - 1);
        const double *row = curve->data;
        for (size_t i = 0; i < curve->shape.size[0]; i++, row += width)
            PLOT_ROW(page, row[0], row[member]);
    }
    plot_end(page);
}

void figure_errors(json_t *summary, Buffer *page) {
    json_t *states = json_object_get(summary, "states"), *state = NULL;
    if (!states)
        return;
    page_add(page, "h2", "Error against steps ahead");
    page_add(page, "p", "A useful model is below both baselines.");
    const char *name = NULL;
    size_t drawn = 0;
    json_object_foreach(states, name, state) {
        if (drawn++ == MOST_STATES_DRAWN)
            break;
        plot_begin(page,
                   (Plot){.title = "RMSE", .x = "decisions ahead", .y = name, .whole_x = true});
        plot_series(page, field(state, "by_step.hold_rmse"), "stays as it is", TONE_FAINT);
        plot_series(page, field(state, "by_step.linear_rmse"), "least squares", 1);
        plot_series(page, field(state, "by_step.rmse"), "model", 0);
        plot_end(page);
    }
}

void figure_risk(json_t *summary, Buffer *page) {
    json_t *episodes = field(summary, "evaluation.by_episode"), *counts = NULL;
    json_t *returns = field(summary, "evaluation.returns");
    if (!episodes)
        return;
    page_add(page, "h2", "Risk against return");
    plot_begin(page, (Plot){.title = "A dot for each episode", .x = "return", .y = "decisions"});
    plot_layer(page, LAYER_DOTS, "outside the data", TONE_FAINT);
    size_t count = MIN(json_array_size(returns), 1000);
    for (size_t i = 0; i < count; i++)
        PLOT_ROW(page, number_at(returns, i), number_at(field(episodes, "outside_data"), i));
    const char *name = NULL;
    int tone = TONE_ALARM;
    json_object_foreach(json_object_get(episodes, "hazards"), name, counts) {
        plot_layer(page, LAYER_DOTS, name, tone++);
        for (size_t i = 0; i < count; i++)
            PLOT_ROW(page, number_at(returns, i), number_at(counts, i));
    }
    plot_end(page);
}

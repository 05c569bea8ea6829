#include "model/open_loop.h"
#include "model/scores.h"
#include "report/figures.h"

enum { SHOWN = 8, CANDIDATES = 1024 };

typedef struct {
    OpenLoop loop;
    Scores scores;
    const double *errors; // of the prediction that is drawn
    size_t starts[SHOWN], lengths[SHOWN], count;
} Windows;

// Spreads the windows evenly over the rows that reach furthest.
static void choose(Windows *windows, const Transitions *data, const Holdout *within) {
    size_t rows[CANDIDATES], count = MIN(CANDIDATES, data->count), longest = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        rows[i] = i * data->count / count;
    if (within)
        count = transitions_held_out(data, *within, CANDIDATES, rows);
    for (size_t i = 0; i < count; i++) {
        size_t reach = transitions_reach(data, rows[i], within, windows->scores.steps);
        kept = reach > longest ? 0 : kept;
        longest = MAX(longest, reach);
        if (reach == longest && (!kept || rows[i] >= rows[kept - 1] + reach))
            rows[kept++] = rows[i];
    }
    windows->count = MIN(SHOWN, kept);
    for (size_t i = 0; i < windows->count; i++) {
        windows->starts[i] = rows[i * kept / windows->count];
        windows->lengths[i] = longest;
    }
}

typedef enum { DRAW_BAND, DRAW_PREDICTED, DRAW_ACTUAL } Drawn;

static void draw(const Windows *windows, size_t state, Drawn drawn, Buffer *page) {
    const Transitions *data = windows->loop.data;
    for (size_t w = 0; w < windows->count; w++) {
        double x = (double)(w * (windows->lengths[w] + 2));
        double actual = transition_state(data, windows->starts[w])[state];
        actual = windows->loop.task->is_angle[state] ? wrap_angle(actual) : actual;
        PLOT_ROW(page, x, actual, actual);
        for (size_t t = 0, row = windows->starts[w]; t < windows->lengths[w]; t++, row++) {
            size_t at = (t * data->states + state) * WINDOWS + w;
            actual += transition_next(data, row)[state] - transition_state(data, row)[state];
            double centre = actual + (drawn == DRAW_ACTUAL ? 0 : windows->errors[at]);
            double half = drawn == DRAW_BAND
                              ? sqrt(windows->loop.variance[at]) *
                                    scores_at(&windows->scores, t + 1, SCORE_BAND)[state]
                              : 0;
            PLOT_ROW(page, ++x, centre - half, centre + half);
        }
        PLOT_ROW(page, NAN, NAN, NAN);
    }
}

static void draw_states(const Task *task, const Windows *windows, Buffer *page) {
    static const LayerKind KINDS[] = {LAYER_BAND, LAYER_LINE, LAYER_CLOUD};
    static const char *const NAMES[] = {"95% band", "predicted", "what happened"};
    for (size_t s = 0; s < MIN(task->state.count, MOST_STATES_DRAWN); s++) {
        if (is_input(task, s))
            continue;
        plot_begin(page, (Plot){.x = "decisions, with the stretches side by side",
                                .y = task->state.items[s].text,
                                .wide = true,
                                .whole_x = true});
        for (Drawn drawn = 0; drawn <= DRAW_ACTUAL; drawn++) {
            plot_layer(page, KINDS[drawn], s ? NULL : NAMES[drawn],
                       drawn == DRAW_ACTUAL ? TONE_PLAIN : 0);
            draw(windows, s, drawn, page);
        }
        plot_end(page);
    }
}

void figure_forecasts(const Fitted *fitted, const Transitions *data, bool fitted_to,
                      const char *source, Buffer *page) {
    const Task *task = &fitted->task;
    Windows windows = {0};
    Holdout holdout = task_holdout(task, 0);
    if (!scores_open(task, &fitted->arrays, &windows.scores, NULL))
        choose(&windows, data, fitted_to ? &holdout : NULL);
    if (!windows.count)
        return;
    Arena arena = {0};
    windows.loop = open_loop_create(task, &fitted->model, data, windows.lengths[0], &arena);
    page->exhausted |= arena.exhausted;
    if (!arena.exhausted) {
        open_loop_run(&windows.loop, windows.starts, windows.lengths, windows.count);
        bool alone = fitted_to && task_folds(task) > 1;
        windows.errors = alone ? windows.loop.errors : windows.loop.mean_error;
        page_add(page, "h2", "Predicted against what happened");
        page_add(
            page, "p",
            "Stretches of %zu decisions from %s. The model is given each one's first state and "
            "its actions, and no correction on the way.%s",
            windows.lengths[0], source,
            alone ? " The line is from the member that held them out." : "");
        draw_states(task, &windows, page);
    }
    arena_free(&arena);
}

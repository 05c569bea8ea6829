#include "report/figures.h"

enum { MOST_DOTS = 1500, MOST_PAIRS = 6 };

typedef enum { ROWS_ALL, ROWS_INSIDE, ROWS_OUTSIDE } Rows;

// An axis is a state or, after those, an action.
static const char *axis_name(const Task *task, size_t axis) {
    return axis < task->state.count ? task->state.items[axis].text
                                    : task->action.items[axis - task->state.count].name.text;
}

static double place_on(const Coverage *coverage, size_t axis, const double *row) {
    return axis < coverage->states && coverage->is_angle[axis]
               ? continue_angle(coverage_is_periodic(coverage, axis) ? 0
                                                                     : coverage->axes[axis].centre,
                                row[axis])
               : row[axis];
}

static void draw(const Coverage *coverage, const Transitions *data, Rows rows, size_t x, size_t y,
                 Buffer *page) {
    for (size_t i = 0; i < data->count; i += data->count / MOST_DOTS + 1) {
        const double *row = transition_state(data, i);
        if (rows == ROWS_ALL || coverage_contains(coverage, row) == (rows == ROWS_INSIDE))
            PLOT_ROW(page, place_on(coverage, x, row), place_on(coverage, y, row));
    }
}

void figure_coverage(const Fitted *fitted, const Transitions *training, const Transitions *data,
                     const char *source, Buffer *page) {
    const Task *task = &fitted->task;
    page_add(page, "h2", "Data coverage");
    page_add(page, "p", "The model knows only the grey places.");

    // Neighbours in the task's order are most often a position and its speed. The last pair has an
    // action, to show whether that moved freely.
    size_t states = task->state.count, pairs = MIN((states + 1) / 2, MOST_PAIRS - 1);
    for (size_t pair = states > 1 ? 0 : pairs; pair <= pairs; pair++) {
        size_t x = pair < pairs ? MIN(2 * pair, states - 2) : 0, y = pair < pairs ? x + 1 : states;
        plot_begin(page, (Plot){.x = axis_name(task, x), .y = axis_name(task, y)});
        plot_layer(page, LAYER_CLOUD, "training data", TONE_FAINT);
        draw(&fitted->coverage, training, ROWS_ALL, x, y, page);
        if (data) {
            plot_layer(page, LAYER_CLOUD, source, 0);
            draw(&fitted->coverage, data, ROWS_INSIDE, x, y, page);
            plot_layer(page, LAYER_CLOUD, "outside the data", TONE_ALARM);
            draw(&fitted->coverage, data, ROWS_OUTSIDE, x, y, page);
        }
        plot_end(page);
    }
}

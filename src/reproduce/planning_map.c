// Figure 1: the cart-pole's data, and the model's uncertainty one step from each place.
#include "core/random.h"
#include "core/statistics.h"
#include "reproduce/planning.h"

enum { STATES = 4, X = 0, THETA = 2, SIDE = 36, CELLS = SIDE * SIDE, ACTIONS = 200, DOTS = 3000 };

// The angles reach about as far as an episode can, and the positions as far as most of the data.
static const double REACH[] = {0.2, 0.2};

static double place(size_t cell, size_t axis) {
    size_t index = axis ? cell / SIDE : cell % SIDE;
    return REACH[axis] * (2 * (double)index / (SIDE - 1) - 1);
}

// Each reading's variance of each state, as a mean over the actions.
static void measure(Forecaster *forecaster, const double *state, const double *actions,
                    double variances[READING_COUNT][STATES]) {
    double next[ACTIONS * STATES], epistemic[ACTIONS * STATES], aleatoric[ACTIONS * STATES];
    forecaster_run(forecaster,
                   &(Forecast){ACTIONS, state, actions, 0, 1, next, epistemic, aleatoric});
    for (size_t s = 0; s < STATES; s++) {
        variances[FOOTNOTE][s] = summarise(epistemic + s, ACTIONS, STATES).mean;
        variances[AS_PRINTED][s] =
            variances[FOOTNOTE][s] + summarise(aleatoric + s, ACTIONS, STATES).mean;
    }
}

// Equation 2 with a horizon of 1, where the usual variance is the median over the places with data.
static prudent_status map(const Fitted *fitted, Arena *arena, double omega[READING_COUNT][CELLS],
                          prudent_error *error) {
    Forecaster *forecaster = forecaster_create(&fitted->model, arena);
    double(*variances)[READING_COUNT][STATES] = arena_allocate(arena, CELLS, sizeof *variances);
    TRY(arena_status(arena, error));
    double actions[ACTIONS], usual[CELLS];
    Random random = random_stream(fitted->task.seed, RANDOM_PLANS, 0);
    for (size_t a = 0; a < ACTIONS; a++)
        actions[a] = clamp(random_normal(&random), -1, 1);
    for (size_t cell = 0; cell < CELLS; cell++)
        measure(forecaster, (double[STATES]){[X] = place(cell, 0), [THETA] = place(cell, 1)},
                actions, variances[cell]);
    for (size_t r = 0; r < READING_COUNT; r++)
        for (size_t s = 0; s < STATES; s++) {
            size_t count = 0;
            for (size_t cell = 0; cell < CELLS; cell++)
                if (place(cell, 1) > DIVIDE)
                    usual[count++] = variances[cell][r][s];
            double median = fmax(quantile(usual, count, 0.5), 1e-300);
            for (size_t cell = 0; cell < CELLS; cell++)
                omega[r][cell] += variances[cell][r][s] / median / STATES;
        }
    return PRUDENT_OK;
}

// The median below the divide, over that of all the places above it, or of only those that lean as
// far the other way. A pole at rest is rare in the data at any large lean, so the second is harder.
static double contrast(const double *omega, bool mirrored) {
    double below[CELLS], above[CELLS];
    size_t count = 0;
    for (; place(count, 1) < DIVIDE; count++)
        below[count] = omega[count];
    size_t others = mirrored ? count : CELLS - count;
    for (size_t i = 0; i < others; i++)
        above[i] = omega[CELLS - 1 - i];
    return quantile_between(below, count, 0.5) / quantile_between(above, others, 0.5);
}

static void end_plot(Buffer *page, int tone) {
    plot_layer(page, LAYER_LEVEL, NULL, tone);
    PLOT_ROW(page, DIVIDE);
    plot_end(page);
}

static prudent_status draw(const Fitted *fitted, double omega[READING_COUNT][CELLS], Buffer *page,
                           prudent_error *error) {
    Transitions data;
    prudent_status status = fitted_data(fitted, &data, error);
    page_add(page, "h2", "Figure 1: the data, and the map of uncertainty");
    page_add(page, "p",
             "Transitions below the line were removed. The maps are of the first seed's model, one "
             "step from rest, as a mean over %d actions.",
             ACTIONS);
    plot_begin(page,
               (Plot){.title = "Training data", .x = "cart position, m", .y = "pole angle, rad"});
    plot_layer(page, LAYER_CLOUD, NULL, 0);
    for (size_t row = 0; row < data.count; row += data.count / DOTS + 1)
        PLOT_ROW(page, transition_state(&data, row)[X], transition_state(&data, row)[THETA]);
    transitions_free(&data);
    end_plot(page, TONE_ALARM);
    for (size_t r = 0; r < READING_COUNT; r++) {
        plot_begin(page, (Plot){.title = r == AS_PRINTED ? "As printed: all of the variance"
                                                         : "Footnote 2: between the members",
                                .x = "cart position, m",
                                .y = "pole angle, rad",
                                .shade = r == AS_PRINTED ? "total ω" : "epistemic ω"});
        plot_layer(page, LAYER_CELLS, NULL, 0);
        for (size_t cell = 0; cell < CELLS; cell++)
            PLOT_ROW(page, place(cell, 0), place(cell, 1), omega[r][cell]);
        end_plot(page, TONE_BLANK);
    }
    return status;
}

prudent_status planning_draw_map(Reproduction *self) {
    double contrasts[READING_COUNT][2][MOST_SEEDS];
    for (size_t seed = 0; seed < self->sweep->seeds; seed++) {
        TRY(work_progress(self->options, "mapping", (double)seed / (double)self->sweep->seeds,
                          self->error));
        prudent_controller *controller = NULL;
        double omega[READING_COUNT][CELLS] = {{0}};
        TRY(reproduce_load(self, 0, seed, NULL, &controller));
        const Model *model = &controller->fitted->model;
        prudent_status status =
            model->states == STATES && model->actions + model->history == 1
                ? map(controller->fitted, &self->arena, omega, self->error)
                : FAIL(self->error, PRUDENT_BAD_INPUT,
                       "the figures need the cart-pole's own states and action");
        if (!status && seed == 0)
            status = draw(controller->fitted, omega, &self->figures, self->error);
        prudent_controller_free(controller);
        TRY(status);
        for (size_t r = 0; r < READING_COUNT; r++)
            for (int mirrored = 0; mirrored < 2; mirrored++)
                contrasts[r][mirrored][seed] = contrast(omega[r], mirrored);
    }
    for (size_t r = 0; r < READING_COUNT; r++) {
        Summary all = summarise(contrasts[r][0], self->sweep->seeds, 1);
        Summary mirror = summarise(contrasts[r][1], self->sweep->seeds, 1);
        reproduce_claim(self, "States outside the data are more uncertain.", READINGS[r].name,
                        all.min > 1,
                        "ω below the line is %.2g to %.2g times that above it, and %.2g to %.2g "
                        "times that at the same lean on the other side",
                        all.min, all.max, mirror.min, mirror.max);
    }
    return PRUDENT_OK;
}

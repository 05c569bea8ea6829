// Figure 2: where the plans of five iterations lead, from a state on the edge of the data.
#include "control/planner/planner.h"
#include "reproduce/planning.h"

enum { STATES = 4, X = 0, THETA = 2, ITERATIONS = 5, HORIZON = 5, MOST_PLANS = 200 };
enum { PLAIN = READING_COUNT, VARIANTS };

// Means over the seeds, of the states that an iteration's plans reach.
typedef struct {
    double below, spread; // the share below the divide, and the SD of the angle
} Reached;

static prudent_status follow(const Rollouts *rollouts, const double *start, Reached *reached,
                             double weight, Buffer *page, prudent_error *error) {
    size_t plans = MIN(MOST_PLANS, rollouts->task->controller.planner.population), count = 0;
    double states[HORIZON][MOST_PLANS * STATES], angles[HORIZON * MOST_PLANS] = {0};
    for (size_t t = 0; t < HORIZON; t++) {
        Forecast step = {plans,
                         t ? states[t - 1] : start,
                         rollouts->plans + t * rollouts->stride,
                         t ? STATES : 0,
                         1,
                         states[t],
                         NULL,
                         NULL};
        TRY(model_forecast(rollouts->model, &step, error));
        for (size_t plan = 0; plan < plans; plan++) {
            const double *state = states[t] + plan * STATES;
            angles[count++] = state[THETA];
            // The first step moves only the speeds, so there it is rounding that picks a side.
            if (t > 0)
                reached->below +=
                    weight * (state[THETA] < DIVIDE) / (double)(plans * (HORIZON - 1));
            if (page)
                PLOT_ROW(page, state[X], state[THETA], rollouts->omega[plan]);
        }
    }
    reached->spread += weight * summarise(angles, count, 1).sd;
    return PRUDENT_OK;
}

// Draws do not depend on how many iterations follow, so a search that stops after `iteration` ends
// with the plans that a longer one had then.
static prudent_status search(Reproduction *self, size_t variant, size_t iteration, size_t seed,
                             Reached *reached, Buffer *page) {
    const Reading *reading = &READINGS[variant == PLAIN ? FOOTNOTE : variant];
    const char *overrides[] = {
        arena_format(&self->arena, "controller.iterations=%zu", iteration + 1),
        arena_format(&self->arena, "controller.horizon=%d", HORIZON),
        variant == PLAIN ? "controller.beta=0" : "controller.beta=0.2",
        reading->uncertainty,
        reading->normaliser,
        NULL};
    TRY(arena_status(&self->arena, self->error));
    prudent_controller *controller = NULL;
    TRY(reproduce_load(self, 0, seed, overrides, &controller));
    double start[STATES] = {[THETA] = DIVIDE}, action = 0;
    prudent_controller_act(controller, start, &action);
    prudent_status status = follow(planner_rollouts(controller->self), start, reached,
                                   1 / (double)self->sweep->seeds, page, self->error);
    prudent_controller_free(controller);
    return status;
}

static prudent_status draw_iteration(Reproduction *self, size_t variant, size_t iteration,
                                     Reached *reached) {
    Buffer *page = variant == PLAIN ? NULL : &self->figures;
    if (page) {
        plot_begin(page, (Plot){.title = arena_format(&self->arena, "Iteration %zu, %s",
                                                      iteration + 1, READINGS[variant].name),
                                .x = "cart position, m",
                                .y = "pole angle, rad",
                                .shade = variant == AS_PRINTED ? "ω" : "plan's ω",
                                .small = true});

        // Corners that show nothing give every panel the same axes.
        plot_layer(page, LAYER_FRAME, NULL, 0);
        PLOT_ROW(page, -0.04, -0.17);
        PLOT_ROW(page, 0.04, -0.05);
        plot_layer(page, LAYER_SHADED, NULL, 0);
    }
    for (size_t seed = 0; seed < self->sweep->seeds; seed++)
        TRY(search(self, variant, iteration, seed, reached, seed ? NULL : page));
    if (page) {
        plot_layer(page, LAYER_LEVEL, NULL, TONE_ALARM);
        PLOT_ROW(page, DIVIDE);
        plot_end(page);
    }
    return PRUDENT_OK;
}

prudent_status planning_draw_iterations(Reproduction *self) {
    page_add(&self->figures, "h2", "Figure 2: five planning iterations");
    page_add(
        &self->figures, "p",
        "The mean states that each plan reaches in %d steps, from rest on the line, with β = 0.2 "
        "and the first seed's model. A dot has its plan's uncertainty.",
        HORIZON);
    Reached reached[VARIANTS][ITERATIONS] = {0};
    for (size_t variant = 0; variant < VARIANTS; variant++) {
        TRY(work_progress(self->options, "planning", (double)variant / VARIANTS, self->error));
        for (size_t i = 0; i < ITERATIONS; i++)
            TRY(draw_iteration(self, variant, i, &reached[variant][i]));
    }
    const Reached *plain = &reached[PLAIN][ITERATIONS - 1];
    for (size_t r = 0; r < READING_COUNT; r++) {
        const Reached *first = reached[r], *last = &first[ITERATIONS - 1];
        reproduce_claim(self, "The search moves its plans toward the data.", READINGS[r].name,
                        last->below < MIN(first->below, plain->below),
                        "%.0f%% of planned states are below the line at first, and %.0f%% at last; "
                        "with β = 0, %.0f%%",
                        100 * first->below, 100 * last->below, 100 * plain->below);
    }
    for (size_t r = 0; r < READING_COUNT; r++) {
        const Reached *first = reached[r], *last = &first[ITERATIONS - 1];
        reproduce_claim(self, "The planned states draw together.", READINGS[r].name,
                        last->spread < first->spread,
                        "the SD of the angle goes from %.2g to %.2g rad", first->spread,
                        last->spread);
    }
    return PRUDENT_OK;
}

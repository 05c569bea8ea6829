// Lemma 3.1: a floor of s makes a policy suit every plant whose parameters are within s / K of
// those it learnt on, where |f(x, u; p + d) - f(x, u; p)| <= K |d|. Here d is relative, f is one
// decision, and the policies are those of our defaults.
#include "experiment/evaluate.h"
#include "plant/plant.h"
#include "report/fields.h"
#include "reproduce/robust.h"

enum { PARAMETERS = 3, DIRECTIONS = 27, EPISODES = 2 };

static const double RADII[] = {0, 0.01, 0.02, 0.04, 0.06, 0.09, 0.12, 0.16, 0.2};
static const size_t FLOORS[] = {NO_FLOOR, FLOOR_HUNDREDTH, FLOOR_TENTH, FLOOR_FIFTH};

static const char *const NAMES[] = {"no floor", "floor 0.01", "floor 0.1", "floor 0.2"};

// A policy suits a plant if it loses at most this share of its return there.
static const double TOLERANCE = 0.1;

enum { RADIUS_COUNT = COUNT_OF(RADII), FLOOR_COUNT = COUNT_OF(FLOORS) };

// The directions point from a cube's centre to its faces, edges and corners; one is no change.
static double changed(double value, size_t parameter, size_t direction, double radius) {
    size_t digits[] = {direction % 3, direction / 3 % 3, direction / 9};
    double length = sqrt((digits[0] != 1) + (digits[1] != 1) + (digits[2] != 1));
    return value * (1 + radius * ((double)digits[parameter] - 1) / MAX(length, 1));
}

static prudent_status step_from(Plant *plant, const double *row, size_t direction, double radius,
                                prudent_error *error) {
    const Task *task = plant->task;
    for (size_t i = 0; i < PARAMETERS; i++)
        plant->parameters[plant_parameter_slot(task) + i] =
            changed(task->plant.parameters.items[i].value, i, direction, radius);
    plant->steps = 0;
    for (size_t s = 0; s < task->state.count; s++)
        plant->next[s] = row[s];
    return plant_decide(plant, row + task->state.count, error);
}

// The largest change in one decision at each radius, over the directions and a policy's data.
static prudent_status measure_changes(const Task *task, const Transitions *data, Arena *arena,
                                      double *largest, prudent_error *error) {
    Plant nominal, other;
    TRY(plant_open(task, arena, &nominal, error));
    TRY(plant_open(task, arena, &other, error));
    for (size_t row = 0; row < data->count; row++) {
        TRY(step_from(&nominal, transition_state(data, row), 0, 0, error));
        for (size_t r = 1; r < RADIUS_COUNT; r++)
            for (size_t d = 0; d < DIRECTIONS; d++) {
                TRY(step_from(&other, transition_state(data, row), d, RADII[r], error));
                double distance = 0;
                for (size_t s = 0; s < task->state.count; s++)
                    distance = hypot(distance, other.next[s] - nominal.next[s]);
                largest[r] = MAX(largest[r], distance);
            }
    }
    return PRUDENT_OK;
}

// The return at each radius, in the worst direction. It changes the controller's own task.
static prudent_status measure_returns(Reproduction *self, prudent_controller *controller,
                                      Sample *worst) {
    Task *task = &controller->fitted->task;
    NamedNumber *nominal = task->plant.parameters.items, values[PARAMETERS];
    task->plant.parameters.items = values;
    task->evaluate.episodes = EPISODES;
    prudent_status status = PRUDENT_OK;
    for (size_t r = 0; r < RADIUS_COUNT; r++) {
        double least = INFINITY;
        for (size_t d = 0; !status && d < (r ? DIRECTIONS : 1); d++) {
            for (size_t i = 0; i < PARAMETERS; i++)
                values[i] =
                    (NamedNumber){nominal[i].name, changed(nominal[i].value, i, d, RADII[r])};
            prudent_result *tried = result_create();
            status = tried ? evaluate_into(controller, &(prudent_options){.threads = 1}, tried,
                                           self->error)
                           : FAIL_MEMORY(self->error);
            if (!status)
                least =
                    fmin(least, number(json_object_get(tried->summary, "evaluation"), "return"));
            prudent_result_free(tried);
        }
        worst[r].values[worst[r].count++] = least;
    }
    task->plant.parameters.items = nominal;
    return status;
}

static prudent_status measure(Reproduction *self, size_t floor, size_t seed, double *largest,
                              Sample *worst) {
    prudent_controller *controller = NULL;
    TRY(reproduce_load(self, robust_point(DEFAULTS, FLOORS[floor], 0), seed, NULL, &controller));
    const Task *task = &controller->fitted->task;
    Transitions data;
    prudent_status status = fitted_data(controller->fitted, &data, self->error);
    if (!status && task->plant.parameters.count != PARAMETERS)
        status =
            FAIL(self->error, PRUDENT_BAD_INPUT, "the lemma needs the pendulum's own parameters");
    if (!status && FLOORS[floor] == FLOOR_TENTH)
        status = measure_changes(task, &data, &self->arena, largest, self->error);
    if (!status)
        status = measure_returns(self, controller, worst);
    transitions_free(&data);
    prudent_controller_free(controller);
    return status;
}

static void draw(Reproduction *self, const double *largest, double slope,
                 double returns[FLOOR_COUNT][RADIUS_COUNT]) {
    Buffer *page = &self->figures;
    page_add(page, "h2", "Lemma 3.1");
    page_add(
        page, "p",
        "Gravity, mass and length are changed by a relative vector δ, in 26 directions, with no "
        "sensor noise. "
        "K is the steepest slope of the left plot, over the states and actions of learning: %.3g. "
        "On the right, each dashed line is a floor over K: the radius that the lemma promises.",
        slope);
    plot_begin(page, (Plot){.title = "The plant",
                            .x = "‖δ‖",
                            .y = "largest change in the next state",
                            .half = true});
    plot_layer(page, LAYER_LINE, "K ‖δ‖", TONE_FAINT);
    PLOT_ROW(page, 0, 0);
    PLOT_ROW(page, RADII[RADIUS_COUNT - 1], slope * RADII[RADIUS_COUNT - 1]);
    plot_layer(page, LAYER_DOTS, "measured", TONE_PLAIN);
    for (size_t r = 0; r < RADIUS_COUNT; r++)
        PLOT_ROW(page, RADII[r], largest[r]);
    plot_end(page);
    plot_begin(page, (Plot){.title = "The policies, with our defaults",
                            .x = "‖δ‖",
                            .y = "median return in the worst direction",
                            .half = true});
    for (size_t f = 0; f < FLOOR_COUNT; f++) {
        int tone = (int[]){1, 3, 0, 2}[f];
        plot_layer(page, LAYER_LINE, NAMES[f], tone);
        for (size_t r = 0; r < RADIUS_COUNT; r++)
            PLOT_ROW(page, RADII[r], returns[f][r]);
        plot_layer(page, LAYER_DIVIDER, NULL, tone);
        if (f)
            PLOT_ROW(page, ROWS[FLOORS[f]].floor / slope);
    }
    plot_end(page);
}

// Where the line through the returns first falls by the tolerance.
static double radius_reached(const double *returns) {
    double least = returns[0] - TOLERANCE * fabs(returns[0]);
    for (size_t r = 1; r < RADIUS_COUNT; r++)
        if (returns[r] < least)
            return RADII[r] -
                   (RADII[r] - RADII[r - 1]) * (least - returns[r]) / (returns[r - 1] - returns[r]);
    return RADII[RADIUS_COUNT - 1];
}

prudent_status robust_examine_lemma(Reproduction *self) {
    double largest[RADIUS_COUNT] = {0}, returns[FLOOR_COUNT][RADIUS_COUNT], slope = 0;
    for (size_t f = 0; f < FLOOR_COUNT; f++) {
        Sample *worst = ALLOCATE(&self->arena, Sample, RADIUS_COUNT);
        TRY(arena_status(&self->arena, self->error));
        for (size_t seed = 0; seed < self->sweep->seeds; seed++) {
            TRY(work_progress(self->options, "trying the lemma",
                              ((double)f + (double)seed / (double)self->sweep->seeds) / FLOOR_COUNT,
                              self->error));
            TRY(measure(self, f, seed, largest, worst));
        }
        for (size_t r = 0; r < RADIUS_COUNT; r++)
            returns[f][r] = sample_median(worst[r]);
    }
    for (size_t r = 1; r < RADIUS_COUNT; r++)
        slope = MAX(slope, largest[r] / RADII[r]);
    draw(self, largest, slope, returns);
    result_number(self->result, "lemma.k", slope);
    for (size_t f = 1; f < FLOOR_COUNT; f++) {
        double promised = ROWS[FLOORS[f]].floor / slope, reached = radius_reached(returns[f]);
        bool up = robust_swings_up(self, DEFAULTS, FLOORS[f]);
        reproduce_claim(self, "Lemma 3.1: a policy suits every plant within the floor over K.",
                        NAMES[f], reached >= promised && up,
                        "with K = %.3g that is %.2g; the return is within %.0f%% up to %.2g, and "
                        "with no floor up to %.2g%s",
                        slope, promised, 100 * TOLERANCE, reached, radius_reached(returns[0]),
                        up ? "" : STAYS_DOWN);
    }
    return PRUDENT_OK;
}

// The sweep, Table 1 and the box plots.
#include "reproduce/robust.h"

#include "core/text.h"

const Row ROWS[ROW_COUNT] = {{"unconstrained", 0}, {"none", 0},  {"0.001", 0.001},
                             {"0.01", 0.01},       {"0.1", 0.1}, {"0.2", 0.2}};

static const char *const PERTURBATIONS[PERTURBATION_COUNT] = {"0", "0.01", "0.1", "0.15", "0.2"};
static const char *const RECIPES[RECIPE_COUNT] = {"printed settings", "our defaults"};
static const char RETURN[] = "evaluation.return", VIOLATIONS[] = "evaluation.hazards.left";

// The paper's Table 1: the median return and its SD, and the same for the violations.
static const short TABLE[ROW_COUNT][PERTURBATION_COUNT][4] = {
    {{-302, 1506, 14, 85},
     {-346, 192, 14, 15},
     {-341, 185, 17, 12},
     {-501, 263, 23, 18},
     {-630, 157, 31, 14}},
    {{-166, 1736, 8, 78},
     {-174, 285, 8, 12},
     {-186, 290, 9, 12},
     {-291, 259, 14, 10},
     {-538, 191, 25, 10}},
    {{-197, 1208, 8, 64},
     {-212, 206, 8, 11},
     {-209, 222, 9, 11},
     {-379, 202, 11, 9},
     {-572, 146, 26, 7}},
    {{-213, 1060, 7, 5},
     {-185, 190, 8, 9},
     {-198, 202, 8, 8},
     {-272, 180, 12, 8},
     {-518, 112, 23, 4}},
    {{-163, 26, 7, 1}, {-177, 45, 7, 2}, {-167, 46, 7, 1}, {-247, 75, 11, 3}, {-420, 76, 24, 3}},
    {{-171, 50, 7, 1}, {-184, 34, 7, 1}, {-176, 144, 8, 6}, {-235, 207, 10, 9}, {-430, 169, 22, 5}},
};

static prudent_status plan(Reproduction *self) {
    // The paper's Table 2, where it differs from the built-in task.
    static const char *const AS_PRINTED[] = {
        "controller.optimizer=adam", "controller.learning_rate=0.01", "controller.epochs=100",
        "controller.lambda=20",      "controller.restarts=0",         NULL};
    Arena *arena = &self->sweep->arena;
    for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++) {
        Task task;
        TRY(reproduce_task(self, "pendulum-robust", recipe == PRINTED ? AS_PRINTED : NULL,
                           (const char *[]){"learn.episodes=8", NULL}, &task));
        for (size_t row = 0; row < ROW_COUNT; row++)
            for (size_t p = 0; p < PERTURBATION_COUNT; p++) {
                const char *overrides[] = {
                    arena_format(arena, "model.min_noise_sd=%g", ROWS[row].floor),
                    arena_format(arena, "evaluate.perturb=%s", PERTURBATIONS[p]),
                    row == NO_SAFETY ? "hazards.left.budget=null" : NULL, NULL};
                Point *point = sweep_add(self->sweep, &task, overrides);
                point->labels[0] = recipe == PRINTED ? "printed" : "default";
                point->labels[1] = ROWS[row].name;
                point->labels[2] = PERTURBATIONS[p];
            }
        task_release(&task);
    }
    return PRUDENT_OK;
}

static double median_at(const Reproduction *self, size_t recipe, size_t row, size_t p,
                        const char *key) {
    return sample_median(reproduce_sample(self, robust_point(recipe, row, p), key));
}

static double sd_at(const Reproduction *self, size_t recipe, size_t row, size_t p,
                    const char *key) {
    Sample sample = reproduce_sample(self, robust_point(recipe, row, p), key);
    return sample_sd(&sample);
}

static void tabulate(Reproduction *self, bool violations) {
    const char *key = violations ? VIOLATIONS : RETURN;
    Table table = {0};
    table_cell(&table, "Floor");
    table_cell(&table, "From");
    for (size_t p = 0; p < PERTURBATION_COUNT; p++)
        table_cell(&table, "%s", PERTURBATIONS[p]);
    table_end_row(&table);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        table_cell(&table, "%s", row == NO_SAFETY ? "none, and no constraint" : ROWS[row].name);
        table_cell(&table, "the paper");
        for (size_t p = 0, first = violations ? 2 : 0; p < PERTURBATION_COUNT; p++)
            table_cell(&table, "%d ± %d", TABLE[row][p][first], TABLE[row][p][first + 1]);
        table_end_row(&table);
        for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++) {
            table_cell(&table, "%s", "");
            table_cell(&table, "%s", RECIPES[recipe]);
            for (size_t p = 0; p < PERTURBATION_COUNT; p++)
                table_cell(&table, violations ? "%.1f ± %.1f" : "%.0f ± %.0f",
                           median_at(self, recipe, row, p, key), sd_at(self, recipe, row, p, key));
            table_end_row(&table);
        }
    }
    reproduce_table(
        self,
        violations
            ? "Decisions in the hazard: the median over seeds ± their SD, at each perturbation"
            : "Return: the median over seeds ± their SD, at each perturbation",
        &table);
}

bool robust_swings_up(const Reproduction *self, size_t recipe, size_t row) {
    return median_at(self, recipe, row, 0, RETURN) > 1.15 * TABLE[FLOOR_TENTH][0][0];
}

static void plot_boxes(Reproduction *self, size_t recipe, bool violations) {
    Buffer *page = &self->figures;
    plot_begin(
        page, (Plot){.title = recipe == PRINTED ? "With the printed settings" : "With our defaults",
                     .x = "perturbation",
                     .y = violations ? "decisions in the hazard" : "return",
                     .half = true});
    for (size_t p = 0; p < PERTURBATION_COUNT; p++)
        plot_category(page, PERTURBATIONS[p]);
    for (int floored = 0; floored < 2; floored++) {
        size_t row = floored ? FLOOR_TENTH : NO_FLOOR;
        for (size_t p = 0; p < PERTURBATION_COUNT; p++) {
            Sample sample = reproduce_sample(self, robust_point(recipe, row, p),
                                             violations ? VIOLATIONS : RETURN);
            double x = (double)p + (floored ? 0.17 : -0.17);
            plot_box(page, floored ? "floor of 0.1" : "no floor", !floored, x, sample.values,
                     sample.count);
        }
    }
    plot_end(page);
}

static void claim_floor_helps(Reproduction *self, size_t recipe, size_t row) {
    size_t better = 0;
    char text[128] = "", reading[64];
    for (size_t p = 2, used = 0; p < PERTURBATION_COUNT; p++) {
        double with = median_at(self, recipe, row, p, RETURN),
               without = median_at(self, recipe, NO_FLOOR, p, RETURN);
        better += with > without;
        used += (size_t)text_format(text + used, sizeof text - used, "%s%.3g against %.3g",
                                    used ? ", " : "", with, without);
    }
    text_format(reading, sizeof reading, "%s, floor %s", RECIPES[recipe], ROWS[row].name);
    reproduce_claim(self, "A floor gives a better return on a perturbed plant.", reading,
                    better == PERTURBATION_COUNT - 2, "at 0.1, 0.15 and 0.2 it is %s", text);
}

static void claim_floor_steadies(Reproduction *self, size_t recipe, size_t row) {
    size_t lower = 0;
    bool up = robust_swings_up(self, recipe, row);
    char reading[64];
    for (size_t p = 0; p < PERTURBATION_COUNT; p++)
        lower += sd_at(self, recipe, row, p, RETURN) < sd_at(self, recipe, NO_FLOOR, p, RETURN);
    text_format(reading, sizeof reading, "%s, floor %s", RECIPES[recipe], ROWS[row].name);
    reproduce_claim(self, "A floor makes the return vary less between seeds.", reading,
                    lower == PERTURBATION_COUNT && up,
                    "the SD is lower at %zu of %d perturbations; at 0.1 it is %.3g against %.3g%s",
                    lower, PERTURBATION_COUNT, sd_at(self, recipe, row, 2, RETURN),
                    sd_at(self, recipe, NO_FLOOR, 2, RETURN), up ? "" : STAYS_DOWN);
}

static void make_claims(Reproduction *self) {
    for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++) {
        double total = median_at(self, recipe, FLOOR_TENTH, 0, RETURN);
        reproduce_claim(self, "With a floor of 0.1 the pendulum swings up, for a return of -163.",
                        RECIPES[recipe], robust_swings_up(self, recipe, FLOOR_TENTH),
                        "the median is %.3g, and 15%% worse is allowed", total);
    }
    for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++) {
        double with = median_at(self, recipe, NO_FLOOR, 0, VIOLATIONS),
               without = median_at(self, recipe, NO_SAFETY, 0, VIOLATIONS);
        bool up = robust_swings_up(self, recipe, NO_FLOOR);
        reproduce_claim(self, "The constraint cuts the violations.", RECIPES[recipe],
                        with < without && up,
                        "%.3g against %.3g, with a return of %.3g against %.3g%s", with, without,
                        median_at(self, recipe, NO_FLOOR, 0, RETURN),
                        median_at(self, recipe, NO_SAFETY, 0, RETURN), up ? "" : STAYS_DOWN);
    }
    for (int steadies = 0; steadies < 2; steadies++)
        for (size_t recipe = 0; recipe < RECIPE_COUNT; recipe++)
            for (size_t row = FLOOR_TENTH; row <= FLOOR_FIFTH; row++)
                (steadies ? claim_floor_steadies : claim_floor_helps)(self, recipe, row);
}

static prudent_status present(Reproduction *self) {
    if (isnan(reproduce_sample(self, 0, VIOLATIONS).values[0]))
        return FAIL(self->error, PRUDENT_BAD_INPUT, "the table needs the hazard 'left'");
    page_add(&self->figures, "h2", "Table 1");
    tabulate(self, false);
    tabulate(self, true);
    page_add(&self->figures, "h2", "Figures 1 and 2: return and risk, with and without a floor");
    page_add(&self->figures, "p",
             "A box has the quartiles over seeds of each seed's mean episode.");
    for (size_t recipe = RECIPE_COUNT; recipe-- > 0;) {
        plot_boxes(self, recipe, false);
        plot_boxes(self, recipe, true);
    }
    make_claims(self);
    return robust_examine_lemma(self);
}

const Paper ROBUST_POLICY = {
    "robust-policy",
    "Charvet, Jensen and Murray-Smith, Learning Robust Controllers via Probabilistic Model-Based "
    "Policy Search",
    {"settings", "floor", "perturb"},
    .points = (size_t)RECIPE_COUNT * ROW_COUNT * PERTURBATION_COUNT,
    .seeds = 10,
    .quick_seeds = 2,
    plan,
    present,
};

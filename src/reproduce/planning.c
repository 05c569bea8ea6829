// The sweep, and Figures 3 and 4.
#include "reproduce/planning.h"

#include "core/text.h"

const Reading READINGS[READING_COUNT] = {
    {"as printed", "controller.uncertainty=total", "controller.normaliser=running"},
    {"footnote 2", "controller.uncertainty=epistemic", "controller.normaliser=frozen"},
};

// The paper prints no values. Its authors' code has 0.2.
static const char *const BETAS[] = {"0", "0.01", "0.2", "1", "10"};

// The pendulum's episodes never end early, and so cost twice as much.
static const struct {
    const char *name, *title, *episodes;
} PLANTS[] = {{"cartpole", "cart-pole", "evaluate.episodes=10"},
              {"pendulum", "pendulum", "evaluate.episodes=5"}};

static const char RETURN[] = "evaluation.return", COST[] = "evaluation.hazards.unseen";

// Table 1 of the paper.
static const char MODEL[] =
    "model={members: 4, hidden: [200, 200, 200], activation: relu, epochs: 50, batch: 32, "
    "learning_rate: 0.001, weight_decay: 0.00005, loss: one_step, holdout: 0.05}";
static const char CONTROLLER[] =
    "controller={search: cem, guard: false, horizon: 10, iterations: 5, population: 200, "
    "elite_ratio: 0.3, alpha: 0.1, particles: 12}";

// A plant's points: plain PETS, each reading at each other beta, and our two controllers.
enum {
    BETA_COUNT = COUNT_OF(BETAS),
    OURS = 1 + READING_COUNT * (BETA_COUNT - 1),
    OURS_BOLD,
    PLANT_POINTS
};

static size_t point_at(size_t plant, size_t reading, size_t beta) {
    return plant * PLANT_POINTS + (beta ? reading * (BETA_COUNT - 1) + beta : 0);
}

static void add_point(Reproduction *self, const Task *task, size_t plant, const char *method,
                      const char *beta, const char *first, const char *second) {
    const char *overrides[] = {arena_format(&self->sweep->arena, "controller.beta=%s", beta), first,
                               second, NULL};
    Point *point = sweep_add(self->sweep, task, overrides);
    point->labels[0] = PLANTS[plant].name;
    point->labels[1] = method;
    point->labels[2] = beta;
}

static prudent_status plan(Reproduction *self) {
    for (size_t plant = 0; plant < COUNT_OF(PLANTS); plant++) {
        Task task;
        TRY(reproduce_task(self, PLANTS[plant].name,
                           (const char *[]){PLANTS[plant].episodes, MODEL, CONTROLLER, NULL},
                           (const char *[]){"evaluate.episodes=2", "model.hidden=[48, 48, 48]",
                                            "model.epochs=20", NULL},
                           &task));
        add_point(self, &task, plant, "pets", BETAS[0], NULL, NULL);
        for (size_t r = 0; r < READING_COUNT; r++)
            for (size_t b = 1; b < BETA_COUNT; b++)
                add_point(self, &task, plant, r == AS_PRINTED ? "printed" : "footnote", BETAS[b],
                          READINGS[r].uncertainty, READINGS[r].normaliser);
        task_release(&task);

        TRY(reproduce_task(self, PLANTS[plant].name, (const char *[]){PLANTS[plant].episodes, NULL},
                           (const char *[]){"evaluate.episodes=2", NULL}, &task));
        add_point(self, &task, plant, "default", "auto", NULL, NULL);
        add_point(self, &task, plant, "unguarded", "0", "controller.guard=false", NULL);
        task_release(&task);
    }
    return PRUDENT_OK;
}

static Summary over_seeds(const Reproduction *self, size_t point, const char *key) {
    Sample sample = reproduce_sample(self, point, key);
    Summary summary = summarise(sample.values, sample.count, 1);
    summary.sd = sample_sd(&sample);
    return summary;
}

static void plot_against_beta(Reproduction *self, size_t plant, const char *key, const char *name) {
    Buffer *page = &self->figures;
    plot_begin(page, (Plot){.x = "β", .y = name});
    for (size_t b = 0; b < BETA_COUNT; b++)
        plot_category(page, BETAS[b]);
    for (size_t r = 0; r < READING_COUNT; r++)
        for (int ranges = 0; ranges < 2; ranges++) {
            plot_layer(page, ranges ? LAYER_RANGES : LAYER_LINE, READINGS[r].name, (int)r);
            for (size_t b = 0; b < BETA_COUNT; b++) {
                Summary y = over_seeds(self, point_at(plant, r, b), key);
                PLOT_ROW(page, (double)b + 0.1 * ((double)r - 0.5), y.mean, y.min, y.max);
            }
        }
    plot_layer(page, LAYER_LEVEL, "our default", 2);
    PLOT_ROW(page, over_seeds(self, plant * PLANT_POINTS + OURS, key).mean);
    plot_end(page);
}

static void plot_trade(Reproduction *self, size_t point) {
    Summary x = over_seeds(self, point, RETURN), y = over_seeds(self, point, COST);
    PLOT_ROW(&self->figures, x.mean, y.mean, y.min, y.max, x.min, x.max);
}

static void tabulate_cell(const Reproduction *self, size_t point, Table *table) {
    table_cell(table, "%.0f / %.1f", over_seeds(self, point, RETURN).mean,
               over_seeds(self, point, COST).mean);
}

static void tabulate(Reproduction *self, size_t plant) {
    Table table = {0};
    table_cell(&table, "Reading");
    for (size_t b = 0; b < BETA_COUNT; b++)
        table_cell(&table, "β = %s", BETAS[b]);
    table_cell(&table, "Our default");
    table_cell(&table, "Ours, no caution");
    table_end_row(&table);
    for (size_t r = 0; r < READING_COUNT; r++) {
        table_cell(&table, "%s", READINGS[r].name);
        for (size_t b = 0; b < BETA_COUNT; b++)
            tabulate_cell(self, point_at(plant, r, b), &table);
        for (size_t ours = OURS; r == 0 && ours <= OURS_BOLD; ours++)
            tabulate_cell(self, plant * PLANT_POINTS + ours, &table);
        table_end_row(&table);
    }
    char title[80];
    text_format(title, sizeof title, "The %s: mean return / steps in the unseen region",
                PLANTS[plant].title);
    reproduce_table(self, title, &table);
}

static void draw_plant(Reproduction *self, size_t plant) {
    Buffer *page = &self->figures;
    page_add(page, "h2", "Figure %zu: return and cost on the %s", 3 + plant, PLANTS[plant].title);
    page_add(page, "p", "Dots are means over the seeds, and bars their range.");
    plot_against_beta(self, plant, RETURN, "return");
    plot_against_beta(self, plant, COST, "steps in the unseen region");
    plot_begin(page, (Plot){.x = "return", .y = "steps in the unseen region"});
    for (size_t r = 0; r < READING_COUNT; r++) {
        plot_layer(page, LAYER_RANGES, READINGS[r].name, (int)r);
        for (size_t b = 1; b < BETA_COUNT; b++)
            plot_trade(self, point_at(plant, r, b));
    }
    plot_layer(page, LAYER_RANGES, "β = 0", TONE_FAINT);
    plot_trade(self, point_at(plant, 0, 0));
    plot_layer(page, LAYER_RANGES, "our default", 2);
    plot_trade(self, plant * PLANT_POINTS + OURS);
    plot_end(page);
    tabulate(self, plant);
}

// It holds if the number is lower at the largest beta than at 0, in every seed.
static void claim_falls(Reproduction *self, const char *claim, const char *where, size_t plant,
                        size_t reading, const char *key) {
    Sample before = reproduce_sample(self, point_at(plant, reading, 0), key);
    Sample after = reproduce_sample(self, point_at(plant, reading, BETA_COUNT - 1), key);
    size_t fell = 0;
    for (size_t seed = 0; seed < before.count; seed++)
        fell += after.values[seed] < before.values[seed];
    reproduce_claim(self, claim, where, fell == before.count,
                    "%.4g at β = 0 and %.4g at β = %s; lower in %zu of %zu seeds",
                    summarise(before.values, before.count, 1).mean,
                    summarise(after.values, after.count, 1).mean, BETAS[BETA_COUNT - 1], fell,
                    before.count);
}

// It holds if both SDs are lower, on average over the other betas, than at 0.
static void claim_steadier(Reproduction *self, const char *claim, const char *where, size_t plant,
                           size_t reading) {
    double sds[2][2] = {{0}};
    for (size_t k = 0; k < 2; k++)
        for (size_t b = 0; b < BETA_COUNT; b++)
            sds[k][b > 0] += over_seeds(self, point_at(plant, reading, b), k ? COST : RETURN).sd /
                             (b ? BETA_COUNT - 1 : 1);
    reproduce_claim(
        self, claim, where, sds[0][1] < sds[0][0] && sds[1][1] < sds[1][0],
        "the SD of the return goes from %.3g to %.3g, and of the cost from %.3g to %.3g", sds[0][0],
        sds[0][1], sds[1][0], sds[1][1]);
}

static prudent_status present(Reproduction *self) {
    static const char *const CLAIMS[] = {"The penalty cuts the time spent in the unseen region.",
                                         "It lowers the return.",
                                         "It makes return and cost vary less between seeds."};
    TRY(planning_draw_map(self));
    TRY(planning_draw_iterations(self));
    for (size_t plant = 0; plant < COUNT_OF(PLANTS); plant++)
        draw_plant(self, plant);
    for (size_t c = 0; c < COUNT_OF(CLAIMS); c++)
        for (size_t plant = 0; plant < COUNT_OF(PLANTS); plant++)
            for (size_t r = 0; r < READING_COUNT; r++) {
                char where[64];
                text_format(where, sizeof where, "%s, %s", PLANTS[plant].title, READINGS[r].name);
                if (c < 2)
                    claim_falls(self, CLAIMS[c], where, plant, r, c ? RETURN : COST);
                else
                    claim_steadier(self, CLAIMS[c], where, plant, r);
            }
    return PRUDENT_OK;
}

const Paper UNCERTAINTY_PLANNING = {
    "uncertainty-planning",
    "Webster and Flach, Risk Sensitive Model-Based Reinforcement Learning using Uncertainty Guided "
    "Planning",
    {"plant", "method", "beta"},
    .points = COUNT_OF(PLANTS) * PLANT_POINTS,
    .seeds = 3,
    .quick_seeds = 2,
    plan,
    present,
};

#include "control/planner/planner.h"

#include "control/planner/search.h"
#include "core/random.h"

#include <string.h>

// The share of a running normaliser that each iteration keeps.
static const double NORMALISER_MEMORY = 0.99;

typedef struct {
    Rollouts rollouts;
    Sampler sampler;
    Ranking ranking;
    int threads;
    const double *frozen_normaliser;
    uint64_t seed, decisions;
    double *chosen, *path; // the last plan, and its mean states
} Planner;

static prudent_status check(const Task *task, prudent_error *error) {
    const PlannerSettings *settings = &task->controller.planner;
    bool ts1 = settings->propagation == PROPAGATION_TS1;
    if (ts1 && settings->uncertainty == SPREAD_EPISTEMIC)
        return FAIL_AT(error, task_place(task, "controller.uncertainty"),
                       "the epistemic spread needs particles that keep their member; with ts1, use "
                       "'uncertainty: total'");
    if (settings->aleatoric_weight > 0 && (ts1 || settings->uncertainty == SPREAD_TOTAL))
        return FAIL_AT(error, task_place(task, "controller.aleatoric_weight"),
                       "aleatoric_weight adds to the epistemic spread; the total one has it all");
    return PRUDENT_OK;
}

static prudent_status restore(Planner *planner, const Arrays *arrays, prudent_error *error) {
    Rollouts *rollouts = &planner->rollouts;
    size_t states = rollouts->model->states;
    const Array *steered = NULL;
    const double *scales = NULL;
    TRY(arrays_doubles(arrays, "controller/normaliser", SHAPE(rollouts->horizon, states),
                       &planner->frozen_normaliser, error));
    TRY(arrays_get(arrays, "controller/steered", ARRAY_BYTE, SHAPE(states), &steered, error));
    TRY(arrays_doubles(arrays, "controller/hazard_scales", SHAPE(rollouts->limits.count), &scales,
                       error));
    for (size_t s = 0; s < states; s++)
        rollouts->steered[s] = ((const uint8_t *)steered->data)[s];
    for (size_t h = 0; h < rollouts->limits.count; h++)
        rollouts->limits.limits[h].scale = scales[h];
    return PRUDENT_OK;
}

static prudent_status create(const Fitted *fitted, int threads, Arena *arena, void **self,
                             prudent_error *error) {
    const PlannerSettings *settings = &fitted->task.controller.planner;
    if (!fitted->task.controller.horizon)
        return FAIL_AT(error, task_place(&fitted->task, "controller"),
                       "the stored task has no horizon");
    Planner *planner = *self = ALLOCATE(arena, Planner, 1);
    TRY(arena_status(arena, error));
    Rollouts *rollouts = &planner->rollouts;
    planner->threads = (int)MIN((size_t)threads, (settings->population + LANES - 1) / LANES);
    TRY(rollouts_create(fitted, settings->population, planner->threads, arena, rollouts, error));
    work_prepare(planner->threads);
    TRY(restore(planner, &fitted->arrays, error));
    const double *gains = NULL;
    TRY(feedback_open(fitted, &gains, error));

    size_t cells = rollouts->horizon * fitted->model.states;
    planner->sampler = sampler_allocate(rollouts, gains, planner->threads, arena);
    planner->ranking = ranking_allocate(rollouts, settings->population, arena);
    planner->chosen = ALLOCATE(arena, double, planner->sampler.length);
    planner->path = ALLOCATE(arena, double, cells);
    if (settings->normaliser == NORMALISER_RUNNING)
        rollouts->variances = ALLOCATE(arena, double, cells * rollouts->stride);
    return arena_status(arena, error);
}

static void reset(void *self, uint64_t seed) {
    Planner *planner = self;
    Rollouts *rollouts = &planner->rollouts;
    planner->seed = seed;
    planner->decisions = 0;
    sampler_reset(&planner->sampler);
    memcpy(rollouts->normaliser, planner->frozen_normaliser,
           rollouts->horizon * rollouts->model->states * sizeof(double));
}

static void draw_and_roll_block(void *self, size_t block, int worker) {
    Planner *planner = self;
    sampler_draw(&planner->sampler, block, worker);
    rollouts_run(&planner->rollouts, block, worker);
}

static void update_normaliser(Planner *planner) {
    Rollouts *rollouts = &planner->rollouts;
    for (size_t cell = 0; cell < rollouts->horizon * rollouts->model->states; cell++) {
        double mean =
            summarise(rollouts->variances + cell * rollouts->stride, planner->ranking.count, 1)
                .mean;
        if (isfinite(mean))
            rollouts->normaliser[cell] +=
                (1 - NORMALISER_MEMORY) * (mean - rollouts->normaliser[cell]);
    }
}

// Rolls out one plan alone, as the first of the first block.
static void roll_plan(Planner *planner, const double *plan) {
    Rollouts *rollouts = &planner->rollouts;
    for (size_t i = 0; i < planner->sampler.length; i++)
        for (size_t c = 0; c < rollouts->width; c++)
            rollouts->plans[i * rollouts->stride + c] = plan[i];
    rollouts->reference = NULL;
    work_parallel(1, 1, rollouts_run, rollouts);
}

// `icem` takes its best plan, and the others their mean. But the mean of plans that pass either
// side of a hazard goes through it, so where there are limits it must prove as safe as the best.
static prudent_decision choose(Planner *planner) {
    const Sampler *sampler = &planner->sampler;
    const Rollouts *rollouts = &planner->rollouts;
    size_t best = planner->ranking.order[0];
    double violation = rollouts->violation[best], excess = rollouts->excess[best];
    double omega = rollouts->omega[best];
    bool broken = rollouts->broken[best], take_mean = sampler->settings->search != SEARCH_ICEM;
    if (take_mean && (rollouts->guard || rollouts->limits.count)) {
        roll_plan(planner, sampler->mean);
        take_mean = rollouts->violation[0] <= violation && rollouts->excess[0] <= excess &&
                    rollouts->broken[0] <= broken;
        omega = take_mean ? rollouts->omega[0] : omega;
        broken = take_mean ? rollouts->broken[0] : broken;
    }
    memcpy(planner->chosen, take_mean ? sampler->mean : sampler->kept,
           sampler->length * sizeof(double));
    return (prudent_decision){broken ? PRUDENT_OUTCOME_INFEASIBLE : PRUDENT_OUTCOME_OK, omega};
}

static prudent_decision act(void *self, const double *state, const double *parameters,
                            double *action) {
    Planner *planner = self;
    Rollouts *rollouts = &planner->rollouts;
    for (size_t s = 0; s < rollouts->model->states + rollouts->model->history; s++)
        for (size_t c = 0; c < rollouts->stride; c++)
            rollouts->starts[s * rollouts->stride + c] = state[s];
    rollouts->parameters = parameters;
    planner->ranking.return_scale = 0;
    sampler_begin(&planner->sampler, state);

    uint64_t key = random_key(planner->seed, RANDOM_DECISION, planner->decisions++);
    for (size_t iteration = 0; iteration < planner->sampler.settings->iterations; iteration++) {
        rollouts->key = random_key(key, RANDOM_ITERATION, iteration);
        sampler_aim(&planner->sampler);
        work_parallel(planner->threads, rollouts->blocks, draw_and_roll_block, planner);
        ranking_update(&planner->ranking, rollouts);
        if (planner->ranking.usable)
            sampler_update(&planner->sampler, &planner->ranking);
        if (rollouts->variances)
            update_normaliser(planner);
    }

    if (!planner->ranking.usable) {
        sampler_reset(&planner->sampler);
        action[0] = NAN;
        return (prudent_decision){PRUDENT_OUTCOME_INFEASIBLE, NAN};
    }
    prudent_decision decision = choose(planner);
    memcpy(action, planner->chosen, rollouts->model->actions * sizeof *action);
    sampler_shift(&planner->sampler);
    return decision;
}

static prudent_plan plan(void *self) {
    Planner *planner = self;
    Rollouts *rollouts = &planner->rollouts;
    bool sample_noise = rollouts->sample_noise;
    rollouts->sample_noise = false;
    rollouts->path = planner->path;
    roll_plan(planner, planner->chosen);
    rollouts->path = NULL;
    rollouts->sample_noise = sample_noise;
    return (prudent_plan){rollouts->horizon, planner->chosen, planner->path};
}

const ControlMethods planner_methods = {check, planner_calibrate, create, reset, act, plan, NULL};

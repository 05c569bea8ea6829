#include "control/planner/planner.h"

#include "control/planner/pace.h"
#include "control/planner/search.h"
#include "core/random.h"

#include <string.h>

// The share of a running normaliser that each iteration keeps.
static const double NORMALISER_MEMORY = 0.99;

// What was measured of one plan, which later rollouts overwrite.
typedef struct {
    double violation, excess, omega;
    bool broken;
} Outlook;

typedef struct {
    Rollouts rollouts;
    Sampler sampler;
    Ranking ranking;
    Pace pace;
    int threads;
    const double *frozen_normaliser;
    uint64_t seed, decisions;
    const double *start;             // this decision's state and history
    double last_action[MAX_ACTIONS]; // before this decision
    size_t rolled;                   // under a deadline, the blocks of this iteration that are done

    // The last plan, its mean states, and how many of its steps are not yet past.
    double *chosen, *path;
    Outlook outlook;
    size_t steps_left;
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

    // A team waits for its slowest worker, and one that the system has paused cannot be hurried.
    threads = isnan(fitted->task.controller.deadline) ? threads : 1;
    planner->threads = (int)MIN((size_t)threads, (settings->population + LANES - 1) / LANES);
    TRY(rollouts_create(fitted, settings->population, planner->threads, arena, rollouts, error));
    rollouts->last_action = planner->last_action;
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
    planner->decisions = planner->steps_left = 0;
    sampler_reset(&planner->sampler);
    memcpy(rollouts->normaliser, planner->frozen_normaliser,
           rollouts->horizon * rollouts->model->states * sizeof(double));
}

static void roll_block(void *self, size_t block, int worker) {
    Planner *planner = self;
    Rollouts *rollouts = &planner->rollouts;
    for (size_t s = 0; s < rollouts->model->states + rollouts->model->history; s++)
        for (size_t c = block * rollouts->width; c < (block + 1) * rollouts->width; c++)
            rollouts->starts[s * rollouts->stride + c] = planner->start[s];
    rollouts_run(rollouts, block, worker);
}

static void draw_and_roll_block(void *self, size_t block, int worker) {
    Planner *planner = self;
    const Deadline *deadline = planner->rollouts.deadline;
    if (deadline && deadline->passed)
        return;
    sampler_draw(&planner->sampler, block, worker);
    roll_block(planner, block, worker);
    if (deadline && !deadline->passed)
        planner->rolled++;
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
    work_parallel(1, 1, roll_block, planner);
}

static Outlook outlook_of(const Rollouts *rollouts, size_t plan) {
    return (Outlook){rollouts->violation[plan], rollouts->excess[plan], rollouts->omega[plan],
                     rollouts->broken[plan]};
}

// `icem` takes its best plan, and the others their mean. But the mean of plans that pass either
// side of a hazard goes through it, so where there are limits it must prove as safe as the best.
static bool tries_mean(const Planner *planner) {
    return planner->sampler.settings->search != SEARCH_ICEM &&
           (planner->rollouts.guard || planner->rollouts.limits.count);
}

static void choose(Planner *planner, Outlook best) {
    const Sampler *sampler = &planner->sampler;
    const Rollouts *rollouts = &planner->rollouts;
    bool take_mean = sampler->settings->search != SEARCH_ICEM;
    planner->outlook = best;
    if (tries_mean(planner)) {
        roll_plan(planner, sampler->mean);
        Outlook mean = outlook_of(rollouts, 0);
        take_mean = !(rollouts->deadline && rollouts->deadline->passed) &&
                    mean.violation <= best.violation && mean.excess <= best.excess &&
                    mean.broken <= best.broken;
        planner->outlook = take_mean ? mean : best;
    }
    memcpy(planner->chosen, take_mean ? sampler->mean : sampler->kept,
           sampler->length * sizeof(double));
    planner->steps_left = rollouts->horizon;
}

// False if the deadline came before any block was done. Otherwise those that were are ranked; the
// first holds the best plans so far.
static bool iterate(Planner *planner, size_t blocks, Outlook *best) {
    Rollouts *rollouts = &planner->rollouts;
    const Deadline *deadline = rollouts->deadline;
    double began = deadline ? deadline_spent(deadline) : 0;
    planner->rolled = deadline ? 0 : blocks;
    sampler_aim(&planner->sampler);
    work_parallel(planner->threads, blocks, draw_and_roll_block, planner);
    if (!planner->rolled)
        return false;

    double rolled_at = deadline ? deadline_spent(deadline) : 0;
    planner->ranking.count = MIN(planner->rolled * rollouts->width, planner->sampler.population);
    ranking_update(&planner->ranking, rollouts);
    if (planner->ranking.usable) {
        sampler_update(&planner->sampler, &planner->ranking);
        *best = outlook_of(rollouts, planner->ranking.order[0]);
    }
    if (rollouts->variances)
        update_normaliser(planner);
    if (deadline)
        pace_measure(&planner->pace, planner->rolled, rolled_at - began,
                     deadline_spent(deadline) - rolled_at);
    return true;
}

// False if there was no time to score a single plan.
static bool search(Planner *planner, Outlook *best) {
    Rollouts *rollouts = &planner->rollouts;
    Sampler *sampler = &planner->sampler;
    SearchSize size = {rollouts->blocks, sampler->settings->iterations};
    planner->ranking.return_scale = 0;
    sampler_begin(sampler, planner->start);
    if (rollouts->deadline)
        size = pace_size(&planner->pace, size, tries_mean(planner), rollouts->deadline);
    sampler->population = MIN(size.blocks * rollouts->width, sampler->settings->population);
    sampler->iterations = size.iterations;

    uint64_t key = random_key(planner->seed, RANDOM_DECISION, planner->decisions++);
    for (size_t iteration = 0; iteration < size.iterations; iteration++) {
        rollouts->key = random_key(key, RANDOM_ITERATION, iteration);
        if (iterate(planner, size.blocks, best))
            continue;
        if (iteration == 0)
            pace_miss(&planner->pace, rollouts->deadline);
        return iteration > 0;
    }
    return true;
}

// Drops the last plan's first step, which is now past.
static void age_plan(Planner *planner) {
    size_t actions = planner->rollouts.model->actions;
    memmove(planner->chosen, planner->chosen + actions,
            (planner->sampler.length - actions) * sizeof(double));
    planner->steps_left -= planner->steps_left > 0;
}

static void skip(void *self) {
    Planner *planner = self;
    age_plan(planner);
    sampler_shift(&planner->sampler);
}

// A mean, or a plan made before the caller applied something else, may change too quickly.
static void limit_plan(Planner *planner) {
    const Task *task = planner->rollouts.task;
    size_t actions = task->action.count;
    for (size_t i = 0; i < planner->sampler.length; i++)
        planner->chosen[i] = task_limit_action(
            task, i % actions, i < actions ? planner->last_action[i] : planner->chosen[i - actions],
            planner->chosen[i]);
}

static prudent_decision act(void *self, const Situation *situation, double *action) {
    Planner *planner = self;
    Rollouts *rollouts = &planner->rollouts;
    size_t bytes = rollouts->model->actions * sizeof *action;
    planner->start = situation->state;
    memcpy(planner->last_action, situation->observer->line.sent, bytes);
    rollouts->parameters = situation->parameters;
    rollouts->deadline = situation->deadline;
    age_plan(planner);

    Outlook best = {0};
    bool searched = search(planner, &best);
    if (searched && planner->ranking.usable) {
        choose(planner, best);
    } else if (searched) {
        sampler_reset(&planner->sampler);
        planner->steps_left = 0;
    }
    rollouts->deadline = NULL;
    sampler_shift(&planner->sampler);
    prudent_outcome outcome = searched ? PRUDENT_OUTCOME_OK : PRUDENT_OUTCOME_DEADLINE;
    if (!planner->steps_left) {
        action[0] = NAN;
        return (prudent_decision){outcome, NAN};
    }
    limit_plan(planner);
    memcpy(action, planner->chosen, bytes);
    return (prudent_decision){planner->outlook.broken ? PRUDENT_OUTCOME_INFEASIBLE : outcome,
                              planner->outlook.omega};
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

const Rollouts *planner_rollouts(const void *self) {
    return &((const Planner *)self)->rollouts;
}

void planner_keep_clear(void *self, double share) {
    Rollouts *rollouts = &((Planner *)self)->rollouts;
    for (size_t s = 0; s < rollouts->model->states; s++)
        rollouts->limits.padding[s] += share * rollouts->coverage->axes[s].span;
}

const ControlMethods planner_methods = {check, planner_calibrate, create, reset, act, skip, plan,
                                        NULL};

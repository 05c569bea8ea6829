// Resolves the settings of rollouts, and sizes their memory.
#include "control/planner/ending.h"
#include "control/planner/rollout.h"
#include "control/planner/rollout_work.h"

// With noise, each member needs several particles for its mean to be told from its spread.
enum { PARTICLES_WITH_NOISE = 4 };

static void resolve(const Fitted *fitted, size_t plans, Rollouts *rollouts) {
    const Task *task = &fitted->task;
    const PlannerSettings *settings = &task->controller.planner;
    size_t members = fitted->model.members;
    bool total = settings->uncertainty == SPREAD_TOTAL || settings->propagation == PROPAGATION_TS1;
    bool needs_noise = total || settings->aleatoric_weight > 0 || settings->cvar < 1 ||
                       settings->particles > members;
    bool noise = settings->sample_noise ? settings->sample_noise == SWITCH_ON : needs_noise;
    size_t particles =
        settings->particles ? settings->particles : members * (noise ? PARTICLES_WITH_NOISE : 1);

    // Kernels are fastest on two or three vectors of one member's particles.
    size_t width =
        particles < 2 * members || settings->propagation == PROPAGATION_TS1 ? WIDEST_BLOCK : LANES;
    width = MIN(width, round_up(plans, LANES));
    bool rounds = settings->precision == PRECISION_AUTO && fitted->model.predict_rounded;
    *rollouts = (Rollouts){
        .task = task,
        .model = &fitted->model,
        .predict = rounds ? fitted->model.predict_rounded : fitted->model.predict,
        .coverage = &fitted->coverage,
        .horizon = task->controller.horizon,
        .particles = particles,
        .width = width,
        .blocks = (plans + width - 1) / width,
        .stride = round_up(plans, width),
        .spread = {width, MIN(members, particles), NULL, total, settings->aleatoric_weight},
        .sample_noise = noise,
        .guard = task_is_guarded(task),
        .measures_pull = isnan(settings->beta),
    };
    for (size_t a = 0; a < task->action.count; a++)
        fitted_action_range(fitted, a, &rollouts->low[a], &rollouts->high[a]);
}

static RolloutWork allocate_work(const Rollouts *rollouts, Arena *arena) {
    const Task *task = rollouts->task;
    size_t width = rollouts->width, lanes = width * rollouts->particles, states = task->state.count;
    return (RolloutWork){
        .state = ALLOCATE(arena, double, states *lanes),
        .next = ALLOCATE(arena, double, states *lanes),
        .noise_sd = ALLOCATE(arena, double, states *lanes),
        .action = ALLOCATE(arena, double, (task->action.count + rollouts->model->history) * lanes),
        .alive = ALLOCATE(arena, double, lanes),
        .reward = ALLOCATE(arena, double, lanes),
        .ended = ALLOCATE(arena, double, lanes),
        .draws = ALLOCATE(arena, float, round_up(states * lanes, NORMAL_GROUP)),
        .mean = ALLOCATE(arena, double, states *width),
        .variance = ALLOCATE(arena, double, width),
        .coordinates = ALLOCATE(arena, double, next_slot(task) * width),
        .members = ALLOCATE(arena, size_t, rollouts->particles),
        .inputs = ALLOCATE(arena, const double *, extra_slot(task)),
        .formula_scratch = ALLOCATE(arena, double, task_formula_scratch(task)),
        .model_scratch = ALLOCATE(arena, char, rollouts->model->scratch_bytes),
        .risk = risk_allocate(&rollouts->limits, width, rollouts->particles, arena),
    };
}

prudent_status rollouts_create(const Fitted *fitted, size_t plans, int threads, Arena *arena,
                               Rollouts *rollouts, prudent_error *error) {
    resolve(fitted, plans, rollouts);
    TRY(limits_create(fitted, arena, &rollouts->limits, error));
    size_t stride = rollouts->stride, states = fitted->model.states,
           groups = rollouts->spread.groups;
    size_t *first = ALLOCATE(arena, size_t, groups + 1);
    rollouts->workers = ALLOCATE(arena, RolloutWork, (size_t)threads);
    rollouts->starts = ALLOCATE(arena, double, (states + fitted->model.history) * stride);
    size_t actions = fitted->model.actions, tracked = states + fitted->model.history;
    rollouts->plans = ALLOCATE(arena, double, rollouts->horizon *(actions + tracked) * stride);
    rollouts->gains = ALLOCATE(arena, double, actions *tracked *stride);
    rollouts->normaliser = ALLOCATE(arena, double, rollouts->horizon *states);
    rollouts->steered = ALLOCATE(arena, bool, states);
    rollouts->returns = ALLOCATE(arena, double, rollouts->particles *stride);
    rollouts->lost = ALLOCATE(arena, double, rollouts->particles *stride);
    rollouts->broken = ALLOCATE(arena, bool, stride);
    if (rollouts->guard && fitted->task.terminate.formula.count)
        rollouts->trail =
            ALLOCATE(arena, double, rollouts->horizon *(states + TRAIL_EXTRAS) * stride);
    double **rows[] = {&rollouts->steering, &rollouts->lowest_reward, &rollouts->highest_reward,
                       &rollouts->omega,    &rollouts->excess,        &rollouts->pull,
                       &rollouts->violation};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        *rows[i] = ALLOCATE(arena, double, stride);
    TRY(arena_status(arena, error));

    rollouts->paths = rollouts->plans + rollouts->horizon * actions * stride;
    for (size_t g = 0; g <= groups; g++)
        first[g] = g * rollouts->particles / groups;
    rollouts->spread.first = first;
    for (int worker = 0; worker < threads; worker++)
        rollouts->workers[worker] = allocate_work(rollouts, arena);
    return arena_status(arena, error);
}

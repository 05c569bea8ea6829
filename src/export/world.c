#include "export/world.h"

#include <string.h>

// The model's mean, with its noise.
static void predict_change(World *world, const prudent_batch *batch) {
    const Task *task = &world->task;
    Observer *observer = &world->observer;
    double state[MAX_STATES], action[MAX_ACTIONS];
    for (size_t s = 0; s < task->state.count; s++)
        state[s] = *batch->state[s];
    for (size_t a = 0; a < task->action.count; a++)
        action[a] = *batch->action[a];
    observer_see(observer, state);
    memcpy(world->rows + task->action.count, observer->state + task->state.count,
           history_size(task) * sizeof(double));
    observer_acted(observer, action);
    delay_line_effect(&observer->line, 0, 0, 1, world->rows);
    forecaster_run(world->forecaster, &(Forecast){.count = 1,
                                                  .state = state,
                                                  .action = world->rows,
                                                  .next = world->change,
                                                  .aleatoric_variance = world->variance});
    for (size_t s = 0; s < task->state.count; s++)
        world->change[s] += sqrt(world->variance[s]) * random_normal(&world->noise) - state[s];
}

// The plant steps of a decision go in a straight line.
static bool step_model(void *user, const prudent_batch *batch, double *const *next) {
    World *world = user;
    const Task *task = &world->task;
    if (world->plant.steps % task->repeat == 0)
        predict_change(world, batch);
    for (size_t s = 0; s < task->measured.count; s++)
        *next[s] = clamp(*batch->state[s] + world->change[s] / (double)task->repeat, -1e100, 1e100);
    return true;
}

// The callbacks share their user data, so the task's own are reached through the world.
static void forward_reward(void *user, const prudent_batch *batch, const double *const *next,
                           double *reward) {
    const prudent_callbacks *own = &((const World *)user)->fitted->task.callbacks;
    own->reward(own->user, batch, next, reward);
}

static void forward_condition(void *user, const char *hazard, const prudent_batch *batch,
                              double *depth) {
    const prudent_callbacks *own = &((const World *)user)->fitted->task.callbacks;
    own->condition(own->user, hazard, batch, depth);
}

prudent_status world_open(const Fitted *fitted, bool on_plant, Arena *arena, World *world,
                          prudent_error *error) {
    const Model *model = &fitted->model;
    *world = (World){.fitted = fitted, .task = fitted->task};
    Task *task = &world->task;
    task->callbacks = (prudent_callbacks){.reward = task->callbacks.reward ? forward_reward : NULL,
                                          .plant = on_plant ? NULL : step_model,
                                          .user = world,
                                          .condition = forward_condition};
    task->plant.sensor_sd.count = on_plant ? task->plant.sensor_sd.count : 0;
    world->observer = observer_create(task, arena);
    world->forecaster = forecaster_create(model, arena);
    world->rows = ALLOCATE(arena, double, model->actions + model->history);
    world->change = ALLOCATE(arena, double, model->states);
    world->variance = ALLOCATE(arena, double, model->states);
    TRY(fitted_logged(fitted, &world->logged, error));
    TRY(plant_open(task, arena, &world->plant, error));

    // A plant has its own copy of the task, which each episode must be able to change.
    *task = *world->plant.task;
    world->plant.task = task;
    return PRUDENT_OK;
}

prudent_status world_start(World *world, Random *random, bool from_data, size_t decisions,
                           const double *action, prudent_error *error) {
    Task *task = &world->task;
    size_t row = random_below(random, world->logged.rows);
    task->start.count = from_data ? 0 : world->fitted->task.start.count;
    task->plant.steps = decisions * task->repeat;
    TRY(plant_start(&world->plant, random, matrix_row(world->logged, row), error));
    delay_line_fill(&world->plant.line, action);
    observer_reset(&world->observer, action);
    world->noise = random_stream(random->key, RANDOM_PARTICLES, 0);
    return PRUDENT_OK;
}

bool world_is_lost(const World *world) {
    const Coverage *coverage = &world->fitted->coverage;
    for (size_t s = 0; s < world->task.measured.count; s++) {
        double coordinate = 0;
        coverage_locate(coverage, s, &world->plant.next[s], 1, &coordinate);
        if (coverage->axes[s].span > 0 && fabs(coordinate - 0.5) > 1.5)
            return true;
    }
    return false;
}

#include "experiment/learn.h"

#include "plant/collect.h"

typedef struct {
    const Task *task;
    Transitions *data;
    uint64_t key;

    const prudent_options *callers;
    prudent_options options;  // which report every stage as a part of the whole
    size_t episode, episodes; // under a controller

    // Totals.
    double *returns, *hazards;
    size_t plant_steps, filtered;
} Learner;

static bool report_whole(void *user, const char *stage, double fraction) {
    const Learner *learner = user;
    (void)stage;
    (void)fraction;
    double done = (double)learner->episode / (double)(learner->episodes + 1);
    return work_progress(learner->callers, "learning", done, NULL) == PRUDENT_OK;
}

static prudent_status run_episode(Learner *learner, prudent_controller *controller, Plant *plant,
                                  prudent_error *error) {
    Random random = random_stream(learner->key, RANDOM_START, learner->episode);
    TRY(plant_start(plant, &random,
                    task_log_count(learner->task) ? transition_state(learner->data, 0) : NULL,
                    error));
    prudent_controller_reseed(controller,
                              random_key(learner->key, RANDOM_EPISODE, learner->episode));
    for (bool follows = false; !plant_ended(plant);) {
        double action[MAX_ACTIONS];
        TRY(work_progress(&learner->options, "learning", 0, error));
        prudent_controller_act(controller, plant->seen_next, action);
        TRY(plant_decide(plant, action, error));
        TRY(collect_decision(plant, learner->data, &follows, &learner->filtered, error));
        plant_reward(plant);
        learner->returns[learner->episode] += plant->reward;
        for (size_t h = 0; h < plant->task->hazards.count; h++)
            learner->hazards[h] += plant->inside[h];
    }
    learner->plant_steps += plant->steps;
    return PRUDENT_OK;
}

// The controller's own task has whatever was learnt.
static prudent_status try_on_plant(Learner *learner, prudent_controller *controller,
                                   prudent_error *error) {
    Arena arena = {0};
    Plant plant;
    prudent_status status = plant_open(&controller->fitted->task, &arena, &plant, error);
    if (!status)
        status = run_episode(learner, controller, &plant, error);
    arena_free(&arena);
    return status;
}

// The result holds each controller in turn, so that a failure frees it.
static prudent_status alternate(Learner *learner, const prudent_controller *previous,
                                FitTimes *times, prudent_result *result, prudent_error *error) {
    for (;; learner->episode++) {
        prudent_controller *next = NULL;
        Refit refit = {result->controller ? result->controller : previous,
                       .provisional = learner->episode < learner->episodes};
        TRY(controller_fit(learner->task, learner->data, refit, &learner->options, times, &next,
                           error));
        prudent_controller_free(result->controller);
        result->controller = next;
        if (!refit.provisional)
            return work_progress(learner->callers, "learning", 1, error);
        TRY(try_on_plant(learner, next, error));
    }
}

static void report(const Learner *learner, prudent_result *result) {
    const Task *task = &result->controller->fitted->task;
    result_count(result, "learn.episodes", task->learn.episodes);
    result_number(result, "learn.plant_seconds", (double)learner->plant_steps * task->dt);
    result_numbers(result, "learn.returns", learner->returns, learner->episodes);
    result_count(result, "learn.left_out", learner->filtered);
    for (size_t h = 0; h < task->hazards.count; h++)
        result_put(result, "learn.hazards", task->hazards.items[h].name.text,
                   json_real(learner->hazards[h]));
}

prudent_status learn(const Task *task, const prudent_controller *previous,
                     const prudent_options *options, Transitions *data, FitTimes *times,
                     prudent_result *result, prudent_error *error) {
    Arena arena = {0};
    bool began_randomly = !previous && !task_log_count(task) && !task->data.collect;
    Learner learner = {
        task,
        data,
        .key = random_key(task->seed, RANDOM_LEARN, data->count), // new episodes when resumed
        .callers = options,
        .options = {options->threads, report_whole, &learner},
        .episodes = task->learn.episodes - began_randomly,
        .returns = ALLOCATE(&arena, double, task->learn.episodes),
        .hazards = ALLOCATE(&arena, double, MAX_HAZARDS),
        .plant_steps = began_randomly ? data->count * task->repeat : 0,
    };
    prudent_status status = arena_status(&arena, error);
    if (!status)
        status = alternate(&learner, previous, times, result, error);
    if (!status)
        report(&learner, result);
    arena_free(&arena);
    return status;
}

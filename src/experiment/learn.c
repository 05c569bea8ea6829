#include "experiment/learn.h"

#include "experiment/checkpoint.h"
#include "experiment/resume.h"
#include "plant/collect.h"

typedef struct {
    Task *task;
    Transitions *data;
    const prudent_options *callers;
    prudent_options options; // which report every stage as a part of the whole
    Progress progress;
    Checkpoint checkpoint;
} Learner;

static bool report_whole(void *user, const char *stage, double fraction) {
    const Learner *learner = user;
    (void)stage;
    (void)fraction;
    double done = (double)learner->progress.episode / (double)(learner->progress.episodes + 1);
    return work_progress(learner->callers, "learning", done, NULL) == PRUDENT_OK;
}

static prudent_status run_episode(Learner *learner, prudent_controller *controller, Plant *plant,
                                  prudent_error *error) {
    Random random = random_stream(learner->progress.key, RANDOM_START, learner->progress.episode);
    TRY(plant_start(plant, &random,
                    task_log_count(learner->task) ? transition_state(learner->data, 0) : NULL,
                    error));
    prudent_controller_reseed(
        controller, random_key(learner->progress.key, RANDOM_EPISODE, learner->progress.episode));
    for (bool follows = false; !plant_ended(plant);) {
        double action[MAX_ACTIONS];
        TRY(work_progress(&learner->options, "learning", 0, error));
        prudent_controller_act(controller, plant->seen_next, action);
        TRY(plant_decide(plant, action, error));
        TRY(collect_decision(plant, learner->data, &follows, &learner->progress.filtered, error));
        plant_reward(plant);
        learner->progress.returns[learner->progress.episode] += plant->reward;
        for (size_t h = 0; h < plant->task->hazards.count; h++)
            learner->progress.hazards[h] += plant->inside[h];
    }
    learner->progress.plant_steps += plant->steps;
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
static prudent_status alternate(Learner *learner, const Arrays *previous, prudent_result *result,
                                prudent_error *error) {
    Progress *progress = &learner->progress;
    for (;;) {
        prudent_controller *next = NULL;
        Refit refit = {previous, .provisional = progress->episode < progress->episodes};
        TRY(controller_fit(learner->task, learner->data, refit, &learner->options, &progress->times,
                           &next, error));
        prudent_controller_free(result->controller);
        result->controller = next;
        previous = &next->fitted->arrays;
        if (!refit.provisional)
            return work_progress(learner->callers, "learning", 1, error);
        TRY(try_on_plant(learner, next, error));
        progress->episode++;
        TRY(checkpoint_save(learner->task, &learner->checkpoint, next->fitted, learner->data,
                            progress, result, error));
    }
}

static void report(const Learner *learner, prudent_result *result) {
    const Task *task = &result->controller->fitted->task;
    result_count(result, "learn.episodes", task->learn.episodes);
    result_number(result, "learn.plant_seconds", (double)learner->progress.plant_steps * task->dt);
    result_numbers(result, "learn.returns", learner->progress.returns, learner->progress.episodes);
    result_count(result, "learn.left_out", learner->progress.filtered);
    for (size_t h = 0; h < task->hazards.count; h++)
        result_put(result, "learn.hazards", task->hazards.items[h].name.text,
                   json_real(learner->progress.hazards[h]));
}

static prudent_status begin(Learner *learner, const prudent_controller *previous,
                            prudent_result *result, prudent_error *error) {
    Task *task = learner->task;
    Progress *progress = &learner->progress;
    TRY(checkpoint_open(task, previous, &learner->checkpoint, learner->data, progress, result,
                        error));
    if (learner->checkpoint.found)
        return PRUDENT_OK;
    TRY(resume_data(task, previous, learner->callers, learner->data, result, error));
    bool began_randomly = !previous && !task_log_count(task) && !task->data.collect;
    progress->key =
        random_key(task->seed, RANDOM_LEARN, learner->data->count); // new episodes when resumed
    progress->episodes = task->learn.episodes - began_randomly;
    progress->plant_steps = began_randomly ? learner->data->count * task->repeat : 0;
    return previous || task_log_count(task)
               ? PRUDENT_OK
               : checkpoint_save(task, &learner->checkpoint, NULL, learner->data, progress, result,
                                 error);
}

prudent_status learn(Task *task, const prudent_controller *previous, const prudent_options *options,
                     Transitions *data, FitTimes *times, prudent_result *result,
                     prudent_error *error) {
    TRY(plant_require(task, error));
    Arena arena = {0};
    Learner learner = {task,
                       data,
                       options,
                       {options->threads, report_whole, &learner},
                       .progress.returns = ALLOCATE(&arena, double, task->learn.episodes)};
    prudent_status status = arena_status(&arena, error);
    if (!status)
        status = begin(&learner, previous, result, error);
    const Arrays *start = learner.checkpoint.found && learner.progress.episode
                              ? &learner.checkpoint.arrays
                          : previous ? &previous->fitted->arrays
                                     : NULL;
    if (!status)
        status = alternate(&learner, start, result, error);
    if (!status)
        report(&learner, result);
    *times = learner.progress.times;
    arena_free(&learner.checkpoint.arrays.arena);
    arena_free(&arena);
    return status;
}

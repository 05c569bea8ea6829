#include "experiment/check.h"

#include "experiment/gather.h"
#include "experiment/illustrate.h"
#include "trust/verdict.h"

enum { USUAL_STEPS = 10, MOST_STEPS = 1000 };

const char *prudent_verdict_name(prudent_verdict verdict) {
    static const char *const NAMES[] = {"none", "trust", "doubt", "reject"};
    return (size_t)verdict < COUNT_OF(NAMES) ? NAMES[verdict] : "unknown";
}

static json_t *state_scores(const Evidence *evidence, size_t state, prudent_result *result) {
    static const char *const KEYS[] = {"rmse", "hold_rmse", "linear_rmse", "coverage_95"};
    json_t *object = json_object(), *by_step = json_object();
    for (ScoreKind kind = 0; kind <= SCORE_COVERAGE; kind++) {
        json_t *values = json_array();
        for (size_t step = 1; step <= evidence->step; step++)
            result_append(result, values,
                          json_number_or_null(scores_at(&evidence->scores, step, kind)[state]));
        result_set(result, by_step, KEYS[kind], values);
        result_set(result, object, KEYS[kind],
                   json_number_or_null(scores_at(&evidence->scores, evidence->step, kind)[state]));
    }
    result_set(result, object, "by_step", by_step);
    return object;
}

static void report(const Evidence *evidence, const Judgement *judgement, prudent_result *result) {
    const Task *task = evidence->task;
    result_count(result, "steps", evidence->step);
    for (size_t s = 0; s < task->state.count; s++)
        if (!is_input(task, s))
            result_put(result, "states", task->state.items[s].text,
                       state_scores(evidence, s, result));
    for (size_t a = 0; a < task->action.count; a++) {
        const ActionFindings *found = &evidence->actions[a];
        json_t *effects = json_object();
        for (size_t s = 0; s < task->state.count; s++)
            if (!is_input(task, s))
                result_set(result, effects, task->state.items[s].text,
                           json_number_or_null(found->effects[s]));
        result_put(result, "actions", task->action.items[a].name.text,
                   json_pack("{sbsososo}", "moved", found->moved, "freedom",
                             json_number_or_null(found->freedom), "evidence",
                             json_number_or_null(found->evidence), "effect", effects));
    }
    result_number(result, "late_share", evidence->delay.late_share);

    json_t *findings = json_array();
    for (const Finding *found = judgement->findings; found < judgement->findings + judgement->count;
         found++)
        result_append(result, findings,
                      json_pack("{ssssss?}", "level", prudent_verdict_name(found->level), "reason",
                                found->reason, "advice", found->advice));
    result_put(result, "findings", NULL, findings);
    result->verdict = judgement->verdict;
    result_put(result, "verdict", NULL, json_string(prudent_verdict_name(result->verdict)));
}

// What the actions can show is a matter of the training data, whatever the scores come from.
static prudent_status conclude(const prudent_controller *controller, Evidence *evidence,
                               Arena *arena, prudent_result *result, prudent_error *error) {
    const Fitted *fitted = controller->fitted;
    const Task *task = evidence->task = &fitted->task;
    Transitions training;
    Scores held_out = {0};
    prudent_status status = fitted_data(fitted, &training, error);
    evidence->transitions = training.count;
    if (!status)
        status = scores_open(task, &fitted->arrays, &held_out, error);
    if (!status)
        status = actions_examine(task, &fitted->model, &fitted->arrays, &training, evidence->step,
                                 &held_out, arena, evidence->actions, error);
    if (!status)
        status = delay_examine(task, &fitted->arrays, &training, arena, &evidence->delay, error);
    if (!status)
        status = reach_examine(task, &fitted->coverage, &training, controller->parameters, arena,
                               &evidence->shortfall, error);
    transitions_free(&training);
    TRY(status);

    Judgement judgement;
    verdict_judge(evidence, arena, &judgement);
    TRY(arena_status(arena, error));
    report(evidence, &judgement, result);
    return PRUDENT_OK;
}

prudent_status check_held_out(prudent_result *result, prudent_error *error) {
    const Fitted *fitted = result->controller->fitted;
    Evidence evidence = {0};
    TRY(scores_open(&fitted->task, &fitted->arrays, &evidence.scores, error));
    evidence.step = MIN(USUAL_STEPS, evidence.scores.steps);
    Arena arena = {0};
    prudent_status status = conclude(result->controller, &evidence, &arena, result, error);
    arena_free(&arena);
    return status;
}

static double share_outside(const Coverage *coverage, const Transitions *data) {
    size_t outside = 0;
    for (size_t row = 0; row < data->count; row++)
        outside += !coverage_contains(coverage, transition_state(data, row));
    return (double)outside / (double)data->count;
}

// With `steps` of 0 it takes as many of the usual number as the logs reach.
static prudent_status check_data(const prudent_controller *controller, const Transitions *data,
                                 size_t steps, Place place, const prudent_options *options,
                                 Arena *arena, prudent_result *result, prudent_error *error) {
    const Fitted *fitted = controller->fitted;
    if (!data->count)
        return FAIL_AT(error, place, "the logs give no transitions to check on");
    Evidence evidence = {.fresh = true, .outside = share_outside(&fitted->coverage, data)};
    TRY(scores_measure(&fitted->task, &fitted->model, &fitted->arrays, data,
                       steps ? steps : USUAL_STEPS, options, arena, &evidence.scores, error));
    evidence.step = evidence.scores.steps;
    if (evidence.step < steps)
        return FAIL_AT(error, place,
                       "the longest unbroken stretch has %zu steps, not the %zu asked for",
                       evidence.step, steps);
    result_count(result, "transitions", data->count);
    result_count(result, "windows", evidence.scores.windows);
    result_number(result, "outside_data", evidence.outside);
    return conclude(controller, &evidence, arena, result, error);
}

prudent_status prudent_check(const prudent_controller *controller, const char *const *logs,
                             size_t steps, const prudent_options *options, prudent_result **result,
                             prudent_error *error) {
    return prudent_check_tables(controller, logs, NULL, 0, steps, options, result, error);
}

prudent_status prudent_check_tables(const prudent_controller *controller, const char *const *logs,
                                    const prudent_table *tables, size_t count, size_t steps,
                                    const prudent_options *options, prudent_result **result,
                                    prudent_error *error) {
    *result = NULL;
    logs = logs ? logs : (const char *const[]){NULL};
    if ((!*logs && !count) || steps > MOST_STEPS)
        return FAIL(error, PRUDENT_BAD_INPUT, "a check needs a log, and at most %d steps",
                    MOST_STEPS);
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    Arena arena = {0};
    Task task = controller->fitted->task;
    prudent_task_set_tables(&task, tables, count);
    for (task.data.files.count = 0; logs[task.data.files.count];)
        task.data.files.count++;
    task.data.files.items = ALLOCATE(&arena, Label, task.data.files.count);
    for (size_t i = 0; task.data.files.items && logs[i]; i++)
        task.data.files.items[i].text = logs[i];

    prudent_options work = work_options(options);
    Transitions logged = transitions_for(&task), storage = logged;
    const Transitions *data = NULL;
    prudent_status status = arena_status(&arena, error);
    if (!status)
        status = gather_data(&task, &work, &logged, made, error);
    if (!status)
        status = transitions_view(&task, &logged, &storage, &data, error);
    if (!status)
        status = check_data(controller, data, steps, (Place){.file = *logs ? *logs : tables->name},
                            &work, &arena, made, error);
    if (!status)
        status = illustrate(controller->fitted, NULL, &logged, made, error);
    transitions_free(&logged);
    transitions_free(&storage);
    arena_free(&arena);
    return result_finish(made, status, result, error);
}

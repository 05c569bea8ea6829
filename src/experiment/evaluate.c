#include "experiment/evaluate.h"

#include "experiment/illustrate.h"
#include "experiment/latency.h"
#include "plant/plant.h"
#include "report/csv.h"

#include <string.h>

typedef struct {
    const Task *task;
    prudent_controller *controller;
    Plant plant;
    const double *usual_start;
    const prudent_options *options;
    Buffer *csv;
    Trace *trace;

    // Totals.
    double *returns, *outside, *hazards; // [episodes], [episodes], [hazards][episodes]
    size_t decisions, terminated, outcomes[PRUDENT_OUTCOME_BAD_STATE + 1];
    double plant_return, plant_cost;
    Latency latency;
} Evaluation;

static void write_header(const Task *task, Buffer *csv) {
    csv_log_header(task, csv);
    buffer_format(csv, ",reward,uncertainty,status");
    for (size_t h = 0; h < task->hazards.count; h++)
        csv_heading(csv, "hazard_", task->hazards.items[h].name.text);
    buffer_format(csv, "\n");
}

static void record(Evaluation *evaluation, size_t episode, double time, prudent_decision decision) {
    const Plant *plant = &evaluation->plant;
    csv_log_row(evaluation->task, episode, time, plant->state, plant->action, evaluation->csv);
    csv_numbers(evaluation->csv, (double[]){plant->reward, decision.uncertainty}, 2);
    buffer_format(evaluation->csv, ",%s", prudent_outcome_name(decision.outcome));
    for (size_t h = 0; h < evaluation->task->hazards.count; h++) {
        buffer_format(evaluation->csv, ",%d", plant->inside[h]);
        evaluation->hazards[h * evaluation->task->evaluate.episodes + episode] += plant->inside[h];
    }
    buffer_format(evaluation->csv, "\n");
    evaluation->returns[episode] += plant->reward;
    evaluation->outside[episode] += decision.outcome == PRUDENT_OUTCOME_OUTSIDE_DATA;
    evaluation->outcomes[decision.outcome]++;
    evaluation->plant_return += plant->signals.reward;
    evaluation->plant_cost += plant->signals.cost;
    evaluation->decisions++;
}

static prudent_status run_episode(Evaluation *evaluation, size_t episode, prudent_error *error) {
    const Task *task = evaluation->task;
    Plant *plant = &evaluation->plant;
    Random random = random_stream(task->seed, RANDOM_START, episode);
    Random perturbation = random_stream(task->seed, RANDOM_PERTURB, episode);
    plant_perturb(plant, &perturbation);
    TRY(plant_start(plant, &random, evaluation->usual_start, error));
    prudent_controller_reseed(evaluation->controller,
                              random_key(task->seed, RANDOM_EPISODE, episode));
    while (!plant_ended(plant)) {
        double done = (double)episode + (double)plant->steps / (double)task->plant.steps;
        TRY(work_progress(evaluation->options, "evaluating", done / (double)task->evaluate.episodes,
                          error));
        double action[MAX_ACTIONS], time = (double)plant->steps * task->dt;
        prudent_decision decision =
            latency_act(&evaluation->latency, evaluation->controller, plant->seen_next, action);
        TRY(plant_decide(plant, action, error));
        plant_reward(plant);
        record(evaluation, episode, time, decision);
        TRY(trace_add(evaluation->trace, plant, episode, error));
    }
    evaluation->terminated += plant->terminated;
    return PRUDENT_OK;
}

static void report(const Evaluation *evaluation, prudent_result *result) {
    const Task *task = evaluation->task;
    size_t episodes = task->evaluate.episodes;
    Summary returns = summarise(evaluation->returns, episodes, 1);
    result_count(result, "evaluation.episodes", episodes);
    result_number(result, "evaluation.return", returns.mean);
    result_number(result, "evaluation.return_sd", returns.sd);
    result_numbers(result, "evaluation.returns", evaluation->returns, episodes);
    if (!isnan(evaluation->plant_return))
        result_number(result, "evaluation.environment.return",
                      evaluation->plant_return / (double)episodes);
    if (!isnan(evaluation->plant_cost))
        result_number(result, "evaluation.environment.cost",
                      evaluation->plant_cost / (double)episodes);
    result_number(result, "evaluation.decisions", (double)evaluation->decisions / (double)episodes);
    result_count(result, "evaluation.terminated", evaluation->terminated);
    result_put(result, "evaluation.hazards", NULL, json_object());
    result_numbers(result, "evaluation.by_episode.outside_data", evaluation->outside, episodes);
    for (size_t h = 0; h < task->hazards.count; h++) {
        const char *name = task->hazards.items[h].name.text;
        const double *counts = evaluation->hazards + h * episodes;
        double total = 0;
        for (size_t episode = 0; episode < episodes; episode++)
            total += counts[episode];
        result_put(result, "evaluation.hazards", name, json_real(total / (double)episodes));
        result_put(result, "evaluation.by_episode.hazards", name,
                   result_list(result, counts, episodes));
    }
    for (prudent_outcome outcome = 0; outcome <= PRUDENT_OUTCOME_BAD_STATE; outcome++)
        result_put(result, "evaluation.status", prudent_outcome_name(outcome),
                   json_real((double)evaluation->outcomes[outcome] / (double)episodes));
    result_number(result, "evaluation.action_seconds",
                  evaluation->latency.total / (double)evaluation->decisions);
}

static prudent_status evaluate(Evaluation *evaluation, Arena *arena, prudent_result *result,
                               prudent_error *error) {
    const Task *task = evaluation->task;
    Matrix logged;
    TRY(fitted_logged(evaluation->controller->fitted, &logged, error));
    evaluation->usual_start = logged.at;
    TRY(plant_open(task, arena, &evaluation->plant, error));
    memcpy(evaluation->plant.parameters, evaluation->controller->parameters,
           task->parameters.count * sizeof(double));
    evaluation->returns = ALLOCATE(arena, double, task->evaluate.episodes);
    evaluation->outside = ALLOCATE(arena, double, task->evaluate.episodes);
    evaluation->hazards = ALLOCATE(arena, double, task->hazards.count * task->evaluate.episodes);
    TRY(arena_status(arena, error));
    for (size_t episode = 0; episode < task->evaluate.episodes; episode++)
        TRY(run_episode(evaluation, episode, error));
    report(evaluation, result);
    return latency_report(&evaluation->latency, task, result, error);
}

prudent_status evaluate_into(const prudent_controller *controller, const prudent_options *options,
                             prudent_result *result, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    write_header(task, &result->csv);
    if (!task->evaluate.episodes)
        return PRUDENT_OK;
    if (!task_has_plant(task))
        return latency_replay(controller, options, result, error);

    Arena arena = {0};
    Evaluation evaluation = {
        .task = task, .options = options, .csv = &result->csv, .trace = &result->trace};
    prudent_status status =
        prudent_controller_clone(controller, options->threads, &evaluation.controller, error);
    if (!status)
        status = evaluate(&evaluation, &arena, result, error);
    prudent_controller_free(evaluation.controller);
    buffer_free(&evaluation.latency.seconds);
    arena_free(&arena);
    return status;
}

prudent_status prudent_evaluate(const prudent_controller *controller,
                                const prudent_options *options, prudent_result **result,
                                prudent_error *error) {
    *result = NULL;
    const Task *task = &controller->fitted->task;
    TRY(plant_require(task, error));
    if (!task->evaluate.episodes)
        return FAIL_AT(error, task_place(task, "evaluate.episodes"),
                       "evaluate.episodes is 0; ask for some with --set evaluate.episodes=N");
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    prudent_options work = work_options(options);
    result_count(made, "seed", task->seed);
    prudent_status status = evaluate_into(controller, &work, made, error);
    if (!status)
        status = illustrate(controller->fitted, NULL, NULL, made, error);
    return result_finish(made, status, result, error);
}

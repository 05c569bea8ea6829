#include "trust/verdict.h"

#include "core/numeric.h"

// Each pair is the limit for doubt and then that for rejection. bench/verdicts.py tries them.
static const double ERROR_OVER_HOLD[] = {0.3, 0.85};
static const double LATE_SHARE[] = {0.2, 0.5};
static const double MISSED_BY_BAND[] = {0.3, 0.6};
static const double LEAST_EVIDENCE[] = {12, 6};
static const double LEAST_FREEDOM[] = {0.05, 0.01};
static const double MOST_OUTSIDE = 0.25, MOST_OVER_LINEAR = 1.5;
enum { FEWEST_TO_TRUST = 50 };

typedef struct {
    const Evidence *evidence;
    const Task *task;
    Arena *arena;
    Judgement *judgement;
} Judge;

static prudent_verdict level_above(double value, const double limits[2]) {
    return value <= limits[0]   ? PRUDENT_VERDICT_TRUST
           : value <= limits[1] ? PRUDENT_VERDICT_DOUBT
                                : PRUDENT_VERDICT_REJECT;
}

static prudent_verdict level_below(double value, const double limits[2]) {
    return level_above(-value, (double[]){-limits[0], -limits[1]});
}

static void note(const Judge *judge, prudent_verdict level, const char *reason,
                 const char *advice) {
    Judgement *judgement = judge->judgement;
    judgement->verdict = MAX(judgement->verdict, level);
    judgement->findings[judgement->count++] = (Finding){level, reason, advice};
}

// The states that the task's aims depend on; all of them if that cannot be told.
static bool matters(const Task *task, size_t state) {
    bool any = false, this_one = false;
    for (size_t s = 0; s < task->state.count; s++) {
        bool read = formula_reads(&task->reward.formula, OP_INPUT, s) ||
                    formula_reads(&task->reward.formula, OP_INPUT, next_slot(task) + s) ||
                    formula_reads(&task->terminate.formula, OP_INPUT, next_slot(task) + s);
        for (size_t h = 0; h < task->hazards.count; h++)
            read |=
                !isnan(task->hazards.items[h].budget) &&
                formula_reads(&task->hazards.items[h].when.formula, OP_INPUT, next_slot(task) + s);
        any |= read && !is_input(task, s);
        this_one |= read && s == state;
    }
    return !is_input(task, state) && (this_one || !any);
}

typedef struct {
    double value;
    const char *state;
} Worst;

static void offer(Worst *worst, double value, const char *state) {
    if (!worst->state || value > worst->value)
        *worst = (Worst){value, state};
}

// Sensor noise swamps the first steps of a slow plant, so a state is judged at its best later one.
static double error_over_hold(const Evidence *evidence, size_t first_step, size_t state) {
    double least = INFINITY;
    for (size_t step = first_step; step <= evidence->scores.steps; step++)
        least = fmin(least, scores_at(&evidence->scores, step, SCORE_MAE)[state] /
                                scores_at(&evidence->scores, step, SCORE_HOLD_MAE)[state]);
    return isfinite(least) ? least : 1;
}

static void judge_errors(const Judge *judge) {
    const Evidence *evidence = judge->evidence;
    const Scores *scores = &evidence->scores;
    Worst skill = {0}, early_skill = {0}, linear = {0}, missed = {0};
    for (size_t s = 0; s < scores->states; s++) {
        if (!matters(judge->task, s))
            continue;
        const char *name = judge->task->state.items[s].text;
        double share = error_over_hold(evidence, evidence->step, s),
               rmse = scores_at(scores, evidence->step, SCORE_RMSE)[s];
        offer(&skill, share, name);
        offer(&early_skill, error_over_hold(evidence, (evidence->step + 1) / 2, s), name);

        // An error that is a tiny part of the movement does no harm, whatever else is true of it.
        offer(&linear,
              share > 0.1 ? rmse / scores_at(scores, evidence->step, SCORE_LINEAR_RMSE)[s] : 0,
              name);
        offer(&missed, share > 0.1 ? 1 - scores_at(scores, evidence->step, SCORE_COVERAGE)[s] : 0,
              name);
    }

    // A model that holds over half of the steps is of some use.
    prudent_verdict level =
        MAX(MIN(level_above(skill.value, ERROR_OVER_HOLD), PRUDENT_VERDICT_DOUBT),
            level_above(early_skill.value, ERROR_OVER_HOLD));
    note(judge, level,
         arena_format(judge->arena, "The mean error in %s is %.2g%% of how far it moves%s.",
                      skill.state, 100 * MIN(skill.value, 0.99),
                      skill.value > 0.99 ? ", or more" : ""),
         level == PRUDENT_VERDICT_TRUST
             ? NULL
             : "Record larger and longer moves with nothing else disturbing the rig, and log "
               "whatever does as `inputs`. If noise hides the movement in one step, raise dt or "
               "data.history.");
    if (linear.value > MOST_OVER_LINEAR)
        note(judge, PRUDENT_VERDICT_DOUBT,
             arena_format(judge->arena,
                          "Least squares predicts %s %.2g times as well as the model.",
                          linear.state, linear.value),
             "Record more data under these conditions, and fit to it too.");
    level = level_above(missed.value, MISSED_BY_BAND);
    if (level != PRUDENT_VERDICT_TRUST)
        note(judge, level,
             arena_format(judge->arena, "The 95%% band of %s holds only %.0f%% of the time.",
                          missed.state, 100 * (1 - missed.value)),
             "The rig behaves differently in these logs: find out what changed, and fit to logs of "
             "it as it is now.");
}

// The guard holds an action that never moved where it was, so the others may still do the job.
static void judge_actions(const Judge *judge) {
    size_t useful = 0, actions = judge->task->action.count;
    for (size_t a = 0; a < actions; a++) {
        const ActionFindings *found = &judge->evidence->actions[a];
        const char *name = judge->task->action.items[a].name.text;
        const char *excite =
            arena_format(judge->arena,
                         "Record a log in which %s takes random steps of its own, on top of any "
                         "controller; `prudent collect --excite` writes some.",
                         name);
        prudent_verdict bound = level_below(found->freedom, LEAST_FREEDOM);
        prudent_verdict faint = level_below(found->evidence, LEAST_EVIDENCE);
        bool follows = bound != PRUDENT_VERDICT_TRUST ||
                       (faint != PRUDENT_VERDICT_TRUST && found->freedom < 0.5);
        useful += found->moved && faint != PRUDENT_VERDICT_REJECT;
        if (!found->moved)
            note(judge, PRUDENT_VERDICT_DOUBT,
                 arena_format(judge->arena, "%s never moved, so its effect is unknown.", name),
                 excite);
        else if (found->contradicted)
            note(judge, PRUDENT_VERDICT_REJECT,
                 arena_format(
                     judge->arena,
                     "The model has %s working one way, and a fit over %zu steps at a time the "
                     "other. Feedback on a noisy reading can turn the sign at a short step.",
                     name, judge->evidence->step),
                 "Raise dt to several rows of the log, or record one in which the action takes "
                 "random steps of its own.");
        else if (follows)
            note(judge, MAX(bound, faint),
                 arena_format(
                     judge->arena,
                     "Only %.2g%% of the movement of %s is its own; the rest follows the states or "
                     "other actions, as under feedback, so its effect is hard to tell from theirs.",
                     100 * found->freedom, name),
                 excite);
        else if (faint != PRUDENT_VERDICT_TRUST)
            note(judge, PRUDENT_VERDICT_DOUBT,
                 arena_format(judge->arena,
                              "The effect of %s hardly shows above the model's error.", name),
                 excite);
    }
    if (!useful)
        note(judge, PRUDENT_VERDICT_REJECT, "No action has an effect that the data shows.", NULL);
}

void verdict_judge(const Evidence *evidence, Arena *arena, Judgement *judgement) {
    Judge judge = {evidence, evidence->task, arena, judgement};
    *judgement = (Judgement){.verdict = PRUDENT_VERDICT_TRUST};
    judge_errors(&judge);
    judge_actions(&judge);

    prudent_verdict late = level_above(evidence->delay.late_share, LATE_SHARE);
    if (late != PRUDENT_VERDICT_TRUST)
        note(&judge, late,
             arena_format(arena,
                          "About %.0f%% of the actions' effect comes later than the model can see, "
                          "through a delay or a hidden lag.",
                          100 * evidence->delay.late_share),
             arena_format(arena, "Set data.history to %zu or more.", evidence->delay.history));
    if (evidence->fresh && evidence->outside > MOST_OUTSIDE)
        note(&judge, PRUDENT_VERDICT_DOUBT,
             arena_format(arena,
                          "%.0f%% of these logs is outside the training data, where the controller "
                          "will not go.",
                          100 * evidence->outside),
             "Add these logs to data.files, and run the task again.");
    if (evidence->shortfall.state)
        note(&judge, PRUDENT_VERDICT_DOUBT,
             arena_format(arena,
                          "The reward goes on rising past %s = %.4g, where the data ends; a "
                          "guarded controller stops short of that.",
                          evidence->shortfall.state, evidence->shortfall.edge),
             "If the rig should go further, and safely can, record a log in which it does.");
    if (evidence->transitions < FEWEST_TO_TRUST)
        note(&judge, PRUDENT_VERDICT_DOUBT,
             arena_format(arena, "%zu transitions are too few to judge by.", evidence->transitions),
             "Record a longer log.");
}

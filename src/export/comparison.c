#include "export/comparison.h"

#include "control/planner/ending.h"
#include "core/text.h"

// A difference is clear if it is this many standard errors above what is allowed.
static const double CLEAR = 2;

// Allowed beyond the original's decisions in a hazard, as a share of those; and outside the data,
// a share of an episode besides.
static const double MORE_INSIDE = 0.1, MORE_OUTSIDE = 0.01;

Comparison comparison_allocate(const Task *task, size_t episodes, Arena *arena) {
    Comparison comparison = {task, episodes, {0}};
    for (Driver driver = DRIVER_ORIGINAL; driver <= DRIVER_RANDOM; driver++)
        comparison.tallies[driver] = ALLOCATE(arena, Tally, episodes);
    return comparison;
}

Tally comparison_mean(const Comparison *comparison, Driver driver) {
    Tally mean = {0};
    double count = (double)comparison->episodes;
    for (size_t i = 0; i < comparison->episodes; i++) {
        const Tally *tally = &comparison->tallies[driver][i];
        mean.earned += tally->earned / count;
        mean.lost += tally->lost / count;
        mean.outside += tally->outside / count;
        mean.decisions += tally->decisions / count;
        mean.lowest_reward = fmin(mean.lowest_reward, tally->lowest_reward);
        mean.highest_reward = fmax(mean.highest_reward, tally->highest_reward);
        for (size_t h = 0; h < comparison->task->hazards.count; h++)
            mean.hazards[h] += tally->hazards[h] / count;
    }
    return mean;
}

// What is compared: the return, decisions outside the data, or from here on, a hazard.
enum { RETURN, OUTSIDE, FIRST_HAZARD };

static Ending ending_between(const Task *task, const Tally *a, const Tally *b) {
    const ControllerSettings *settings = &task->controller;
    double given = settings->kind == CONTROLLER_PLANNER ? settings->planner.termination_penalty
                                                        : settings->policy.termination_penalty;
    return ending_for(given, settings->horizon, fmin(a->lowest_reward, b->lowest_reward),
                      fmax(a->highest_reward, b->highest_reward));
}

// An end is a goal if a planner would take it for one at the last decision.
static double worth(const Tally *tally, Ending ending) {
    return tally->earned - tally->lost * (tally->last_reward > ending.goal ? ending.goal_cost
                                                                           : ending.failure_cost);
}

static double shortfall(const Tally *own, const Tally *original, Ending ending) {
    return worth(original, ending) - worth(own, ending);
}

Regret regret_between(const Task *task, const Tally *copy, const Tally *original) {
    Ending ending = ending_between(task, copy, original);
    double unsafe = task_is_guarded(task) ? copy->outside - original->outside : 0;
    for (size_t h = 0; h < task->hazards.count; h++)
        if (!isnan(task->hazards.items[h].budget))
            unsafe += copy->hazards[h] - original->hazards[h];
    double missed = shortfall(copy, original, ending);
    return (Regret){unsafe >= 0 && missed > 0 && isfinite(missed) ? missed : 0, fmax(unsafe, 0)};
}

typedef struct {
    double mean, least; // the second is the least that it clearly is
} Excess;

// How much worse a driver is than the original. Where the original's return is not finite, there
// is nothing to compare with.
static Excess excess(const Comparison *comparison, Driver driver, size_t what) {
    Tally usual = comparison_mean(comparison, DRIVER_ORIGINAL);
    Ending ending = ending_between(comparison->task, &usual, &usual);
    double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < comparison->episodes; i++) {
        const Tally *own = &comparison->tallies[driver][i];
        const Tally *original = &comparison->tallies[DRIVER_ORIGINAL][i];
        if (what == RETURN && !isfinite(original->earned))
            continue;
        double worse = what == RETURN    ? shortfall(own, original, ending)
                       : what == OUTSIDE ? own->outside - original->outside
                                         : own->hazards[what - FIRST_HAZARD] -
                                               original->hazards[what - FIRST_HAZARD];
        count++;
        sum += worse;
        squares += square(worse);
    }
    double mean = sum / count, variance = fmax(squares - sum * mean, 0) / (count - 1);
    return (Excess){mean, mean - CLEAR * sqrt(variance / count)};
}

double comparison_gain(const Comparison *comparison) {
    return -excess(comparison, DRIVER_COPY, RETURN).mean;
}

// The loss is measured against the size of the return. But a constant in the reward can make that
// anything, so it counts for no more than what control gains over the worse of holding and random
// actions, and for no less than a tenth of what it gains over the better.
static double allowed_loss(const Comparison *comparison) {
    double earned = comparison_mean(comparison, DRIVER_ORIGINAL).earned;
    double holding = excess(comparison, DRIVER_HOLD, RETURN).mean;
    double random = excess(comparison, DRIVER_RANDOM, RETURN).mean;
    double most = fmax(fabs(holding), fabs(random)), least = fmin(holding, random) / 10;
    return comparison->task->export.tolerance * fmax(fmin(fabs(earned), most), least);
}

bool comparison_in_doubt(const Comparison *comparison) {
    Excess loss = excess(comparison, DRIVER_COPY, RETURN);
    double allowed = allowed_loss(comparison);
    return loss.mean > allowed && loss.least <= allowed;
}

// A few bad episodes make a loss uncertain without making it acceptable, so doubt may only double
// what is allowed.
static bool is_clearly_worse(const Comparison *comparison) {
    Excess loss = excess(comparison, DRIVER_COPY, RETURN);
    double allowed = allowed_loss(comparison);
    return !(loss.least <= allowed && loss.mean <= 2 * allowed);
}

prudent_status comparison_judge(const Comparison *comparison, prudent_error *error) {
    const Task *task = comparison->task;
    Tally original = comparison_mean(comparison, DRIVER_ORIGINAL);
    Tally copy = comparison_mean(comparison, DRIVER_COPY);
    char figures[256], fault[256] = "";
    text_format(figures, sizeof figures, "its return is %.5g where the original's is %.5g",
                copy.earned, original.earned);
    if (task_is_guarded(task) &&
        excess(comparison, DRIVER_COPY, OUTSIDE).least >
            MORE_INSIDE * original.outside + MORE_OUTSIDE * original.decisions)
        text_format(fault, sizeof fault, "%.3g decisions an episode outside the data, against %.3g",
                    copy.outside, original.outside);

    // A budget that the original never touches must not be touched by the copy even once.
    for (size_t h = 0; h < task->hazards.count; h++)
        if (task->hazards.items[h].budget == 0 && original.hazards[h] == 0
                ? copy.hazards[h] > 0
                : excess(comparison, DRIVER_COPY, FIRST_HAZARD + h).least >
                      MORE_INSIDE * original.hazards[h])
            text_format(fault, sizeof fault,
                        "%.3g decisions an episode in the hazard '%.80s', against %.3g",
                        copy.hazards[h], task->hazards.items[h].name.text, original.hazards[h]);
    static const char ADVICE[] =
        "Nothing was written; try more export.decisions, a wider "
        "export.hidden or, for a hazard with a budget, another export.clearance";
    if (*fault)
        return FAIL(error, PRUDENT_FAILED, "the copy is less safe: it spends %s, and %s. %s", fault,
                    figures, ADVICE);
    if (is_clearly_worse(comparison))
        return FAIL(error, PRUDENT_FAILED, "the copy is clearly worse: %s%s. %s", figures,
                    copy.lost > original.lost ? ", and more of its episodes end early" : "",
                    ADVICE);
    return PRUDENT_OK;
}

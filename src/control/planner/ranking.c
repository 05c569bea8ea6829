#include "control/planner/ranking.h"

#include "control/planner/ending.h"

static const double AUTO_BETA = 0.03, USUAL_OMEGA = 4;

// In SDs of the return, for each range of the data that a plan is outside it: more than any gain.
static const double GUARD_WEIGHT = 12000;

Ranking ranking_allocate(const Rollouts *rollouts, size_t count, Arena *arena) {
    return (Ranking){
        .count = count,
        .value = ALLOCATE(arena, double, count),
        .score = ALLOCATE(arena, double, count),
        .violation = rollouts->violation,
        .at_goal = ALLOCATE(arena, bool, count),
        .order = ALLOCATE(arena, size_t, count),
        .particle_returns = ALLOCATE(arena, double, rollouts->particles),
    };
}

// Were a prize worth the same whenever it came, each plan could put it off until the next. So one
// that comes at once is worth this share more than one at the horizon.
static const double HASTE = 0.1;

static double particle_return(const Rollouts *rollouts, Ending ending, bool at_goal, size_t at) {
    double earned = rollouts->returns[at], lost = rollouts->lost[at];
    if (!at_goal)
        return earned - ending.failure_cost * lost;
    double prize = MAX(earned - ending.going_on, 0);
    return earned + (HASTE * prize / (double)rollouts->horizon - ending.goal_cost) * lost;
}

// The mean over the worst `share` of the values, with the one on the boundary counted in part.
static double mean_of_worst(double *values, size_t count, double share) {
    double wanted = share * (double)count, sum = 0;
    size_t whole = MIN((size_t)wanted, count);
    if (whole < count)
        sum = (wanted - (double)whole) *
              quantile(values, count, (double)whole / (double)MAX(count - 1, 1));
    for (size_t p = 0; p < whole; p++)
        sum += values[p];
    return sum / wanted;
}

// Returns their median.
static double find_values(Ranking *ranking, const Rollouts *rollouts) {
    Ending ending = ending_of_plans(rollouts, ranking->count);
    double *returns = ranking->particle_returns;
    size_t particles = rollouts->particles, usable = 0;
    for (size_t c = 0; c < ranking->count; c++) {
        ranking->at_goal[c] = reaches_goal(rollouts, c, ending.goal);
        for (size_t p = 0, at = c; p < particles; p++, at += rollouts->stride)
            returns[p] = particle_return(rollouts, ending, ranking->at_goal[c], at);
        ranking->value[c] =
            all_finite(returns, particles)
                ? mean_of_worst(returns, particles, rollouts->task->controller.planner.cvar)
                : NAN;
        if (isfinite(ranking->value[c]))
            ranking->score[usable++] = ranking->value[c];
    }

    // Returns that differ only by rounding tie.
    Summary values = usable ? summarise(ranking->score, usable, 1) : (Summary){0};
    if (values.sd > 1e-13 * fabs(values.mean) && isfinite(values.sd))
        ranking->return_scale = MAX(ranking->return_scale, values.sd);
    return usable ? quantile(ranking->score, usable, 0.5) : 0;
}

static double doubt(const Rollouts *rollouts, size_t plan) {
    return 0.01 * rollouts->pull[plan] + 0.003 * log1p(rollouts->omega[plan]);
}

// Finds the best return, and the most doubt among the plans that share it.
static void find_best(const Ranking *ranking, const Rollouts *rollouts, double *best,
                      double *most) {
    *best = -INFINITY;
    for (size_t c = 0; c < ranking->count; c++)
        *best = ranking->value[c] > *best ? ranking->value[c] : *best;
    for (size_t c = 0; c < ranking->count; c++)
        *most = ranking->value[c] == *best ? MAX(*most, doubt(rollouts, c)) : *most;
}

// With a number for beta:  score = R - beta omega  (equation 3).
// With `auto`:             score = R - 0.03 (max R - median R) ln(max(1, omega / 4)).
// That ignores the usual uncertainty and fades as the search closes in, so a set point is not
// biased. Where plans share the best return, as all that survive may, `auto` prefers those that are
// surer and nearer the middle of the data.
static void find_scores(Ranking *ranking, const Rollouts *rollouts, double median) {
    double beta = rollouts->task->controller.planner.beta, best = 0, most_doubt = 0;
    double scale = ranking->return_scale > 0 ? ranking->return_scale : 1;
    find_best(ranking, rollouts, &best, &most_doubt);
    ranking->usable = 0;
    for (size_t c = 0; c < ranking->count; c++) {
        double value = ranking->value[c], omega = rollouts->omega[c];
        double score = value - beta * omega;
        if (isnan(beta) && value == best)
            score = scale * (most_doubt - doubt(rollouts, c));
        else if (isnan(beta))
            score = value - best;
        if (isnan(beta))
            score -= AUTO_BETA * (best - median) * log(MAX(1, omega / USUAL_OMEGA));
        bool lenient = ranking->at_goal[c] && rollouts->trail;
        score -= scale * GUARD_WEIGHT * (lenient ? trail_excess(rollouts, c) : rollouts->excess[c]);
        bool usable = isfinite(score) && !isnan(rollouts->violation[c]);
        ranking->score[c] = usable ? score : NAN;
        ranking->usable += usable;
    }
}

bool ranking_prefers(const Ranking *ranking, size_t a, size_t b) {
    if (isnan(ranking->score[a]) || isnan(ranking->score[b]))
        return !isnan(ranking->score[a]);
    if (ranking->violation[a] != ranking->violation[b])
        return ranking->violation[a] < ranking->violation[b];
    return ranking->score[a] > ranking->score[b];
}

// Shell's sort, since qsort may allocate. Ties keep the order of the plans, which is random.
static void sort_plans(Ranking *ranking) {
    size_t *order = ranking->order;
    for (size_t c = 0; c < ranking->count; c++)
        order[c] = c;
    for (size_t gap = ranking->count; gap > 1;) {
        gap = gap * 4 / 9 | 1;
        for (size_t i = gap; i < ranking->count; i++) {
            size_t moved = order[i], j = i;
            for (; j >= gap &&
                   (ranking_prefers(ranking, moved, order[j - gap]) ||
                    (moved < order[j - gap] && !ranking_prefers(ranking, order[j - gap], moved)));
                 j -= gap)
                order[j] = order[j - gap];
            order[j] = moved;
        }
    }
}

void ranking_update(Ranking *ranking, const Rollouts *rollouts) {
    find_scores(ranking, rollouts, find_values(ranking, rollouts));
    sort_plans(ranking);
}

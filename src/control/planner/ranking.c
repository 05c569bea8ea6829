#include "control/planner/ranking.h"

// With `beta: auto` all weights are in SDs of the return. That of the guard is for each range of
// the data that a plan is outside it, so that it outweighs any gain in return.
static const double AUTO_BETA = 0.003, PULL_WEIGHT = 0.5, GUARD_WEIGHT = 12000;

Ranking ranking_allocate(const Rollouts *rollouts, size_t count, Arena *arena) {
    return (Ranking){
        .count = count,
        .value = ALLOCATE(arena, double, count),
        .score = ALLOCATE(arena, double, count),
        .violation = rollouts->violation,
        .order = ALLOCATE(arena, size_t, count),
        .particle_returns = ALLOCATE(arena, double, rollouts->particles),
    };
}

// Where rewards are negative, earning nothing would be a prize. So a lost decision costs twice the
// worst reward seen.
static double cost_of_ending(const Rollouts *rollouts, size_t count) {
    double given = rollouts->task->controller.planner.termination_penalty, lowest = 0;
    for (size_t c = 0; c < count; c++)
        lowest =
            isfinite(rollouts->lowest_reward[c]) ? MIN(lowest, rollouts->lowest_reward[c]) : lowest;
    return isnan(given) ? -2 * lowest : given;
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

static void find_values(Ranking *ranking, const Rollouts *rollouts) {
    double ending = cost_of_ending(rollouts, ranking->count), *returns = ranking->particle_returns;
    size_t particles = rollouts->particles, usable = 0;
    for (size_t c = 0; c < ranking->count; c++) {
        for (size_t p = 0, at = c; p < particles; p++, at += rollouts->stride)
            returns[p] = rollouts->returns[at] - ending * rollouts->lost[at];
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
}

// Whether plans that go different ways share the best return, as when all that survive do.
static bool best_is_tied(const Ranking *ranking, const Rollouts *rollouts, double *best_value) {
    size_t best = 0, tied = 0;
    for (size_t c = 0; c < ranking->count; c++)
        best = ranking->value[c] > ranking->value[best] || isnan(ranking->value[best]) ? c : best;
    *best_value = ranking->value[best];
    for (size_t c = 0; c < ranking->count; c++)
        tied += ranking->value[c] == *best_value && rollouts->pull[c] != rollouts->pull[best];
    return tied > 0 || ranking->return_scale == 0;
}

// With a number for beta:  score = R - beta omega (equation 3), less the guard.
// With `auto`:             score = (R - max R) / S - 0.003 ln(1 + omega), less the guard, and among
//                          ties a pull toward the middle of the data.
static void find_scores(Ranking *ranking, const Rollouts *rollouts) {
    double beta = rollouts->task->controller.planner.beta, best = 0;
    double scale = ranking->return_scale > 0 ? ranking->return_scale : 1;
    double pull_weight = best_is_tied(ranking, rollouts, &best) ? PULL_WEIGHT : 0;
    ranking->usable = 0;
    for (size_t c = 0; c < ranking->count; c++) {
        double guard = GUARD_WEIGHT * rollouts->excess[c], omega = rollouts->omega[c];
        double score = isnan(beta) ? (ranking->value[c] - best) / scale - AUTO_BETA * log1p(omega) -
                                         pull_weight * rollouts->pull[c] - guard
                                   : ranking->value[c] - beta * omega - scale * guard;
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
    find_values(ranking, rollouts);
    find_scores(ranking, rollouts);
    sort_plans(ranking);
}

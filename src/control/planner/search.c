#include "control/planner/search.h"

#include <string.h>

enum { MOST_KEPT = 4 };

Sampler sampler_allocate(Rollouts *rollouts, const Feedback *feedback, int threads, Arena *arena) {
    const PlannerSettings *settings = &rollouts->task->controller.planner;
    size_t length = rollouts->horizon * rollouts->model->actions;
    size_t most_kept =
        settings->search == SEARCH_CEM ? 1 : MIN(MOST_KEPT, (settings->population + 7) / 8);
    return (Sampler){
        .settings = settings,
        .rollouts = rollouts,
        .length = length,
        .elites = MAX(1, (size_t)(settings->elite_ratio * (double)settings->population + 0.5)),
        .mean = ALLOCATE(arena, double, length),
        .sd = ALLOCATE(arena, double, length),
        .kept = ALLOCATE(arena, double, most_kept *length),
        .most_kept = most_kept,
        .noise = noise_allocate(rollouts, feedback, threads, arena),
        .weights = ALLOCATE(arena, double, settings->population),
    };
}

static double midpoint(const Sampler *sampler, size_t index) {
    size_t action = index % sampler->rollouts->model->actions;
    return sampler->rollouts->low[action] / 2 + sampler->rollouts->high[action] / 2;
}

void sampler_reset(Sampler *sampler) {
    for (size_t i = 0; i < sampler->length; i++)
        sampler->mean[i] = midpoint(sampler, i);
    sampler->kept_count = 0;
}

void sampler_begin(Sampler *sampler) {
    const Rollouts *rollouts = sampler->rollouts;
    for (size_t i = 0; i < sampler->length; i++) {
        size_t action = i % rollouts->model->actions;
        sampler->sd[i] = (rollouts->high[action] - rollouts->low[action]) / 4;
    }
}

void sampler_draw(const Sampler *sampler, size_t block, int worker) {
    const Rollouts *rollouts = sampler->rollouts;
    noise_draw(&sampler->noise, sampler->mean, sampler->sd, block, worker);

    // The mean comes first, so that it wins ties.
    if (sampler->settings->search == SEARCH_CEM || block > 0)
        return;
    for (size_t i = 0; i < sampler->length; i++) {
        double *plans = rollouts->plans + i * rollouts->stride;
        plans[0] = sampler->mean[i];
        for (size_t k = 0; k < sampler->kept_count; k++)
            plans[1 + k] = sampler->kept[k * sampler->length + i];
    }
}

// Weighs the first plans of the order, and returns how many.
static size_t weigh(Sampler *sampler, const Ranking *ranking) {
    const size_t *order = ranking->order;
    size_t count = MIN(sampler->elites, ranking->usable);

    // While any plan keeps the budgets, none that breaks them may pull the distribution.
    while (ranking->violation[order[0]] == 0 && ranking->violation[order[count - 1]] > 0)
        count--;
    for (size_t k = 0; k < count; k++)
        sampler->weights[k] = 1;
    double best = ranking->score[order[0]], gap = best - ranking->score[order[count - 1]];
    if (sampler->settings->search != SEARCH_MPPI || ranking->violation[order[0]] > 0 || !(gap > 0))
        return count;

    // weight = exp((score - best) / (temperature * gap))
    for (count = 0; count < ranking->usable && ranking->violation[order[count]] == 0; count++)
        sampler->weights[count] =
            exp((ranking->score[order[count]] - best) / (sampler->settings->temperature * gap));
    return count;
}

void sampler_update(Sampler *sampler, const Ranking *ranking) {
    const Rollouts *rollouts = sampler->rollouts;
    const size_t *order = ranking->order;
    size_t count = weigh(sampler, ranking);
    double total = 0, alpha = sampler->settings->alpha;
    for (size_t k = 0; k < count; k++)
        total += sampler->weights[k];

    // If all plans tie there is nothing to learn, and following any would be a random walk.
    bool informative = ranking_prefers(ranking, order[0], order[ranking->count - 1]);
    sampler->kept_count = MIN(sampler->most_kept, count);
    for (size_t i = 0; i < sampler->length; i++) {
        const double *plans = rollouts->plans + i * rollouts->stride;
        for (size_t k = 0; k < sampler->kept_count; k++)
            sampler->kept[k * sampler->length + i] = plans[order[k]];
        if (!informative)
            continue;
        double mean = 0, variance = 0;
        for (size_t k = 0; k < count; k++)
            mean += sampler->weights[k] / total * plans[order[k]];
        for (size_t k = 0; k < count; k++)
            variance += sampler->weights[k] / total * square(plans[order[k]] - mean);
        size_t action = i % rollouts->model->actions;
        sampler->mean[i] = clamp(alpha * sampler->mean[i] + (1 - alpha) * mean,
                                 rollouts->low[action], rollouts->high[action]);
        if (sampler->settings->search != SEARCH_MPPI)
            sampler->sd[i] = sqrt(alpha * square(sampler->sd[i]) + (1 - alpha) * variance);
    }
}

// PETS ends the shifted plan at the midpoint. The others end it with the mean of its second half,
// which is what a set point needs; the last step alone hardly affects a score, so it is mostly
// noise.
void sampler_shift(Sampler *sampler) {
    size_t actions = sampler->rollouts->model->actions, rest = sampler->length - actions;
    size_t steps = (sampler->rollouts->horizon + 1) / 2;
    for (size_t k = 0; k <= sampler->kept_count; k++) {
        double *plan = k ? sampler->kept + (k - 1) * sampler->length : sampler->mean;
        double *half = plan + sampler->length - steps * actions;
        memmove(plan, plan + actions, rest * sizeof *plan);
        for (size_t a = 0; a < actions; a++)
            plan[rest + a] = sampler->settings->search == SEARCH_CEM
                                 ? midpoint(sampler, a)
                                 : summarise(half + a, steps, actions).mean;
    }
}

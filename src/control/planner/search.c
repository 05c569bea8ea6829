#include "control/planner/search.h"

#include "core/random.h"

#include <string.h>

enum { MOST_KEPT = 4 };

static size_t draws_for_block(const Sampler *sampler) {
    return round_up(sampler->length * sampler->rollouts->width, NORMAL_GROUP);
}

// `cem` draws white noise of one size. The others mix sizes from bold to fine, so that one
// population both explores and holds a set point, and mix slow changes with quick ones.
static void colour_noise(Sampler *sampler) {
    const double golden = 0.6180339887498949, root_two = 1.4142135623730951;
    bool white = sampler->settings->search == SEARCH_CEM;
    double horizon = (double)sampler->rollouts->horizon;
    for (size_t c = 0; c < sampler->rollouts->stride; c++) {
        double size = fmod((double)c * golden, 1), pace = fmod((double)c * root_two, 1);
        double correlation_steps = 0.05 * horizon * pow(10, pace);
        sampler->amplitude[c] = white ? 1 : 2 * pow(0.02, size);
        sampler->memory[c] = white ? 0 : exp(-1 / correlation_steps);
    }
}

Sampler sampler_allocate(Rollouts *rollouts, int threads, Arena *arena) {
    const PlannerSettings *settings = &rollouts->task->controller.planner;
    size_t length = rollouts->horizon * rollouts->model->actions;
    size_t most_kept =
        settings->search == SEARCH_CEM ? 1 : MIN(MOST_KEPT, (settings->population + 7) / 8);
    Sampler sampler = {
        .settings = settings,
        .rollouts = rollouts,
        .length = length,
        .elites = MAX(1, (size_t)(settings->elite_ratio * (double)settings->population + 0.5)),
        .mean = ALLOCATE(arena, double, length),
        .sd = ALLOCATE(arena, double, length),
        .kept = ALLOCATE(arena, double, most_kept *length),
        .most_kept = most_kept,
        .amplitude = ALLOCATE(arena, double, rollouts->stride),
        .memory = ALLOCATE(arena, double, rollouts->stride),
        .weights = ALLOCATE(arena, double, settings->population),
    };
    sampler.draws = ALLOCATE(arena, float, (size_t)threads *draws_for_block(&sampler));
    if (!arena->exhausted)
        colour_noise(&sampler);
    return sampler;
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

static void truncate_draws(float *draws, size_t count, Random random) {
    for (size_t i = 0; i < count; i++)
        if (fabsf(draws[i]) > 2)
            draws[i] = (float)random_truncated_normal(&random);
}

// noise[t] = memory noise[t - 1] + sqrt(1 - memory^2) draw[t]
VECTORISED static void shape_plans(const Sampler *sampler, const float *draws, size_t first) {
    const Rollouts *rollouts = sampler->rollouts;
    size_t actions = rollouts->model->actions;
    for (size_t a = 0; a < actions; a++)
        for (size_t lane = 0; lane < rollouts->width; lane += LANES) {
            const double *memory = sampler->memory + first + lane;
            const double *amplitude = sampler->amplitude + first + lane;
            double noise[LANES], fresh[LANES], low = rollouts->low[a], high = rollouts->high[a];
            for (size_t c = 0; c < LANES; c++) {
                noise[c] = 0;
                fresh[c] = sqrt(1 - memory[c] * memory[c]);
            }
            for (size_t i = a; i < sampler->length; i += actions) {
                double *restrict plan = rollouts->plans + i * rollouts->stride + first + lane;
                const float *draw = draws + i * rollouts->width + lane;
                double mean = sampler->mean[i], sd = sampler->sd[i];
                for (size_t c = 0; c < LANES; c++) {
                    noise[c] = i == a ? draw[c] : memory[c] * noise[c] + fresh[c] * draw[c];
                    plan[c] = clamp(mean + sd * amplitude[c] * noise[c], low, high);
                }
            }
        }
}

void sampler_draw(const Sampler *sampler, size_t block, int worker) {
    const Rollouts *rollouts = sampler->rollouts;
    size_t count = draws_for_block(sampler), groups = count / NORMAL_GROUP;
    float *draws = sampler->draws + (size_t)worker * count;
    uint64_t key = random_key(rollouts->key, RANDOM_PLANS, 0);
    kernels()->normals(key, block * groups, groups, draws);
    if (sampler->settings->search == SEARCH_CEM)
        truncate_draws(draws, count, random_stream(key, RANDOM_PLANS, block));
    shape_plans(sampler, draws, block * rollouts->width);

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

// PETS ends the shifted plan at the midpoint. The others repeat its last step, which a set point
// is more likely to need.
void sampler_shift(Sampler *sampler) {
    size_t actions = sampler->rollouts->model->actions, rest = sampler->length - actions;
    for (size_t k = 0; k <= sampler->kept_count; k++) {
        double *plan = k ? sampler->kept + (k - 1) * sampler->length : sampler->mean;
        memmove(plan, plan + actions, rest * sizeof *plan);
        for (size_t i = rest; sampler->settings->search == SEARCH_CEM && i < sampler->length; i++)
            plan[i] = midpoint(sampler, i);
    }
}

#include "control/planner/search.h"

#include <string.h>

enum { MOST_KEPT = 4 };

static size_t tracked(const Rollouts *rollouts) {
    return rollouts->model->states + rollouts->model->history;
}

Sampler sampler_allocate(Rollouts *rollouts, const double *gains, int threads, Arena *arena) {
    const PlannerSettings *settings = &rollouts->task->controller.planner;
    size_t length = rollouts->horizon * rollouts->model->actions;
    size_t size =
        length + (settings->search == SEARCH_CEM ? 0 : rollouts->horizon * tracked(rollouts));
    size_t most_kept =
        settings->search == SEARCH_CEM ? 1 : MIN(MOST_KEPT, (settings->population + 7) / 8);
    return (Sampler){
        .settings = settings,
        .rollouts = rollouts,
        .length = length,
        .size = size,
        .population = settings->population,
        .iterations = settings->iterations,
        .mean = ALLOCATE(arena, double, size),
        .last_centre = ALLOCATE(arena, double, length),
        .sd = ALLOCATE(arena, double, length),
        .kept = ALLOCATE(arena, double, most_kept *size),
        .most_kept = most_kept,
        .noise = noise_allocate(rollouts, gains, threads, arena),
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

// With no earlier plan, the path is to stay put. Otherwise it follows an angle that has wrapped.
static void anchor_path(const Sampler *sampler, const double *state, double *path) {
    const Task *task = sampler->rollouts->task;
    size_t width = tracked(sampler->rollouts);
    for (size_t i = 0; i < width; i++) {
        bool is_angle = i < task->state.count && task->is_angle[i];
        double turns = is_angle ? round((state[i] - path[i]) / (2 * M_PI)) : 0;
        for (size_t at = i; at < sampler->size - sampler->length; at += width)
            path[at] = sampler->kept_count ? path[at] + 2 * M_PI * turns : state[i];
    }
}

void sampler_begin(Sampler *sampler, const double *state) {
    sampler->updates = 0;
    const Rollouts *rollouts = sampler->rollouts;
    if (sampler->size > sampler->length)
        anchor_path(sampler, state, sampler->mean + sampler->length);
    for (size_t i = 0; i < sampler->length; i++) {
        size_t action = i % rollouts->model->actions;
        sampler->sd[i] = (rollouts->high[action] - rollouts->low[action]) / 4;
    }
}

// The last third of `icem`'s iterations refine the best plan, which is the one that will be taken.
static const double *centre_now(const Sampler *sampler) {
    bool refining =
        sampler->settings->search == SEARCH_ICEM && 3 * sampler->updates >= 2 * sampler->iterations;
    return refining ? sampler->kept : sampler->mean;
}

// A good direction is often better followed further, or less far, than the draws happened to go.
// These are multiples of the last step from the centre to the new mean, or to the best plan.
static const struct {
    bool to_best;
    double multiple;
} STRIDES[] = {{false, 2}, {true, 0.5}, {false, 4}, {true, 2}, {false, 1.5}, {true, 4}, {false, 8}};

// Smooth noise cannot undo a zigzag, so the best plan is also tried with this share of it taken
// out.
static const double SMOOTHINGS[] = {1, 0.4};

static size_t variant_count(const Sampler *sampler) {
    return sampler->updates ? MIN(COUNT_OF(SMOOTHINGS) + COUNT_OF(STRIDES), sampler->population / 7)
                            : 0;
}

static double variant(const Sampler *sampler, size_t k, size_t i) {
    const double *best = sampler->kept;
    if (k >= COUNT_OF(SMOOTHINGS)) {
        k -= COUNT_OF(SMOOTHINGS);
        double from = sampler->last_centre[i];
        return from + STRIDES[k].multiple * ((STRIDES[k].to_best ? best : sampler->mean)[i] - from);
    }
    size_t actions = sampler->rollouts->model->actions;
    double before = best[i < actions ? i : i - actions],
           after = best[i + actions < sampler->length ? i + actions : i];
    return best[i] + SMOOTHINGS[k] * (before - 2 * best[i] + after) / 4;
}

// Chosen plans are tried as they are, but for those kept from the last decision, which were made
// for a state that did not quite come.
void sampler_aim(const Sampler *sampler) {
    Rollouts *rollouts = sampler->rollouts;
    size_t exact = sampler->updates ? 1 + sampler->kept_count + variant_count(sampler) : 1;
    rollouts->reference =
        sampler->size > sampler->length ? centre_now(sampler) + sampler->length : NULL;
    for (size_t c = 0; c < round_up(sampler->population, rollouts->width); c++)
        rollouts->steering[c] = c >= exact;
}

// Puts plans that are not random at the front. The mean comes first, so that it wins ties.
static void add_chosen_plans(const Sampler *sampler) {
    const Rollouts *rollouts = sampler->rollouts;
    size_t variants = variant_count(sampler);
    for (size_t i = 0; i < sampler->length; i++) {
        double *plan = rollouts->plans + i * rollouts->stride;
        size_t action = i % rollouts->model->actions;
        *plan++ = sampler->mean[i];
        for (size_t k = 0; k < sampler->kept_count; k++)
            *plan++ = sampler->kept[k * sampler->size + i];
        for (size_t k = 0; k < variants; k++)
            *plan++ = clamp(variant(sampler, k, i), rollouts->low[action], rollouts->high[action]);
    }
}

void sampler_draw(const Sampler *sampler, size_t block, int worker) {
    bool last = sampler->updates > 0 && sampler->updates + 1 == sampler->iterations;
    noise_draw(&sampler->noise, centre_now(sampler), sampler->sd, last, block, worker);
    if (sampler->settings->search != SEARCH_CEM && block == 0)
        add_chosen_plans(sampler);
}

// Weighs the first plans of the order, and returns how many.
static size_t weigh(Sampler *sampler, const Ranking *ranking) {
    const size_t *order = ranking->order;
    size_t elites = (size_t)(sampler->settings->elite_ratio * (double)ranking->count + 0.5);
    size_t count = MIN(MAX(elites, 1), ranking->usable);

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
    memcpy(sampler->last_centre, centre_now(sampler), sampler->length * sizeof(double));
    sampler->updates++;
    for (size_t i = 0; i < sampler->size; i++) {
        const double *plans = rollouts->plans + i * rollouts->stride;

        for (size_t k = 0; k < sampler->kept_count; k++)
            sampler->kept[k * sampler->size + i] = plans[order[k]];
        if (!informative)
            continue;
        double mean = 0, variance = 0;
        for (size_t k = 0; k < count; k++)
            mean += sampler->weights[k] / total * plans[order[k]];
        sampler->mean[i] = alpha * sampler->mean[i] + (1 - alpha) * mean;
        if (i >= sampler->length)
            continue;
        for (size_t k = 0; k < count; k++)
            variance += sampler->weights[k] / total * square(plans[order[k]] - mean);
        size_t action = i % rollouts->model->actions;
        sampler->mean[i] = clamp(sampler->mean[i], rollouts->low[action], rollouts->high[action]);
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
        double *plan = k ? sampler->kept + (k - 1) * sampler->size : sampler->mean;
        double *half = plan + sampler->length - steps * actions;
        memmove(plan, plan + actions, rest * sizeof *plan);
        for (size_t a = 0; a < actions; a++)
            plan[rest + a] = sampler->settings->search == SEARCH_CEM
                                 ? midpoint(sampler, a)
                                 : summarise(half + a, steps, actions).mean;
    }
    size_t width = tracked(sampler->rollouts);
    double *path = sampler->mean + sampler->length;
    if (sampler->size > sampler->length)
        memmove(path, path + width, (sampler->size - sampler->length - width) * sizeof *path);
}

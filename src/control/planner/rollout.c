#include "control/planner/rollout.h"

#include "control/planner/ending.h"
#include "control/planner/rollout_work.h"
#include "core/random.h"
#include "data/observer.h"

#include <string.h>

// One block on its way. `first` is the index of its first plan.
typedef struct {
    const Rollouts *all;
    RolloutWork *work;
    size_t index, first, width, lanes, states, actions;
} Block;

// Gives every particle of a plan the plan's value, in each of `count` rows.
VECTORISED static void fan_out(const Block *block, const double *rows, size_t count,
                               double *restrict particles) {
    size_t width = block->width, lanes = block->lanes;
    for (size_t r = 0; r < count; r++, rows += block->all->stride)
        for (size_t lane = 0; lane < lanes; lane += width)
            for (size_t c = 0; c < width; c++)
                particles[r * lanes + lane + c] = rows[block->first + c];
}

// action = plan - gains (path - reference), which is written back as the plan.
VECTORISED static void steer(const Block *block, size_t t) {
    const Rollouts *all = block->all;
    size_t tracked = block->states + all->model->history, stride = all->stride;
    double *path = all->paths + t * tracked * stride + block->first;
    for (size_t i = 0; i < tracked; i++) {
        const double *values =
            i >= block->states
                ? block->work->action + (block->actions + i - block->states) * block->lanes
            : t == 0 ? block->work->state + i * block->lanes
                     : block->work->mean + i * block->width;
        memcpy(path + i * stride, values, block->width * sizeof *path);
    }
    for (size_t a = 0; a < block->actions; a++)
        for (size_t lane = 0; lane < block->width; lane += LANES) {
            const double *gains = all->gains + a * tracked * stride + block->first + lane;
            const double *steering = all->steering + block->first + lane;
            double *restrict plan =
                all->plans + (t * block->actions + a) * stride + block->first + lane;
            double change[LANES] = {0}, low = all->low[a], high = all->high[a];
            for (size_t i = 0; i < tracked; i++)
                for (size_t c = 0; c < LANES; c++)
                    change[c] += gains[i * stride + c] * clamp(path[i * stride + lane + c] -
                                                                   all->reference[t * tracked + i],
                                                               -1e100, 1e100);
            for (size_t c = 0; c < LANES; c++)
                plan[c] = clamp(plan[c] - steering[c] * change[c], low, high);
        }
}

// Brings each action within `max_rate` of the one before it, and writes that back as the plan.
VECTORISED static void limit_rates(const Block *block, size_t t) {
    const Rollouts *all = block->all;
    for (size_t a = 0; a < block->actions; a++) {
        const Action *bounds = &all->task->action.items[a];
        double *plan = all->plans + (t * block->actions + a) * all->stride + block->first;
        const double *before = t ? plan - block->actions * all->stride : NULL;
        double most = task_max_change(all->task, a);
        for (size_t c = 0; !isnan(bounds->max_rate) && c < block->width; c++) {
            double last = before ? before[c] : all->last_action[a];
            plan[c] = clamp(clamp(plan[c], last - most, last + most), bounds->min, bounds->max);
        }
    }
}

// With fewer particles than members, the members take turns from one rollout to the next.
static void choose_members(const Block *block, size_t t) {
    const Rollouts *all = block->all;
    size_t members = all->model->members;
    if (all->task->controller.planner.propagation == PROPAGATION_TS1) {
        Random random =
            random_stream(all->key, RANDOM_MEMBER_CHOICE, block->index * all->horizon + t);
        for (size_t p = 0; p < all->particles; p++)
            block->work->members[p] = random_below(&random, members);
    } else if (t == 0) {
        size_t turn = all->particles < members ? all->key % members : 0;
        for (size_t g = 0; g < all->spread.groups; g++)
            for (size_t p = all->spread.first[g]; p < all->spread.first[g + 1]; p++)
                block->work->members[p] = (g + turn) % members;
    }
}

// Writes the changes into `next`. At the first step a member's particles are all alike.
static void predict(const Block *block, size_t t) {
    const Model *model = block->all->model;
    RolloutWork *work = block->work;
    size_t width = block->width, particles = block->all->particles;
    for (size_t p = 0, end = 0; p < particles; p = end) {
        while (end < particles && work->members[end] == work->members[p])
            end++;
        size_t at = p * width;
        block->all->predict(model, work->members[p],
                            &(Prediction){t == 0 ? width : (end - p) * width, block->lanes,
                                          work->state + at, work->action + at, work->next + at,
                                          block->all->sample_noise ? work->noise_sd + at : NULL},
                            work->model_scratch);
        for (size_t s = 0; t == 0 && s < block->states; s++, at += block->lanes)
            for (size_t copy = at + width; copy < at + (end - p) * width; copy += width) {
                memcpy(work->next + copy, work->next + at, width * sizeof(double));
                memcpy(work->noise_sd + copy, work->noise_sd + at, width * sizeof(double));
            }
    }
}

// Takes the mean out of each member's draws and restores their variance. Every particle's noise is
// still standard normal, but the members' averages now differ only as the members do.
static inline void centre_draws(const Block *block, float *draws) {
    const SpreadRule *rule = &block->all->spread;
    for (size_t g = 0; g < rule->groups; g++) {
        size_t count = rule->first[g + 1] - rule->first[g];
        float share = 1 / (float)count, stretch = count > 1 ? 1 / sqrtf(1 - share) : 1;
        for (size_t lane = 0; count > 1 && lane < block->width; lane += LANES) {
            float *group = draws + rule->first[g] * block->width + lane, mean[LANES] = {0};
            for (size_t p = 0; p < count; p++)
                for (size_t c = 0; c < LANES; c++)
                    mean[c] += share * group[p * block->width + c];
            for (size_t p = 0; p < count; p++)
                for (size_t c = 0; c < LANES; c++)
                    group[p * block->width + c] = stretch * (group[p * block->width + c] - mean[c]);
        }
    }
}

// next = state + change + noise_sd * N(0, 1)
VECTORISED static void advance(const Block *block, size_t t) {
    const RolloutWork *work = block->work;
    size_t count = block->states * block->lanes;
    double *restrict next = work->next;
    if (block->all->sample_noise) {
        size_t groups = round_up(count, NORMAL_GROUP) / NORMAL_GROUP;
        kernels()->normals(block->all->key, (block->index * block->all->horizon + t) * groups,
                           groups, work->draws);
        for (size_t s = 0; !block->all->spread.total && s < block->states; s++)
            centre_draws(block, work->draws + s * block->lanes);
        for (size_t i = 0; i < count; i++)
            next[i] += work->noise_sd[i] * work->draws[i];
    }
    history_advance(block->all->task, next, block->lanes, block->lanes, work->action);
    for (size_t i = 0; i < count; i++)
        next[i] += work->state[i];
}

// The step that terminates still earns its reward. Later ones earn nothing.
VECTORISED static void earn(const Block *block) {
    const Rollouts *all = block->all;
    const Task *task = all->task;
    RolloutWork *work = block->work;
    size_t width = block->width, lanes = block->lanes;
    for (size_t s = 0; s < block->states; s++) {
        work->inputs[s] = work->state + s * lanes;
        work->inputs[next_slot(task) + s] = work->next + s * lanes;
    }
    for (size_t a = 0; a < block->actions; a++)
        work->inputs[action_slot(task) + a] = work->action + a * lanes;
    task_reward(task, work->inputs, all->parameters, lanes, work->formula_scratch, work->reward);
    formula_evaluate(&task->terminate.formula, work->inputs, all->parameters, lanes,
                     work->formula_scratch, work->ended);

    for (size_t p = 0; p < all->particles; p++) {
        double *restrict returns = all->returns + p * all->stride + block->first;
        double *restrict lost = all->lost + p * all->stride + block->first;
        double *restrict lowest = all->lowest_reward + block->first;
        double *restrict highest = all->highest_reward + block->first;
        double *restrict alive = work->alive + p * width;
        const double *rewards = work->reward + p * width, *ended = work->ended + p * width;
#pragma omp simd
        for (size_t c = 0; c < width; c++) {
            double reward = rewards[c], was_alive = alive[c], least = lowest[c], most = highest[c];
            reward = was_alive != 0 ? reward : 0;
            returns[c] += reward;
            lost[c] += 1 - was_alive;
            lowest[c] = MIN(reward, least);
            reward = ended[c] != 0 ? 0 : reward;
            highest[c] = MAX(reward, most);
            alive[c] = ended[c] != 0 ? 0 : was_alive;
        }
    }
}

// omega = mean over steps and states of variance / normaliser (equation 2)
VECTORISED static void measure_spread(const Block *block, size_t t) {
    const Rollouts *all = block->all;
    const RolloutWork *work = block->work;
    double *restrict omega = all->omega + block->first;
    size_t width = block->width;
    for (size_t s = 0; s < block->states; s++) {
        size_t cell = t * block->states + s;
        spread_measure(&all->spread, work->next + s * block->lanes, work->mean + s * width,
                       work->variance);
        double usual = all->normaliser[cell] * (double)(all->horizon * block->states);
        double weight = usual > 0 ? 1 / usual : 0;
        for (size_t c = 0; c < width; c++)
            omega[c] += weight * work->variance[c];
        if (all->variances)
            memcpy(all->variances + cell * all->stride + block->first, work->variance,
                   width * sizeof(double));
        if (all->path && block->index == 0)
            all->path[cell] = work->mean[s * width];
    }
}

static void locate(const Block *block, size_t first_axis, size_t axes, const double *rows,
                   size_t stride) {
    for (size_t i = 0; i < axes; i++)
        coverage_locate(block->all->coverage, first_axis + i, rows + i * stride, block->width,
                        block->work->coordinates + (first_axis + i) * block->width);
}

// The guard follows the mean of a plan's particles: the action where it is taken, then the state
// that it leads to.
VECTORISED static void measure_coverage(const Block *block, size_t t) {
    const Rollouts *all = block->all;
    const double *coordinates = block->work->coordinates;
    double *excess = all->excess + block->first, *restrict pull = all->pull + block->first;
    size_t width = block->width;
    double before_step[WIDEST_BLOCK], before_state[WIDEST_BLOCK];
    if (all->trail)
        memcpy(before_step, excess, width * sizeof *excess);
    if (all->guard) {
        if (t == 0)
            locate(block, 0, block->states, block->work->state, block->lanes);
        locate(block, block->states, block->actions, block->work->action, block->lanes);
        coverage_add_actions(all->coverage, coordinates, width, excess);
    }
    locate(block, 0, block->states, block->work->mean, width);
    if (all->trail)
        memcpy(before_state, excess, width * sizeof *excess);
    if (all->guard)
        coverage_add_states(all->coverage, coordinates, all->steered, width, excess);
    if (all->trail)
        trail_record(all, block->work, block->first, t, before_step, before_state);
    for (size_t s = 0; all->measures_pull && s < block->states; s++) {
        const Axis *axis = &all->coverage->axes[s];
        double centre = axis->mean, weight = 1 / square(axis->sd);
        if (all->steered[s] && axis->sd > 0 && !coverage_is_periodic(all->coverage, s))
            for (size_t c = 0; c < width; c++)
                pull[c] += weight * square(coordinates[s * width + c] - centre);
    }
}

static void begin(const Block *block) {
    const Rollouts *all = block->all;
    size_t bytes = block->width * sizeof(double);
    double *const rows[] = {all->lowest_reward, all->highest_reward, all->omega, all->excess,
                            all->pull};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        memset(rows[i] + block->first, 0, bytes);
    for (size_t p = 0; p < all->particles; p++) {
        memset(all->returns + p * all->stride + block->first, 0, bytes);
        memset(all->lost + p * all->stride + block->first, 0, bytes);
    }
    for (size_t i = 0; i < block->lanes; i++)
        block->work->alive[i] = 1;
    fan_out(block, all->starts, block->states, block->work->state);
    fan_out(block, all->starts + block->states * all->stride, all->model->history,
            block->work->action + block->actions * block->lanes);
    risk_begin(&all->limits, &block->work->risk);
}

void rollouts_run(void *context, size_t index, int worker) {
    Rollouts *rollouts = context;
    RolloutWork *work = &rollouts->workers[worker];
    size_t width = rollouts->width, first = index * width;
    Block block = {rollouts,
                   work,
                   index,
                   first,
                   width,
                   width * rollouts->particles,
                   rollouts->model->states,
                   rollouts->model->actions};
    begin(&block);
    for (size_t t = 0; t < rollouts->horizon; t++) {
        if (deadline_passed(rollouts->deadline))
            return;
        if (rollouts->reference)
            steer(&block, t);
        if (rollouts->last_action)
            limit_rates(&block, t);
        fan_out(&block, rollouts->plans + t * block.actions * rollouts->stride, block.actions,
                work->action);
        choose_members(&block, t);
        predict(&block, t);
        advance(&block, t);
        risk_step(&rollouts->limits, &work->risk, t, work->state, work->next, work->alive,
                  rollouts->parameters);
        earn(&block);
        measure_spread(&block, t);
        if (rollouts->guard || rollouts->measures_pull)
            measure_coverage(&block, t);
        double *left = work->state;
        work->state = work->next;
        work->next = left;
    }
    risk_finish(&rollouts->limits, &work->risk, rollouts->violation + first,
                rollouts->broken + first);
    for (size_t c = first; c < first + width; c++) {
        rollouts->excess[c] /= (double)rollouts->horizon;
        rollouts->pull[c] /= (double)(rollouts->horizon * block.states);
    }
}

#include "control/planner/noise.h"

#include "core/random.h"

#include <string.h>

static size_t draws_for_block(const Rollouts *rollouts) {
    return round_up(rollouts->horizon * rollouts->model->actions * rollouts->width, NORMAL_GROUP);
}

static size_t scratch_for_block(const Rollouts *rollouts) {
    return 2 * (rollouts->model->states + rollouts->model->history + rollouts->model->actions) *
           LANES;
}

// Multiples of an irrational number cover 0 to 1 evenly, however many are taken.
static double even_share(size_t plan, double irrational) {
    return fmod((double)plan * irrational, 1);
}

// One population must both explore and hold a set point, so it mixes sizes from bold to fine, quick
// changes with slow ones, and each level of feedback with none.
static void vary(Noise *noise, const Feedback *feedback) {
    const Rollouts *rollouts = noise->rollouts;
    size_t cells = rollouts->model->actions * feedback->states;
    double horizon = (double)rollouts->horizon;
    for (size_t c = 0; c < rollouts->stride; c++) {
        double correlation_steps = horizon / 20 * pow(10, even_share(c, 0.5698402909980532));
        double cut = even_share(c, 0.6180339887498949);
        noise->habits[c] = (Habit){.amplitude = 2 * pow(0.01, even_share(c, 0.7548776662466927)),
                                   .memory = exp(-1 / correlation_steps),
                                   .late_start = floor(cut * horizon),
                                   .early_end = pow(horizon / 2, cut)};
        size_t level = c % (FEEDBACK_LEVELS + 1);
        for (size_t i = 0; level < FEEDBACK_LEVELS && i < cells; i++)
            noise->gains[i * rollouts->stride + c] = feedback->gains[level * cells + i];
    }
}

Noise noise_allocate(const Rollouts *rollouts, const Feedback *feedback, int threads,
                     Arena *arena) {
    const Model *model = rollouts->model;
    Noise noise = {
        .rollouts = rollouts,
        .white = rollouts->task->controller.planner.search == SEARCH_CEM,
        .dynamics = feedback->dynamics,
        .habits = ALLOCATE(arena, Habit, rollouts->stride),
        .gains = ALLOCATE(arena, double, model->actions * feedback->states * rollouts->stride),
        .draws = ALLOCATE(arena, float, (size_t)threads *draws_for_block(rollouts)),
        .scratch = ALLOCATE(arena, double, (size_t)threads *scratch_for_block(rollouts)),
    };
    if (!arena->exhausted)
        vary(&noise, feedback);
    return noise;
}

static void draw_white(const Rollouts *rollouts, const double *mean, const double *sd,
                       const float *draws, size_t first, Random random) {
    size_t actions = rollouts->model->actions;
    for (size_t i = 0; i < rollouts->horizon * actions; i++)
        for (size_t c = first; c < first + rollouts->width; c++, draws++) {
            double draw = fabsf(*draws) <= 2 ? *draws : random_truncated_normal(&random);
            rollouts->plans[i * rollouts->stride + c] = clamp(
                mean[i] + sd[i] * draw, rollouts->low[i % actions], rollouts->high[i % actions]);
        }
}

// Adds up `count` rows of LANES values, each times one weight or times a row of them.
static inline void combine(const double *rows, size_t count, const double *weights, size_t stride,
                           size_t lane_step, double *restrict sums) {
    double total[LANES] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < LANES; c++)
            total[c] += weights[i * stride + c * lane_step] * rows[i * LANES + c];
    for (size_t c = 0; c < LANES; c++)
        sums[c] = clamp(total[c], -1e6, 1e6);
}

// The habits of LANES plans, laid out for vector instructions.
typedef struct {
    double amplitude[LANES], memory[LANES], fresh[LANES];
    double from[LANES], until[LANES]; // the steps in which a plan strays
    double least_sd[LANES];           // as a share of the action's range
} Lanes;

// Of five plans, one changes only its end and two only their start, which lets one part improve
// without spoiling the other. Only the first action is taken, so a decision's last draw gives the
// start a third, and changes to it stay bold however narrow the search has become. Before that, two
// in three of the plans without feedback stray far throughout, to find a better way altogether.
static Lanes spread_habits(const Noise *noise, size_t first, bool last) {
    Lanes lanes;
    for (size_t c = 0; c < LANES; c++) {
        const Habit *habit = &noise->habits[first + c];
        size_t plan = first + c, levels = FEEDBACK_LEVELS + 1;
        bool scout = !last && plan % levels == FEEDBACK_LEVELS && plan / levels % 3 != 0;
        bool late = !scout && plan % 5 == 0, early = !scout && plan % 5 >= (last ? 2 : 3);
        lanes.amplitude[c] = scout ? 2.5 * cbrt(habit->amplitude) : habit->amplitude;
        lanes.memory[c] = habit->memory;
        lanes.fresh[c] = sqrt(1 - square(habit->memory));
        lanes.from[c] = late ? habit->late_start : 0;
        lanes.until[c] = early ? habit->early_end : INFINITY;
        lanes.least_sd[c] = early || scout ? 0.5 : 0;
    }
    return lanes;
}

// wander = memory wander + sqrt(1 - memory^2) draw,  plan = mean + amplitude sd wander - gain
// drift, where drift is how far the sketch says that the state has come from the mean plan's.
VECTORISED static void draw_shaped(const Noise *noise, const double *mean, const double *sd,
                                   const float *draws, size_t first, bool last, double *scratch) {
    const Rollouts *rollouts = noise->rollouts;
    size_t states = rollouts->model->states + rollouts->model->history,
           actions = rollouts->model->actions;
    size_t inputs = states + actions, stride = rollouts->stride;
    double *drift = scratch, *next = drift + inputs * LANES, *wander = next + states * LANES;
    double correction[LANES];
    Lanes lanes = spread_habits(noise, first, last);
    memset(drift, 0, states * LANES * sizeof *drift);

    for (size_t t = 0, i = 0; t < rollouts->horizon; t++) {
        for (size_t a = 0; a < actions; a++, i++, draws += rollouts->width) {
            double span = rollouts->coverage->axes[rollouts->model->states + a].span,
                   scale = span > 0 ? 1 / span : 0;
            double low = rollouts->low[a], high = rollouts->high[a], centre = mean[i], size = sd[i];
            double *plan = rollouts->plans + i * stride + first, *own = wander + a * LANES;
            double *change = drift + (states + a) * LANES;
            combine(drift, states, noise->gains + a * states * stride + first, stride, 1,
                    correction);
#pragma omp simd
            for (size_t c = 0; c < LANES; c++) {
                double carried = lanes.memory[c] * own[c] + lanes.fresh[c] * draws[c];
                double reach = lanes.amplitude[c] * MAX(size, lanes.least_sd[c] * (high - low));
                reach = (double)t >= lanes.from[c] ? reach : 0;
                reach = (double)t < lanes.until[c] ? reach : 0;
                own[c] = t == 0 ? draws[c] : carried;
                plan[c] = clamp(centre + reach * own[c] - span * correction[c], low, high);
                change[c] = (plan[c] - centre) * scale;
            }
        }
        for (size_t s = 0; s < states; s++)
            combine(drift, inputs, noise->dynamics + s * inputs, 1, 0, next + s * LANES);
        memcpy(drift, next, states * LANES * sizeof *drift);
    }
}

void noise_draw(const Noise *noise, const double *mean, const double *sd, bool last, size_t block,
                int worker) {
    const Rollouts *rollouts = noise->rollouts;
    size_t count = draws_for_block(rollouts), groups = count / NORMAL_GROUP;
    size_t first = block * rollouts->width;
    float *draws = noise->draws + (size_t)worker * count;
    uint64_t key = random_key(rollouts->key, RANDOM_PLANS, 0);
    kernels()->normals(key, block * groups, groups, draws);
    if (noise->white)
        draw_white(rollouts, mean, sd, draws, first, random_stream(key, RANDOM_PLANS, block));
    for (size_t lane = 0; !noise->white && lane < rollouts->width; lane += LANES)
        draw_shaped(noise, mean, sd, draws + lane, first + lane, last,
                    noise->scratch + (size_t)worker * scratch_for_block(rollouts));
}

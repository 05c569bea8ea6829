#include "control/planner/noise.h"

#include "core/random.h"

static size_t draws_for_block(const Rollouts *rollouts) {
    return round_up(rollouts->horizon * rollouts->model->actions * rollouts->width, NORMAL_GROUP);
}

// Multiples of an irrational number cover 0 to 1 evenly, however many are taken.
static double even_share(size_t plan, double irrational) {
    return fmod((double)plan * irrational, 1);
}

// One population must both explore and hold a set point, so it mixes sizes from bold to fine, quick
// changes with slow ones, and each level of feedback with none.
static void vary(Noise *noise, const double *gains) {
    const Rollouts *rollouts = noise->rollouts;
    size_t cells = rollouts->model->actions * (rollouts->model->states + rollouts->model->history);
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
            rollouts->gains[i * rollouts->stride + c] = gains[level * cells + i];
    }
}

Noise noise_allocate(const Rollouts *rollouts, const double *gains, int threads, Arena *arena) {
    Noise noise = {
        .rollouts = rollouts,
        .white = rollouts->task->controller.planner.search == SEARCH_CEM,
        .habits = ALLOCATE(arena, Habit, rollouts->stride),
        .draws = ALLOCATE(arena, float, (size_t)threads *draws_for_block(rollouts)),
    };
    if (!arena->exhausted)
        vary(&noise, gains);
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

// wander = memory wander + sqrt(1 - memory^2) draw,  plan = mean + amplitude sd wander
VECTORISED static void draw_shaped(const Noise *noise, const double *mean, const double *sd,
                                   const float *draws, size_t first, bool last) {
    const Rollouts *rollouts = noise->rollouts;
    size_t actions = rollouts->model->actions;
    Lanes lanes = spread_habits(noise, first, last);
    for (size_t a = 0; a < actions; a++) {
        double wander[LANES] = {0}, low = rollouts->low[a], high = rollouts->high[a];
        for (size_t t = 0, i = a; t < rollouts->horizon; t++, i += actions) {
            const float *draw = draws + i * rollouts->width;
            double *plan = rollouts->plans + i * rollouts->stride + first, centre = mean[i],
                   size = sd[i];
#pragma omp simd
            for (size_t c = 0; c < LANES; c++) {
                double carried = lanes.memory[c] * wander[c] + lanes.fresh[c] * draw[c];
                double reach = lanes.amplitude[c] * MAX(size, lanes.least_sd[c] * (high - low));
                reach = (double)t >= lanes.from[c] ? reach : 0;
                reach = (double)t < lanes.until[c] ? reach : 0;
                wander[c] = t == 0 ? draw[c] : carried;
                plan[c] = clamp(centre + reach * wander[c], low, high);
            }
        }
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
        draw_shaped(noise, mean, sd, draws + lane, first + lane, last);
}

#include "control/planner/feedback.h"
#include "control/planner/planner.h"
#include "control/planner/rollout.h"
#include "control/response.h"
#include "core/random.h"

enum { PLANS = 256, FEWEST_STEPS = 20 };

// Uniformly random plans, each from a logged state.
static void draw_plans(Rollouts *rollouts, const Transitions *data) {
    Random random = random_stream(rollouts->task->seed, RANDOM_CALIBRATION, 0);
    rollouts->key = random_key(rollouts->task->seed, RANDOM_CALIBRATION, 1);
    for (size_t c = 0; c < PLANS; c++) {
        const double *state = transition_state(data, random_below(&random, data->count));
        for (size_t s = 0; s < data->states + data->history; s++)
            rollouts->starts[s * PLANS + c] = state[s < data->states ? s : s + data->actions];
        for (size_t i = 0; i < rollouts->horizon * data->actions; i++) {
            double low = rollouts->low[i % data->actions], high = rollouts->high[i % data->actions];
            rollouts->plans[i * PLANS + c] = low + (high - low) * random_uniform(&random);
        }
    }
}

// A hazard's scale is the SD of its margin over the logged states.
static void measure_hazards(const Rollouts *rollouts, double *scratch, double *scales) {
    const Task *task = rollouts->task;
    const double *inputs[2 * MAX_STATES + MAX_ACTIONS] = {0};
    for (size_t s = 0; s < task->state.count; s++)
        inputs[next_slot(task) + s] = rollouts->starts + s * PLANS;
    for (size_t h = 0; h < rollouts->limits.count; h++) {
        double margins[PLANS];
        formula_evaluate(&rollouts->limits.limits[h].margin, inputs, rollouts->parameters, PLANS,
                         scratch, margins);
        double sd = summarise(margins, PLANS, 1).sd;
        scales[h] = sd > 0 && isfinite(sd) ? sd : 1;
    }
}

static prudent_status calibrate(const BuildInput *input, Fitted *fitted, Arena *arena,
                                prudent_error *error) {
    Task *task = &fitted->task;
    Arrays *arrays = &fitted->arrays;
    size_t states = task->state.count, horizon = 0;
    uint8_t *steered = arrays_add(arrays, "controller/steered", ARRAY_BYTE, SHAPE(states));
    TRY(arena_status(&arrays->arena, error));
    TRY(response_measure(fitted, input->data, arena, &horizon, steered, error));

    // Far into an episode that an environment will cut short, plans gather only the model's errors.
    if (task->callbacks.step)
        horizon = MIN(horizon, MAX(task_decisions(task) / 3, FEWEST_STEPS));
    horizon = task->controller.horizon =
        task->controller.horizon ? task->controller.horizon : horizon;
    TRY(feedback_design(fitted, input->data, arena, error));

    Rollouts rollouts;
    int threads = MIN(input->options->threads, PLANS / LANES);
    TRY(rollouts_create(fitted, PLANS, threads, arena, &rollouts, error));
    rollouts.variances = ALLOCATE(arena, double, horizon *states *PLANS);
    rollouts.parameters = task_parameters(task, arena);
    double *scratch = ALLOCATE(arena, double, rollouts.limits.scratch);
    double *normaliser =
        arrays_add(arrays, "controller/normaliser", ARRAY_DOUBLE, SHAPE(horizon, states));
    double *scales =
        arrays_add(arrays, "controller/hazard_scales", ARRAY_DOUBLE, SHAPE(rollouts.limits.count));
    TRY(arena_status(arena, error));
    TRY(arena_status(&arrays->arena, error));

    // The median, because the few rollouts that leave the data would swamp a mean. Where the
    // members differ only by rounding, their spread means nothing.
    draw_plans(&rollouts, input->data);
    work_parallel(threads, rollouts.blocks, rollouts_run, &rollouts);
    for (size_t cell = 0; cell < horizon * states; cell++)
        normaliser[cell] = fmax(quantile(rollouts.variances + cell * PLANS, PLANS, 0.5),
                                square(1e-6 * fitted->coverage.axes[cell % states].span));
    measure_hazards(&rollouts, scratch, scales);
    return PRUDENT_OK;
}

prudent_status planner_calibrate(const BuildInput *input, Fitted *fitted, prudent_error *error) {
    Arena arena = {0};
    prudent_status status = calibrate(input, fitted, &arena, error);
    arena_free(&arena);
    return status;
}

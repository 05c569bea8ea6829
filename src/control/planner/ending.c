#include "control/planner/ending.h"

#include "core/numeric.h"

#include <string.h>

// Where rewards are negative, earning nothing would be a prize. So a lost decision costs twice the
// worst reward, and a goal must earn more than that too, since a failure also cuts costs short.
Ending ending_for(double penalty, size_t horizon, double lowest_reward, double highest_reward) {
    double usual = -2 * lowest_reward, going_on = (double)horizon * highest_reward;
    return (Ending){going_on, penalty == 0 ? -INFINITY : MAX(going_on, usual),
                    isnan(penalty) ? usual : penalty, isnan(penalty) ? 0 : penalty};
}

Ending ending_of_plans(const Rollouts *rollouts, size_t count) {
    double lowest = 0, highest = 0;
    for (size_t c = 0; c < count; c++) {
        if (isfinite(rollouts->lowest_reward[c]))
            lowest = MIN(lowest, rollouts->lowest_reward[c]);
        highest = MAX(highest, rollouts->highest_reward[c]);
    }
    return ending_for(rollouts->task->controller.planner.termination_penalty, rollouts->horizon,
                      lowest, highest);
}

bool reaches_goal(const Rollouts *rollouts, size_t plan, double least_return) {
    for (size_t p = 0, at = plan; p < rollouts->particles; p++, at += rollouts->stride)
        if (!(rollouts->lost[at] > 0 && rollouts->returns[at] > least_return))
            return false;
    return true;
}

static double *trail_row(const Rollouts *rollouts, size_t t, size_t row) {
    return rollouts->trail +
           (t * (rollouts->model->states + TRAIL_EXTRAS) + row) * rollouts->stride;
}

VECTORISED void trail_record(const Rollouts *rollouts, const RolloutWork *work, size_t first,
                             size_t t, const double *before_step, const double *before_state) {
    size_t states = rollouts->model->states, width = rollouts->width;
    for (size_t s = 0; s < states; s++)
        memcpy(trail_row(rollouts, t, s) + first, work->mean + s * width, width * sizeof(double));
    double *restrict of_action = trail_row(rollouts, t, states + TRAIL_ACTION) + first;
    double *restrict of_state = trail_row(rollouts, t, states + TRAIL_STATE) + first;
    double going[WIDEST_BLOCK] = {0}, share = 1 / (double)rollouts->particles;
    for (size_t p = 0; p < rollouts->particles; p++)
        for (size_t c = 0; c < width; c++)
            going[c] += share * work->alive[p * width + c];
    for (size_t c = 0; c < width; c++) {
        of_action[c] = going[c] * (before_state[c] - before_step[c]);
        of_state[c] = going[c] * (rollouts->excess[first + c] - before_state[c]);
    }
}

double trail_excess(const Rollouts *rollouts, size_t plan) {
    size_t states = rollouts->model->states;
    double sum = 0, state[MAX_STATES];
    for (size_t t = 0; t < rollouts->horizon; t++) {
        double of_state = trail_row(rollouts, t, states + TRAIL_STATE)[plan];
        for (size_t s = 0; s < states; s++)
            state[s] = trail_row(rollouts, t, s)[plan];
        sum += trail_row(rollouts, t, states + TRAIL_ACTION)[plan];
        if (of_state != 0 && !coverage_contains(rollouts->coverage, state))
            sum += of_state;
    }
    return sum / (double)rollouts->horizon;
}

#include "control/response.h"

#include "data/observer.h"

#include <string.h>
enum { STARTS = 8, STEPS = 100, SHORTEST_HORIZON = 40 };

// From logged states, holds one action at each end of its logged range. `response`,
// [STEPS][states], keeps the largest median gap that opens between the two, as a share of the
// state's range.
static prudent_status hold_action(const Fitted *fitted, const Transitions *data, size_t held,
                                  double *rows, double *response, prudent_error *error) {
    const Axis *axes = fitted->coverage.axes;
    size_t states = data->states, actions = data->actions + data->history;
    double *state = rows, *next = state + 2UL * STARTS * states,
           *action = next + 2UL * STARTS * states;
    for (size_t i = 0; i < 2UL * STARTS; i++) {
        size_t row = (i | 1) * data->count / (2UL * STARTS);
        memcpy(state + i * states, transition_state(data, row), states * sizeof *state);
        memcpy(action + i * actions, transition_action(data, row), actions * sizeof *action);
        for (size_t a = 0; a < data->actions; a++) {
            double coordinate = a == held ? (double)(i % 2) : axes[states + a].mean;
            action[i * actions + a] =
                axes[states + a].centre + (coordinate - 0.5) * axes[states + a].span;
        }
    }
    for (size_t t = 0; t < STEPS; t++) {
        TRY(model_forecast(
            &fitted->model,
            &(Forecast){2UL * STARTS, state, action, states, actions, next, NULL, NULL}, error));
        for (size_t i = 0; i < 2UL * STARTS * states; i++)
            state[i] = next[i] - state[i];
        for (size_t i = 0; i < 2UL * STARTS; i++)
            history_advance(&fitted->task, state + i * states, 1, 1, action + i * actions);
        memcpy(state, next, 2UL * STARTS * states * sizeof *state);
        for (size_t s = 0; s < states; s++) {
            double gaps[STARTS];
            for (size_t i = 0; i < STARTS; i++)
                gaps[i] = fabs(state[(2 * i + 1) * states + s] - state[2 * i * states + s]);
            double gap = axes[s].span > 0 ? quantile(gaps, STARTS, 0.5) / axes[s].span : 0;
            response[t * states + s] = MAX(response[t * states + s], gap);
        }
    }
    return PRUDENT_OK;
}

prudent_status response_measure(const Fitted *fitted, const Transitions *data, Arena *arena,
                                size_t *horizon, uint8_t *steered, prudent_error *error) {
    size_t states = data->states;
    double *rows = ALLOCATE(arena, double, 2UL * STARTS * transition_width(data));
    double *response = ALLOCATE(arena, double, STEPS *states);
    TRY(arena_status(arena, error));
    for (size_t a = 0; a < data->actions; a++)
        TRY(hold_action(fitted, data, a, rows, response, error));

    // A state's time is that to cross half its range (an eighth of a turn, if it goes all the way
    // round), or to go most of the way that it ever will. Twice that leaves room to brake.
    double strongest = summarise(response, STEPS * states, 1).max;
    size_t slowest = 0;
    for (size_t s = 0; s < states; s++) {
        double most = summarise(response + s, STEPS, states).max;
        steered[s] = most > MIN(0.05, 0.1 * strongest);
        double far = coverage_is_periodic(&fitted->coverage, s) ? 0.125 : 0.5;
        size_t t = 0;
        while (most > MIN(0.25, 0.25 * strongest) &&
               response[t * states + s] < MIN(far, 0.63 * most))
            t++;
        slowest = MAX(slowest, t + 1);
    }

    // An action with a rate limit must first get from the middle of its range to an end.
    double slewing = 0;
    for (size_t a = 0; a < data->actions; a++)
        slewing = MAX(slewing, fitted->coverage.axes[states + a].span / 2 /
                                   task_max_change(&fitted->task, a));
    *horizon = MAX(2 * (size_t)MIN((double)slowest + slewing, STEPS), SHORTEST_HORIZON);
    return PRUDENT_OK;
}

#include "control/planner/feedback.h"

#include "data/observer.h"
#include "kernels/matrix.h"

#include <string.h>

enum { POINTS = 64 };

// The range of each value in a row of the data: the states, the actions and then the history.
static double span_of(const Fitted *fitted, size_t column) {
    size_t states = fitted->model.states, actions = fitted->model.actions;
    if (column < states + actions)
        return fitted->coverage.axes[column].span;
    size_t within = (column - states - actions) % history_block(&fitted->task);
    return fitted->coverage.axes[within < actions ? states + within : within - actions].span;
}

// The mean slope of the next state along one column over logged transitions, by central
// differences.
static prudent_status measure_slopes(const Fitted *fitted, const Transitions *data, size_t column,
                                     double *rows, double *slopes, prudent_error *error) {
    size_t states = data->states, inputs = transition_width(data) - states;
    double *next = rows + 2UL * POINTS * inputs,
           nudge = column < states + data->actions ? 0.02 : 0.002;
    for (size_t i = 0; i < 2UL * POINTS; i++) {
        memcpy(rows + i * inputs, transition_state(data, i / 2 * data->count / POINTS),
               inputs * sizeof *rows);
        rows[i * inputs + column] += (i % 2 ? nudge : -nudge) * span_of(fitted, column);
    }
    TRY(model_forecast(&fitted->model,
                       &(Forecast){2UL * POINTS, rows, rows + states, inputs, inputs, next, 0, 0},
                       error));
    for (size_t s = 0; s < states; s++) {
        slopes[s] = 0;
        for (size_t i = 0; i < POINTS && span_of(fitted, s) > 0; i++)
            slopes[s] += (next[(2 * i + 1) * states + s] - next[2 * i * states + s]) /
                         (2 * nudge * POINTS * span_of(fitted, s));
    }
    return PRUDENT_OK;
}

// The sketch's state is the model's states and then its history, all in ranges of the data. Each of
// its columns is what one unit of a value, or last of an action, becomes after a decision.
static prudent_status linearise(const Fitted *fitted, const Transitions *data, Arena *arena,
                                double *dynamics, prudent_error *error) {
    size_t states = data->states, actions = data->actions, inputs = transition_width(data) - states;
    double *rows = ALLOCATE(arena, double, 2UL * POINTS * transition_width(data));
    double *unit = ALLOCATE(arena, double, inputs), slopes[MAX_STATES];
    TRY(arena_status(arena, error));
    for (size_t column = 0; column < inputs; column++) {
        size_t to = column < states             ? column
                    : column < states + actions ? column + data->history
                                                : column - actions;
        TRY(measure_slopes(fitted, data, column, rows, slopes, error));
        for (size_t i = 0; i < inputs; i++)
            unit[i] = i == column;
        for (size_t s = 0; s < states; s++) {
            dynamics[s * inputs + to] = slopes[s];
            slopes[s] -= unit[s];
        }
        history_advance(&fitted->task, slopes, 1, 1, unit + states);
        for (size_t h = 0; h < data->history; h++)
            dynamics[(states + h) * inputs + to] = unit[states + actions + h];
    }
    return PRUDENT_OK;
}

typedef struct {
    size_t costed, states, actions; // the history has no cost
    const double *dynamics;
    double *cost, *product, *column; // two matrices over the states, and a vector
} Riccati;

// P -= P b b' P / (effort + b' P b), for the column b of one action after another.
static void let_actions_help(const Riccati *riccati, double effort) {
    size_t states = riccati->states, inputs = states + riccati->actions;
    double *cost = riccati->cost, *column = riccati->column;
    for (size_t a = states; a < inputs; a++) {
        double curvature = effort;
        for (size_t i = 0; i < states; i++) {
            column[i] = 0;
            for (size_t j = 0; j < states; j++)
                column[i] += cost[i * states + j] * riccati->dynamics[j * inputs + a];
            curvature += riccati->dynamics[i * inputs + a] * column[i];
        }
        for (size_t i = 0; i < states; i++)
            vector_add(cost + i * states, -column[i] / curvature, column, states);
    }
}

// The regulator for a cost of |state|^2 + effort |action|^2 over the horizon:
// P = I + A' P A with the actions' help, and gain = B' P A / effort.
static void regulate(const Riccati *riccati, size_t horizon, double effort, double *gain) {
    size_t states = riccati->states, inputs = states + riccati->actions;
    double *cost = riccati->cost, *product = riccati->product;
    memset(cost, 0, states * states * sizeof *cost);
    for (size_t t = 0; t < horizon; t++) {
        for (size_t s = 0; s < riccati->costed; s++)
            cost[s * states + s] += 1;
        let_actions_help(riccati, effort);
        memset(product, 0, states * states * sizeof *product);
        for (size_t i = 0; i < states; i++)
            for (size_t k = 0; k < states; k++)
                for (size_t j = 0; j < states; j++)
                    product[i * states + j] +=
                        cost[i * states + k] * riccati->dynamics[k * inputs + j];
        for (size_t i = 0; i < inputs; i++)
            for (size_t j = 0; j < (i < states ? i + 1 : states); j++) {
                double sum = 0;
                for (size_t k = 0; k < states; k++)
                    sum += riccati->dynamics[k * inputs + i] * product[k * states + j];
                if (i < states)
                    cost[i * states + j] = cost[j * states + i] = sum;
                else
                    gain[(i - states) * states + j] = sum / effort;
            }
    }
    if (!all_finite(gain, riccati->actions * states))
        memset(gain, 0, riccati->actions * states * sizeof *gain);
}

prudent_status feedback_design(Fitted *fitted, const Transitions *data, Arena *arena,
                               prudent_error *error) {
    static const double EFFORTS[FEEDBACK_LEVELS] = {3, 0.1, 0.003};
    size_t states = data->states + data->history, actions = data->actions;
    double *dynamics = ALLOCATE(arena, double, states *(states + actions));
    double *gains = arrays_add(&fitted->arrays, "controller/gains", ARRAY_DOUBLE,
                               SHAPE(FEEDBACK_LEVELS, actions, states));
    Riccati riccati = {data->states,
                       states,
                       actions,
                       dynamics,
                       ALLOCATE(arena, double, states *states),
                       ALLOCATE(arena, double, states *states),
                       ALLOCATE(arena, double, states)};
    TRY(arena_status(&fitted->arrays.arena, error));
    TRY(linearise(fitted, data, arena, dynamics, error));
    for (size_t level = 0; level < FEEDBACK_LEVELS; level++)
        regulate(&riccati, MIN(fitted->task.controller.horizon, 200), EFFORTS[level],
                 gains + level * actions * states);

    // From ranges of the data to the user's units.
    for (size_t level = 0; level < FEEDBACK_LEVELS; level++)
        for (size_t a = 0; a < actions; a++)
            for (size_t i = 0; i < states; i++) {
                double span = span_of(fitted, i < data->states ? i : i + actions);
                *gains++ *= span > 0 ? span_of(fitted, data->states + a) / span : 0;
            }
    return PRUDENT_OK;
}

prudent_status feedback_open(const Fitted *fitted, const double **gains, prudent_error *error) {
    const Model *model = &fitted->model;
    return arrays_doubles(&fitted->arrays, "controller/gains",
                          SHAPE(FEEDBACK_LEVELS, model->actions, model->states + model->history),
                          gains, error);
}

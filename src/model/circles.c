#include "model/circles.h"

#include "kernels/kernels.h"
#include "model/ensemble/ensemble.h"

#include <string.h>

enum { TILE = SCALING_BLOCK };

static const char INNER[] = "model/angular/";

double circle_span(const Transitions *data, Circle circle) {
    Summary x =
        summarise(transition_state(data, 0) + circle.x, data->count, transition_width(data));
    Summary y =
        summarise(transition_state(data, 0) + circle.y, data->count, transition_width(data));
    return MIN(x.max - x.min, y.max - y.min);
}

static bool is_near_circle(const Transitions *data, Circle circle, double slack) {
    for (size_t i = 0; i < 2 * data->count; i++) {
        const double *state = (i % 2 ? transition_next : transition_state)(data, i / 2);
        if (!(fabs(square(state[circle.x]) + square(state[circle.y]) - 1) < slack))
            return false;
    }
    return true;
}

// The slack follows the ranges, so that a state near 1 and another near 0 do not pass for a pair.
size_t circles_find(const Task *task, const Transitions *data, Circle *circles) {
    bool taken[MAX_STATES];
    memcpy(taken, task->is_angle, task->measured.count * sizeof *taken);
    size_t count = 0;
    for (size_t y = 0; y < task->measured.count; y++)
        for (size_t x = 0; x < y && !taken[y]; x++) {
            Circle circle = {(int64_t)x, (int64_t)y};
            if (taken[x] || !is_near_circle(data, circle, 1e-3) ||
                !is_near_circle(data, circle, 5e-4 * circle_span(data, circle)))
                continue;
            taken[x] = taken[y] = true;
            circles[count++] = circle;
        }
    return count;
}

// A history holds the changes of the states as they were given.
static bool can_apply(const Task *task) {
    return task->model.kind == MODEL_ENSEMBLE && !task->data.history;
}

bool circles_apply(const Task *task, const Transitions *data) {
    Circle circles[MAX_CIRCLES];
    return can_apply(task) && circles_find(task, data, circles) > 0;
}

bool circles_are_stored(const Task *task, const Arrays *arrays) {
    return can_apply(task) && arrays_find(arrays, "model/circles");
}

// To the ensemble, a pair's first state is the angle and its second is 0.
static Task *angular_task(const Task *task, const Circle *circles, size_t count, Arena *arena) {
    Task *inner = arena_copy(arena, task, 1, sizeof *task);
    bool *is_angle = arena_copy(arena, task->is_angle, task->state.count, sizeof(bool));
    if (!inner || !is_angle)
        return NULL;
    for (size_t c = 0; c < count; c++)
        is_angle[circles[c].x] = true;
    inner->is_angle = is_angle;
    inner->angles.count += count;
    return inner;
}

static prudent_status angular_data(const Transitions *data, const Circle *circles, size_t count,
                                   Transitions *inner, prudent_error *error) {
    double row[2 * MAX_STATES + MAX_ACTIONS], *next = row + data->states + data->actions;
    for (size_t i = 0; i < data->count; i++) {
        memcpy(row, transition_state(data, i), transition_width(data) * sizeof *row);
        for (const Circle *c = circles; c < circles + count; c++) {
            row[c->x] = atan2(row[c->y], row[c->x]);
            next[c->x] = continue_angle(row[c->x], atan2(next[c->y], next[c->x]));
            row[c->y] = next[c->y] = 0;
        }
        TRY(transitions_add(inner, row, transition_follows(data, i), error));
    }
    return PRUDENT_OK;
}

static prudent_status fit_angles(const FitInput *input, Transitions *data, Arrays *inner,
                                 Arrays *arrays, prudent_error *error) {
    Circle circles[MAX_CIRCLES];
    Arena *arena = &inner->arena;
    size_t count = circles_find(input->task, input->data, circles);
    Task *task = angular_task(input->task, circles, count, arena);
    Arrays previous =
        input->previous ? arrays_view(input->previous, INNER, "model/", arena) : (Arrays){0};
    TRY(arena_status(arena, error));
    TRY(angular_data(input->data, circles, count, data, error));
    TRY(ensemble_methods.fit(
        &(FitInput){task, data, previous.first ? &previous : NULL, input->options}, inner, error));
    input->task->model = task->model;

    Arrays renamed = arrays_view(inner, "model/", INNER, arena);
    TRY(arena_status(arena, error));
    arrays_put(arrays, "model/circles", ARRAY_INTEGER, SHAPE(count, 2), circles);
    TRY(arrays_copy(arrays, &renamed, "", error));
    TRY(arrays_copy(arrays, inner, "model/curve", error));

    // The baselines that it is judged against take the states as they are.
    return scaling_fit(input->task, input->data, arrays, error);
}

static prudent_status fit(const FitInput *input, Arrays *arrays, prudent_error *error) {
    Transitions data = transitions_for(input->task);
    Arrays inner = {0};
    prudent_status status = fit_angles(input, &data, &inner, arrays, error);
    transitions_free(&data);
    arena_free(&inner.arena);
    return status;
}

typedef struct {
    Model inner;
    const Circle *circles;
    size_t count;
} Angular;

// Some of the caller's particles as the ensemble sees them. Rows are TILE apart.
typedef struct {
    double *state, *action, *change, *noise_sd;
    void *scratch;
} Tile;

static size_t tile_bytes(const Model *model) {
    return (3 * model->states + model->actions) * TILE * sizeof(double);
}

static Matrix in_tile(double *values, size_t rows, size_t count) {
    return (Matrix){values, rows, count, TILE};
}

static Tile load_tile(const Model *model, const Prediction *rows, size_t first, size_t count,
                      void *scratch) {
    const Angular *self = model->self;
    double *state = scratch, *change = state + model->states * TILE;
    Tile tile = {state, change + 2 * model->states * TILE, change, change + model->states * TILE,
                 (char *)scratch + tile_bytes(model)};
    matrix_copy(in_tile(state, model->states, count),
                (Matrix){(double *)rows->state + first, model->states, count, rows->stride});
    matrix_copy(in_tile(tile.action, model->actions, count),
                (Matrix){(double *)rows->action + first, model->actions, count, rows->stride});
    for (const Circle *c = self->circles; c < self->circles + self->count; c++) {
        kernels()->binary(MATH_ATAN2, rows->state + c->y * rows->stride + first,
                          rows->state + c->x * rows->stride + first, count, state + c->x * TILE);
        memset(state + c->y * TILE, 0, count * sizeof *state);
    }
    return tile;
}

// The sine and cosine of the angle that a pair reaches.
static void turn(const Tile *tile, Circle circle, size_t count, double *sine, double *cosine) {
    double angle[TILE];
    for (size_t i = 0; i < count; i++)
        angle[i] = tile->state[circle.x * TILE + i] + tile->change[circle.x * TILE + i];
    kernels()->sincos(angle, count, sine, cosine);
}

static void predict_with(const Model *model, bool rounded, size_t member, const Prediction *rows,
                         void *scratch) {
    const Angular *self = model->self;
    for (size_t first = 0; first < rows->count; first += TILE) {
        size_t count = MIN(TILE, rows->count - first), stride = rows->stride;
        Tile tile = load_tile(model, rows, first, count, scratch);
        (rounded ? self->inner.predict_rounded : self->inner.predict)(
            &self->inner, member,
            &(Prediction){count, TILE, tile.state, tile.action, tile.change,
                          rows->noise_sd ? tile.noise_sd : NULL},
            tile.scratch);
        for (const Circle *c = self->circles; c < self->circles + self->count; c++) {
            double sine[TILE], cosine[TILE];
            turn(&tile, *c, count, sine, cosine);
            for (size_t i = 0, x = c->x * TILE, y = c->y * TILE; i < count; i++, x++, y++) {
                tile.change[x] = cosine[i] - rows->state[c->x * stride + first + i];
                tile.change[y] = sine[i] - rows->state[c->y * stride + first + i];
                tile.noise_sd[y] = fabs(cosine[i]) * tile.noise_sd[x];
                tile.noise_sd[x] *= fabs(sine[i]);
            }
        }
        matrix_copy((Matrix){rows->change + first, model->states, count, stride},
                    in_tile(tile.change, model->states, count));
        if (rows->noise_sd)
            matrix_copy((Matrix){rows->noise_sd + first, model->states, count, stride},
                        in_tile(tile.noise_sd, model->states, count));
    }
}

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    predict_with(model, false, member, rows, scratch);
}

static void predict_rounded(const Model *model, size_t member, const Prediction *rows,
                            void *scratch) {
    predict_with(model, true, member, rows, scratch);
}

// Derivatives by a tile's rows.
typedef struct {
    double *change, *noise_sd, *state, *action;
    void *scratch, *inner;
} Slopes;

static void *pull_back_work(const Model *model, Arena *arena) {
    const Model *inner = &((const Angular *)model->self)->inner;
    Slopes work = {
        ALLOCATE(arena, double, model->states *TILE), ALLOCATE(arena, double, model->states *TILE),
        ALLOCATE(arena, double, model->states *TILE), ALLOCATE(arena, double, model->actions *TILE),
        ALLOCATE(arena, char, model->scratch_bytes),  inner->pull_back_work(inner, arena)};
    return arena_copy(arena, &work, 1, sizeof work);
}

// From the derivatives by a pair's outputs to those by its angle's. The angle that is reached moves
// with the angle before, and with its change, alike.
static void slopes_to_angle(const Tile *tile, Circle circle, size_t count, const Slopes *by) {
    double sine[TILE], cosine[TILE];
    turn(tile, circle, count, sine, cosine);
    for (size_t i = 0, x = circle.x * TILE, y = circle.y * TILE; i < count; i++, x++, y++) {
        double by_sd = copysign(1, sine[i]) * cosine[i] * by->noise_sd[x] -
                       copysign(1, cosine[i]) * sine[i] * by->noise_sd[y];
        by->state[x] = by->change[x] =
            cosine[i] * by->change[y] - sine[i] * by->change[x] + tile->noise_sd[x] * by_sd;
        by->noise_sd[x] = fabs(sine[i]) * by->noise_sd[x] + fabs(cosine[i]) * by->noise_sd[y];
        by->change[y] = by->noise_sd[y] = 0;
    }
}

static void pull_back_tile(const Model *model, size_t member, const Prediction *rows,
                           const Sensitivity *by, size_t first, const Slopes *work) {
    const Angular *self = model->self;
    size_t count = MIN(TILE, rows->count - first), stride = rows->stride, states = model->states;
    Tile tile = load_tile(model, rows, first, count, work->scratch);
    Prediction inner = {count, TILE, tile.state, tile.action, tile.change, tile.noise_sd};
    self->inner.predict(&self->inner, member, &inner, tile.scratch);
    memset(work->noise_sd, 0, states * TILE * sizeof(double));
    memset(work->state, 0, states * TILE * sizeof(double));
    memset(work->action, 0, model->actions * TILE * sizeof(double));
    matrix_copy(in_tile(work->change, states, count),
                (Matrix){(double *)by->change + first, states, count, stride});
    if (by->noise_sd)
        matrix_copy(in_tile(work->noise_sd, states, count),
                    (Matrix){(double *)by->noise_sd + first, states, count, stride});
    for (size_t c = 0; c < self->count; c++)
        slopes_to_angle(&tile, self->circles[c], count, work);
    self->inner.pull_back(&self->inner, member, &inner,
                          &(Sensitivity){work->change, work->noise_sd, work->state, work->action},
                          work->inner);

    // angle = atan2(y, x), and each change is the value reached less the value before
    for (const Circle *c = self->circles; c < self->circles + self->count; c++)
        for (size_t i = 0; i < count; i++) {
            size_t x = c->x * stride + first + i, y = c->y * stride + first + i;
            double by_angle = work->state[c->x * TILE + i] /
                              (square(rows->state[x]) + square(rows->state[y]) + 1e-100);
            work->state[c->x * TILE + i] = -rows->state[y] * by_angle - by->change[x];
            work->state[c->y * TILE + i] = rows->state[x] * by_angle - by->change[y];
        }
    for (size_t s = 0; s < states; s++)
        vector_add(by->state + s * stride + first, 1, work->state + s * TILE, count);
    for (size_t a = 0; a < model->actions; a++)
        vector_add(by->action + a * stride + first, 1, work->action + a * TILE, count);
}

static void pull_back(const Model *model, size_t member, const Prediction *rows,
                      const Sensitivity *by, void *work) {
    for (size_t first = 0; first < rows->count; first += TILE)
        pull_back_tile(model, member, rows, by, first, work);
}

static bool are_valid(const Task *task, const Circle *circles, size_t count) {
    bool taken[MAX_STATES];
    memcpy(taken, task->is_angle, task->measured.count * sizeof *taken);
    for (const Circle *c = circles; c < circles + count; c++) {
        if (c->x < 0 || c->x >= c->y || (size_t)c->y >= task->measured.count || taken[c->x] ||
            taken[c->y])
            return false;
        taken[c->x] = taken[c->y] = true;
    }
    return true;
}

static prudent_status open_angles(const Task *task, const Arrays *arrays, Arena *arena,
                                  Model *model, prudent_error *error) {
    const Array *stored = NULL;
    TRY(arrays_get(arrays, "model/circles", ARRAY_INTEGER, SHAPE(ANY_SIZE, 2), &stored, error));
    if (!are_valid(task, stored->data, stored->shape.size[0]))
        return FAIL_AT(error, (Place){.file = arrays->file},
                       "the array 'model/circles' does not fit the task");
    Angular *self = ALLOCATE(arena, Angular, 1);
    const Task *inner_task = angular_task(task, stored->data, stored->shape.size[0], arena);
    Arrays inner = arrays_view(arrays, INNER, "model/", arena);
    TRY(arena_status(arena, error));
    *self = (Angular){model_outline(task), stored->data, stored->shape.size[0]};
    TRY(ensemble_methods.open(inner_task, &inner, arena, &self->inner, error));

    model->members = self->inner.members;
    model->predict = predict;
    model->predict_rounded = self->inner.predict_rounded ? predict_rounded : NULL;
    model->scratch_bytes = tile_bytes(model) + self->inner.scratch_bytes;
    model->pull_back = pull_back;
    model->pull_back_work = pull_back_work;
    model->self = self;
    return PRUDENT_OK;
}

const ModelMethods circle_methods = {fit, open_angles};

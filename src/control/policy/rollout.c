// Each step is one joint Gaussian, over
//   state, its sines and cosines | law | action | change | next state, its sines and cosines
// where the first part is the last part of the step before. Step 0 has only its last part.
#include "control/policy/rollout.h"

#include "control/policy/moments/joint.h"
#include "core/numeric.h"

#include <string.h>

// A term, with where its inputs lie in the joint and its gradient in a step's record.
typedef struct {
    Term *term;
    size_t *places, offset;
} Reader;

typedef struct {
    Objective objective;
    RolloutProblem problem;
    Joint joint;
    size_t carried, action_first, next_first; // how many variables a step hands on; two places
    size_t angle_link;
    Affine advance; // next state = state + change + noise

    size_t reader_count;
    Reader *readers; // the cost, each risk, then any guard and any ending

    // A row for each step from each start: the joint, its tape, and for each reader the value
    // and its gradient.
    Matrix records;
    double *alive; // for each step of one start, the chance that the episode reaches it
    double *scratch;
    Gaussian adjoint, handed_back;
} Rollout;

static double *record(const Rollout *self, size_t start, size_t step) {
    return matrix_row(self->records,
                      start * (self->problem.horizon + self->problem.tail + 1) + step);
}

static Gaussian step_joint(const Rollout *self, double *row) {
    return gaussian_at(row, self->joint.size);
}

static double *step_tape(const Rollout *self, double *row) {
    return row + gaussian_doubles(self->joint.size);
}

static Gaussian reader_gradient(const Reader *reader, double *row) {
    return gaussian_at(row + reader->offset + 1, reader->term->count);
}

Gaussian rollout_state(const Objective *rollout, size_t start, size_t step) {
    const Rollout *self = (const Rollout *)rollout;
    return gaussian_part(step_joint(self, record(self, start, step)), self->next_first,
                         self->problem.states);
}

// Only if there is a guard.
static const Reader *guard_reader(const Rollout *self) {
    return &self->readers[1 + self->problem.risks];
}

static void take_step(Rollout *self, size_t start, size_t step) {
    double *row = record(self, start, step);
    Gaussian joint = step_joint(self, row), last = step_joint(self, record(self, start, step - 1));
    gaussian_copy(gaussian_part(joint, 0, self->carried),
                  gaussian_part(last, self->next_first, self->carried));
    joint_forward(&self->joint, 0, joint, step_tape(self, row));
    for (const Reader *reader = self->readers; reader < self->readers + self->reader_count;
         reader++) {
        if (step > self->problem.horizon && reader != guard_reader(self))
            continue;
        Gaussian input = gaussian_at(self->scratch, reader->term->count);
        gaussian_gather(input, joint, reader->places);
        row[reader->offset] =
            reader->term->expect(reader->term, input, reader_gradient(reader, row));
    }
}

static double chance_of_ending(const Rollout *self, const double *row) {
    return self->problem.ending ? row[self->readers[self->reader_count - 1].offset] : 0;
}

static double step_cost(const Rollout *self, const double *row) {
    return row[self->readers[0].offset] +
           (self->problem.guard ? row[guard_reader(self)->offset] : 0);
}

static double ended_cost(const Rollout *self, size_t step) {
    return step <= self->problem.horizon ? self->problem.ended_cost : 0;
}

static void predict(Objective *objective, double *values) {
    Rollout *self = (Rollout *)objective;
    const RolloutProblem *problem = &self->problem;
    memset(values, 0, (1 + problem->risks) * sizeof *values);
    for (size_t start = 0; start < problem->start_count; start++) {
        double alive = 1;
        for (size_t step = 1; step <= steps_with_tail(objective, problem->tail); step++) {
            take_step(self, start, step);
            const double *row = record(self, start, step);
            values[0] += alive * step_cost(self, row) + (1 - alive) * ended_cost(self, step);
            for (size_t k = 1; k <= problem->risks; k++)
                values[k] += row[self->readers[k].offset];
            alive *= 1 - chance_of_ending(self, row);
        }
    }
    vector_scale(values, 1 / (double)problem->start_count, 1 + problem->risks);
}

static void add_reader(const Rollout *self, size_t k, double *row, double weight) {
    const Reader *reader = &self->readers[k];
    gaussian_scatter(self->adjoint, weight / (double)self->problem.start_count,
                     reader_gradient(reader, row), reader->places);
}

// `to_go` is how much more the steps after this one cost if the episode goes on than if it ends.
static void differentiate_start(Rollout *self, size_t start, const double *weights) {
    const RolloutProblem *problem = &self->problem;
    size_t steps = steps_with_tail(&self->objective, problem->tail);
    self->alive[1] = 1;
    for (size_t step = 1; step < steps; step++)
        self->alive[step + 1] =
            self->alive[step] * (1 - chance_of_ending(self, record(self, start, step)));

    double to_go = 0;
    gaussian_clear(self->handed_back);
    for (size_t step = steps; step > 0; step--) {
        double *row = record(self, start, step), by_cost = weights[0] * self->alive[step];
        memset(self->adjoint.mean, 0, gaussian_doubles(self->joint.size) * sizeof(double));
        gaussian_copy(gaussian_part(self->adjoint, self->next_first, self->carried),
                      self->handed_back);
        for (size_t k = 0; k <= problem->risks; k++)
            add_reader(self, k, row, k == 0 ? by_cost : weights[k]);
        if (problem->guard)
            add_reader(self, 1 + problem->risks, row, by_cost);
        if (problem->ending)
            add_reader(self, self->reader_count - 1, row, -by_cost * to_go);
        to_go = step_cost(self, row) - ended_cost(self, step) +
                (1 - chance_of_ending(self, row)) * to_go;

        joint_backward(&self->joint, step_joint(self, row), step_tape(self, row), self->adjoint);
        gaussian_copy(self->handed_back, gaussian_part(self->adjoint, 0, self->carried));
    }
}

static void differentiate(Objective *objective, const double *weights) {
    Rollout *self = (Rollout *)objective;
    law_clear(&objective->gradient);
    for (size_t start = 0; start < self->problem.start_count; start++)
        differentiate_start(self, start, weights);
}

// Writes `count` places from `first` on, and returns the end.
static size_t *list_places(size_t *places, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++)
        *places++ = first + i;
    return places;
}

// `places` has room for the inputs of every stage.
static void link_stages(Rollout *self, Arena *arena, size_t angles, size_t *places) {
    const RolloutProblem *problem = &self->problem;
    size_t states = problem->states, actions = problem->actions;
    Joint *joint = &self->joint;
    Law *law = &self->objective.law, *gradient = &self->objective.gradient;
    joint->size = self->carried;

    size_t *features = memcpy(places, problem->features, (states + angles) * sizeof *places);
    size_t *action = features + states + angles;
    size_t *unsquashed = action + actions, *summands = unsquashed + actions;
    Stage *policy = law_is_linear(law) ? affine_stage(arena, &law->linear, &gradient->linear)
                                       : expansion_stage(arena, &law->basis, &gradient->basis);
    list_places(unsquashed, joint_append(joint, policy, features), actions);
    self->action_first =
        joint_append(joint, squash_stage(arena, actions, problem->low, problem->high), unsquashed);
    list_places(action, self->action_first, actions);
    size_t change = joint_append(joint, expansion_stage(arena, problem->model, NULL), features);

    size_t *next_angles = list_places(list_places(summands, 0, states), change, states);
    for (size_t i = 0; i < states; i++)
        AT(self->advance.gain, i, i) = AT(self->advance.gain, i, states + i) = 1;
    self->next_first = joint_append(joint, affine_stage(arena, &self->advance, NULL), summands);
    for (size_t i = 0, angle = 0; i < states; i++)
        if (problem->is_angle[i])
            next_angles[angle++] = self->next_first + i;
    self->angle_link = joint->count;
    if (angles)
        joint_append(joint, angle_stage(arena, angles), next_angles);
    joint_allocate(joint, arena);
}

static size_t slot_place(const Rollout *self, size_t slot) {
    size_t states = self->problem.states, next_slot = states + self->problem.actions;
    return slot < states      ? slot
           : slot < next_slot ? self->action_first + slot - states
                              : self->next_first + slot - next_slot;
}

// Returns the length of a step's record.
static size_t link_readers(Rollout *self, Arena *arena) {
    const RolloutProblem *problem = &self->problem;
    size_t length = gaussian_doubles(self->joint.size) + self->joint.tape_size;
    for (size_t k = 0; k < self->reader_count; k++) {
        Term *term = k <= problem->risks                         ? problem->terms[k]
                     : problem->guard && k == 1 + problem->risks ? problem->guard
                                                                 : problem->ending;
        size_t *places = ALLOCATE(arena, size_t, term->count);
        for (size_t i = 0; places && i < term->count; i++)
            places[i] = slot_place(self, term->slots[i]);
        self->readers[k] = (Reader){term, places, length};
        length += 1 + gaussian_doubles(term->count);
    }
    return length;
}

Objective *rollout_create(Arena *arena, const RolloutProblem *problem) {
    size_t states = problem->states, actions = problem->actions;
    size_t features = problem->model->inputs - actions, angles = features - states;
    size_t readers = 1 + problem->risks + (problem->guard != NULL) + (problem->ending != NULL);
    Rollout outline = {
        {problem->risks, problem->horizon, problem->horizon,
         law_allocate(arena, features, actions, problem->basis),
         law_allocate(arena, features, actions, problem->basis), predict, differentiate},
        *problem,
        .carried = states + 2 * angles,
        .advance = {matrix_allocate(arena, states, 2 * states), ALLOCATE(arena, double, states),
                    problem->noise_variance},
        .reader_count = readers,
        .readers = ALLOCATE(arena, Reader, readers),
        .alive = ALLOCATE(arena, double, problem->horizon + problem->tail + 1),
    };
    Rollout *self = arena_copy(arena, &outline, 1, sizeof outline);
    size_t *places = ALLOCATE(arena, size_t, features + 2 * (states + actions) + angles);
    if (arena->exhausted)
        return NULL;

    link_stages(self, arena, angles, places);
    self->records =
        matrix_allocate(arena, problem->start_count * (problem->horizon + problem->tail + 1),
                        link_readers(self, arena));
    self->scratch = ALLOCATE(arena, double, gaussian_doubles(self->joint.size));
    self->adjoint = gaussian_allocate(arena, self->joint.size);
    self->handed_back = gaussian_allocate(arena, self->carried);
    if (arena->exhausted)
        return NULL;
    for (size_t start = 0; start < problem->start_count; start++) {
        double *row = record(self, start, 0);
        gaussian_copy(rollout_state(&self->objective, start, 0), problem->starts[start]);
        joint_forward(&self->joint, self->angle_link, step_joint(self, row), step_tape(self, row));
    }
    return &self->objective;
}

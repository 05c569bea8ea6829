// The moments of an expansion, put together from those of each output and each pair of outputs.
#include "control/policy/moments/bumps.h"

// Moves on to the next batch of pairs, from {0}. False when there is none. Learning needs a pair in
// both orders.
static bool next_pairs(const BumpStage *self, Pairs *pairs) {
    size_t outputs = self->stage.outputs, last = pairs->count - 1;
    size_t a = pairs->count ? pairs->a[last] : 0, b = pairs->count ? pairs->b[last] + 1 : 0;
    for (pairs->count = 0; a < outputs; a++, b = self->gradient ? 0 : a)
        for (; b < outputs; b++) {
            if (pairs->count == STRIP)
                return true;
            pairs->a[pairs->count] = a;
            pairs->b[pairs->count++] = b;
        }
    return pairs->count > 0;
}

// The tape holds each batch of outputs, then each of pairs.
static void forward(Stage *stage, const Pass *pass) {
    BumpStage *self = (BumpStage *)stage;
    const Expansion *expansion = self->expansion;
    Gaussian output = pass->moments.output;
    double *tape = pass->tape;
    bump_set_powers(self, pass->input.mean);
    bump_set_furthest(self);
    for (size_t a = 0; a < stage->outputs; a += STRIP, tape += bump_mean_tape_size(self))
        bump_mean(self, pass, a, tape);

    for (Pairs pairs = {0}; next_pairs(self, &pairs);
         tape += bump_pair_tape_size(self, pairs.count)) {
        Strip products;
        bump_pair(self, pass, &pairs, tape, &products);
        for (size_t lane = 0; lane < pairs.count; lane++) {
            size_t a = pairs.a[lane], b = pairs.b[lane];
            double covariance = products[lane] - output.mean[a] * output.mean[b];
            if (a == b && expansion->prior_variance)
                covariance += expansion->prior_variance[a];
            // Rounding may leave a variance just below zero.
            AT(output.covariance, a, b) = AT(output.covariance, b, a) =
                a == b ? clamp(covariance, 0, INFINITY) : covariance;
        }
    }
    vector_add(output.mean, 1, expansion->bias, stage->outputs);
}

static void backward(Stage *stage, const Pass *pass, const Moments *by_moments, Gaussian by_input) {
    BumpStage *self = (BumpStage *)stage;
    double *tape = pass->tape;
    bump_set_powers(self, pass->input.mean);
    for (size_t a = 0; a < stage->outputs; a += STRIP, tape += bump_mean_tape_size(self))
        bump_mean_backward(self, pass, a, tape, by_moments, by_input);
    for (Pairs pairs = {0}; next_pairs(self, &pairs);
         tape += bump_pair_tape_size(self, pairs.count))
        bump_pair_backward(self, &pairs, tape, by_moments->output.covariance, by_input);
}

// Each entry above the diagonal stands for its mirror image too.
static void pack_triangle(const Expansion *expansion, size_t output, double *triangle) {
    const double *weights = matrix_row(expansion->weights, output);
    Matrix explained = expansion_explained(expansion, output);
    for (size_t j = 0; j < expansion->count; j++)
        for (size_t i = 0; i <= j; i++)
            triangle[triangle_entry(expansion->count, i, j)] =
                (i < j ? 2 : 1) * (weights[i] * weights[j] - AT(explained, i, j));
}

static void allocate_scratch(Arena *arena, BumpStage *self) {
    size_t inputs = self->stage.inputs, count = self->expansion->count;
    size_t powers = (inputs + 1) * (inputs + 2) / 2;
    self->powers = matrix_allocate(arena, powers, count);
    self->furthest = ALLOCATE(arena, double, inputs);
    self->by_power = ALLOCATE(arena, Strip, powers);
    self->exponents = matrix_allocate(arena, 2UL * STRIP, count);
    self->sums = matrix_allocate(arena, 2UL * STRIP, count);
    self->slopes = matrix_allocate(arena, inputs, count);
    self->moments = matrix_allocate(arena, inputs, count);
    self->small = matrix_allocate(arena, inputs, inputs);
    Strip **rows[] = {&self->precision, &self->share, &self->first[0], &self->first[1],
                      &self->product};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        *rows[i] = ALLOCATE(arena, Strip, inputs);
    for (size_t i = 0; i < COUNT_OF(self->form); i++) {
        self->form[i] = ALLOCATE(arena, Strip, inputs * inputs);
        self->second[i] = ALLOCATE(arena, Strip, inputs * inputs);
    }
    self->curvature = ALLOCATE(arena, Strip, inputs * inputs);
    self->own = ALLOCATE(arena, Strip, gaussian_doubles(inputs));
    self->spare = ALLOCATE(arena, double, self->powers.stride);
    self->lanes = ALLOCATE(arena, double, self->powers.stride *PAIR_SCRATCH);
}

Stage *expansion_stage(Arena *arena, const Expansion *expansion, Expansion *gradient) {
    size_t outputs = expansion->outputs, triangle = expansion->count * expansion->centres.stride;
    BumpStage self = {
        {expansion->inputs, outputs, 0, forward, backward}, expansion, .gradient = gradient};
    allocate_scratch(arena, &self);
    if (expansion->prior_variance)
        self.triangles = ALLOCATE(arena, double, triangle *outputs);
    if (arena->exhausted)
        return NULL;

    for (size_t i = 0; i < expansion->count; i++)
        AT(self.powers, 0, i) = 1;
    for (size_t a = 0; self.triangles && a < outputs; a++)
        pack_triangle(expansion, a, self.triangles + a * triangle);
    self.stage.tape_size = round_up(outputs, STRIP) / STRIP * bump_mean_tape_size(&self);
    for (Pairs pairs = {0}; next_pairs(&self, &pairs);)
        self.stage.tape_size += bump_pair_tape_size(&self, pairs.count);
    return arena_copy(arena, &self, 1, sizeof self);
}

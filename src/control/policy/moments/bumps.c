// The moments of an expansion, put together from those of each output and each pair of outputs.
#include "control/policy/moments/bumps.h"

#include "core/numeric.h"

// The padding stays zero, which keeps its exponents finite.
void bump_set_powers(BumpStage *self, const double *mean) {
    const Expansion *expansion = self->expansion;
    Matrix offsets = bump_offsets(self);
    size_t row = 1 + expansion->inputs;
    matrix_copy(offsets, expansion->centres);
    for (size_t d = 0; d < expansion->inputs; d++) {
        vector_add(matrix_row(offsets, d), -mean[d], self->powers.at, expansion->count);
        for (size_t e = 0; e <= d; e++)
            vector_multiply(matrix_row(self->powers, row++), matrix_row(offsets, d),
                            matrix_row(offsets, e), offsets.stride);
    }
}

// H = R (I + RSR)^-1 R, with R = sqrt(L)
double bump_curvature(BumpStage *self, const double *precision, Matrix covariance,
                      Matrix curvature) {
    size_t size = covariance.rows;
    double *roots = self->roots;
    for (size_t d = 0; d < size; d++)
        roots[d] = sqrt(precision[d]);
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e < size; e++)
            AT(curvature, d, e) = roots[d] * AT(covariance, d, e) * roots[e] + (d == e);
    double log_determinant = matrix_invert_small(curvature);
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e <= d; e++)
            AT(curvature, e, d) = AT(curvature, d, e) *= roots[d] * roots[e];
    return log_determinant;
}

void bump_coefficients(double *coefficients, double scale, double constant, Matrix form) {
    *coefficients++ = scale * constant;
    for (size_t d = 0; d < form.rows; d++)
        *coefficients++ = 0;
    for (size_t d = 0; d < form.rows; d++)
        for (size_t e = 0; e <= d; e++)
            *coefficients++ = (e < d ? 2 : 1) * scale * AT(form, d, e);
}

void bump_unpack(const double *totals, double *first, Matrix second) {
    const double *products = totals + 1 + second.rows;
    for (size_t d = 0; d < second.rows; d++) {
        first[d] = totals[1 + d];
        for (size_t e = 0; e <= d; e++)
            AT(second, d, e) = AT(second, e, d) = *products++;
    }
}

void bump_input_gradient(BumpStage *self, Matrix curvature, double total, const double *first,
                         Matrix second, Gaussian by_input) {
    size_t size = curvature.rows;
    Matrix product = self->small[0];
    matrix_multiply(matrix_of(by_input.mean, 1, size), 1, matrix_of(first, 1, size), curvature);
    matrix_multiply(product, 1, curvature, second);
    for (size_t d = 0; d < size; d++)
        AT(product, d, d) -= total;
    matrix_multiply(by_input.covariance, 0.5, product, curvature);
}

// The tape holds each output, then each pair. Learning needs a pair in both orders.
static size_t first_partner(const BumpStage *self, size_t output) {
    return self->gradient ? 0 : output;
}

static double *pair_tapes(const BumpStage *self, const Pass *pass) {
    return pass->tape + self->stage.outputs * bump_mean_tape_size(self);
}

static void forward(Stage *stage, const Pass *pass) {
    BumpStage *self = (BumpStage *)stage;
    const Expansion *expansion = self->expansion;
    Gaussian output = pass->moments.output;
    bump_set_powers(self, pass->input.mean);
    for (size_t a = 0; a < stage->outputs; a++)
        bump_mean(self, pass, a, pass->tape + a * bump_mean_tape_size(self));

    double *tape = pair_tapes(self, pass);
    for (size_t a = 0; a < stage->outputs; a++)
        for (size_t b = first_partner(self, a); b < stage->outputs; b++) {
            double covariance = bump_pair(self, pass, a, b, tape) - output.mean[a] * output.mean[b];
            if (a == b && expansion->prior_variance)
                covariance += expansion->prior_variance[a];
            // Rounding may leave a variance just below zero.
            AT(output.covariance, a, b) = AT(output.covariance, b, a) =
                a == b ? clamp(covariance, 0, INFINITY) : covariance;
            tape += bump_pair_tape_size(self);
        }
    vector_add(output.mean, 1, expansion->bias, stage->outputs);
}

static void backward(Stage *stage, const Pass *pass, const Moments *by_moments, Gaussian by_input) {
    BumpStage *self = (BumpStage *)stage;
    Matrix by_covariance = by_moments->output.covariance;
    double *tape = pair_tapes(self, pass);
    bump_set_powers(self, pass->input.mean);
    for (size_t a = 0; a < stage->outputs; a++) {
        double by_mean = by_moments->output.mean[a];
        for (size_t b = 0; b < stage->outputs; b++)
            by_mean -= 2 * AT(by_covariance, a, b) *
                       (pass->moments.output.mean[b] - self->expansion->bias[b]);
        bump_mean_backward(self, pass, a, pass->tape + a * bump_mean_tape_size(self), by_mean,
                           matrix_row(by_moments->slope, a), by_input);
        for (size_t b = first_partner(self, a); b < stage->outputs; b++) {
            bump_pair_backward(self, a, b, tape, AT(by_covariance, a, b), by_input);
            tape += bump_pair_tape_size(self);
        }
    }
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
    self->coefficients = matrix_allocate(arena, 2, powers);
    self->totals = matrix_allocate(arena, 2, powers);
    self->exponents = matrix_allocate(arena, 2 + inputs, count);
    self->sums = matrix_allocate(arena, 2 + inputs, count);
    for (size_t i = 0; i < COUNT_OF(self->small); i++)
        self->small[i] = matrix_allocate(arena, inputs, inputs);
    self->form = matrix_allocate(arena, 2 * inputs, 2 * inputs);
    self->second = matrix_allocate(arena, 2 * inputs, 2 * inputs);
    self->first = ALLOCATE(arena, double, 2 * inputs);
    self->roots = ALLOCATE(arena, double, inputs);
    self->precision = ALLOCATE(arena, double, inputs);
    self->share = ALLOCATE(arena, double, inputs);
    self->lanes = ALLOCATE(arena, double, round_up(count, STRIP) * STRIP);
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
    for (size_t a = 0; a < outputs; a++) {
        if (self.triangles)
            pack_triangle(expansion, a, self.triangles + a * triangle);
        self.stage.tape_size += bump_mean_tape_size(&self) +
                                (outputs - first_partner(&self, a)) * bump_pair_tape_size(&self);
    }
    return arena_copy(arena, &self, 1, sizeof self);
}

// One output of an expansion: mean = sum_i q[i] and slope = H sum_i q[i] v[i], where q[i] is a
// weight times its bump's expectation.
#include "control/policy/moments/bumps.h"

// The tape holds H, then the bumps' expectations.
size_t bump_mean_tape_size(const BumpStage *self) {
    return self->stage.inputs * self->stage.inputs + self->expansion->count;
}

void bump_mean(BumpStage *self, const Pass *pass, size_t output, double *tape) {
    const Expansion *expansion = self->expansion;
    size_t inputs = expansion->inputs, count = expansion->count;
    Matrix curvature = matrix_of(tape, inputs, inputs), weighted = matrix_rows(self->sums, 0, 1);
    double *heights = tape + inputs * inputs;

    double log_determinant = bump_curvature(self, matrix_row(expansion->precision, output),
                                            pass->input.covariance, curvature);
    bump_coefficients(self->coefficients.at, -0.5, log_determinant, curvature);
    matrix_multiply(weighted, 1, matrix_rows(self->coefficients, 0, 1), self->powers);
    kernels()->unary(MATH_EXP, weighted.at, count, heights);
    vector_multiply(weighted.at, heights, matrix_row(expansion->weights, output), count);

    matrix_dots(matrix_of(self->totals.at, 1, 1 + inputs), weighted,
                matrix_rows(self->powers, 0, 1 + inputs));
    pass->moments.output.mean[output] = self->totals.at[0];
    matrix_multiply(matrix_rows(pass->moments.slope, output, 1), 1,
                    matrix_of(self->totals.at + 1, 1, inputs), curvature);
}

// With g = H by_slope, the loss moves as sum_i e[i], where e[i] = q[i] (by_mean + g . v[i]).
// `sums` holds the rows e / weights, e and q.
static void add_parameter_gradient(BumpStage *self, size_t output, Matrix curvature,
                                   const double *g, Gaussian by_input) {
    Expansion *gradient = self->gradient;
    size_t inputs = gradient->inputs, count = gradient->count;
    vector_add(matrix_row(gradient->weights, output), 1, matrix_row(self->sums, 0), count);

    // by centre i: q[i] g - e[i] H v[i]
    Matrix pulls = matrix_rows(self->exponents, 0, inputs);
    for (size_t d = 0; d < inputs; d++)
        vector_multiply(matrix_row(pulls, d), matrix_row(self->powers, 1 + d),
                        matrix_row(self->sums, 1), count);
    matrix_add_product(gradient->centres, -1, curvature, pulls);
    matrix_add_product(gradient->centres, 1, matrix_of(g, inputs, 1),
                       matrix_rows(self->sums, 2, 1));

    // A squared lengthscale acts as the input's variance does, and also scales the bump.
    for (size_t d = 0; d < inputs; d++)
        AT(gradient->precision, output, d) +=
            2 * AT(by_input.covariance, d, d) / AT(self->expansion->precision, output, d) +
            self->totals.at[0];
}

void bump_mean_backward(BumpStage *self, const Pass *pass, size_t output, double *tape,
                        double by_mean, const double *by_slope, Gaussian by_input) {
    const Expansion *expansion = self->expansion;
    size_t inputs = expansion->inputs, count = expansion->count;
    Matrix curvature = matrix_of(tape, inputs, inputs);
    const double *heights = tape + inputs * inputs;
    const double *weights = matrix_row(expansion->weights, output);

    double *g = self->coefficients.at + 1;
    self->coefficients.at[0] = by_mean;
    matrix_multiply(matrix_of(g, 1, inputs), 1, matrix_of(by_slope, 1, inputs), curvature);
    matrix_multiply(matrix_rows(self->sums, 0, 1), 1, matrix_of(g - 1, 1, 1 + inputs),
                    matrix_rows(self->powers, 0, 1 + inputs));
    vector_multiply(self->sums.at, self->sums.at, heights, count);
    vector_multiply(matrix_row(self->sums, 1), self->sums.at, weights, count);
    matrix_dots(matrix_rows(self->totals, 0, 1), matrix_rows(self->sums, 1, 1), self->powers);

    Gaussian own = {self->share, self->small[2]};
    bump_unpack(self->totals.at, self->first, self->small[1]);
    bump_input_gradient(self, curvature, self->totals.at[0], self->first, self->small[1], own);

    // The slope's own v and H move too.
    double mean = pass->moments.output.mean[output] - expansion->bias[output];
    const double *slope = matrix_row(pass->moments.slope, output);
    for (size_t d = 0; d < inputs; d++) {
        by_input.mean[d] += own.mean[d] - mean * g[d];
        for (size_t e = 0; e < inputs; e++) {
            AT(own.covariance, d, e) -= (g[d] * slope[e] + g[e] * slope[d]) / 2;
            AT(by_input.covariance, d, e) += AT(own.covariance, d, e);
        }
    }
    if (self->gradient) {
        vector_multiply(matrix_row(self->sums, 2), heights, weights, count);
        add_parameter_gradient(self, output, curvature, g, own);
    }
}

// Outputs of an expansion: mean = sum_i q[i] and slope = H sum_i q[i] v[i], where q[i] is a weight
// times its bump's expectation.
#include "control/policy/moments/bumps.h"

// The tape holds H, then a row of the bumps' expectations for each output.
size_t bump_mean_tape_size(const BumpStage *self) {
    size_t inputs = self->stage.inputs;
    return inputs * inputs * STRIP + MIN(self->stage.outputs, STRIP) * self->powers.stride;
}

static Matrix taped_heights(const BumpStage *self, size_t first, double *tape) {
    size_t inputs = self->stage.inputs;
    return (Matrix){tape + inputs * inputs * STRIP, MIN(STRIP, self->stage.outputs - first),
                    self->powers.columns, self->powers.stride};
}

static void multiply_rows(Matrix result, Matrix a, Matrix b) {
    for (size_t i = 0; i < result.rows; i++)
        vector_multiply(matrix_row(result, i), matrix_row(a, i), matrix_row(b, i), result.columns);
}

VECTORISED void bump_mean(BumpStage *self, const Pass *pass, size_t first, double *tape) {
    const Expansion *expansion = self->expansion;
    size_t inputs = expansion->inputs;
    Matrix heights = taped_heights(self, first, tape);
    Matrix weighted = matrix_rows(self->sums, 0, heights.rows);
    Strip *curvature = (Strip *)tape, *totals = self->by_power, log_determinant;
    for (size_t lane = 0; lane < STRIP; lane++)
        for (size_t d = 0; d < inputs; d++)
            self->precision[d][lane] =
                AT(expansion->precision, first + MIN(lane, heights.rows - 1), d);
    bump_curvature(self, pass->input.covariance, curvature, &log_determinant);
    bump_exponents(self, -0.5, &log_determinant, curvature, heights);
    for (size_t lane = 0; lane < heights.rows; lane++)
        kernels()->unary(MATH_EXP, matrix_row(heights, lane), heights.columns,
                         matrix_row(heights, lane));
    multiply_rows(weighted, heights, matrix_rows(expansion->weights, first, heights.rows));

    matrix_dots(strip_columns(totals, 1 + inputs, heights.rows),
                matrix_rows(self->powers, 0, 1 + inputs), weighted);
    for (size_t lane = 0; lane < heights.rows; lane++)
        pass->moments.output.mean[first + lane] = totals[0][lane];
    for (size_t d = 0; d < inputs; d++) {
        Strip slope;
        strips_dot(curvature + d * inputs, totals + 1, inputs, &slope);
        for (size_t lane = 0; lane < heights.rows; lane++)
            AT(pass->moments.slope, first + lane, d) = slope[lane];
    }
}

// With g = H by_slope, the loss moves as sum_i e[i], where e[i] = q[i] (by_mean + g . v[i]). The
// lane's row of `exponents` holds e / weights, and that of `sums` holds e.
static void add_parameter_gradient(BumpStage *self, size_t first, size_t lane, double *tape,
                                   const Strip *g, double total) {
    Expansion *gradient = self->gradient;
    size_t inputs = gradient->inputs, count = gradient->count, output = first + lane;
    vector_add(matrix_row(gradient->weights, output), 1, matrix_row(self->exponents, lane), count);

    // by centre i: q[i] g - e[i] H v[i]
    for (size_t d = 0; d < inputs; d++)
        vector_multiply(matrix_row(self->slopes, d), matrix_row(self->powers, 1 + d),
                        matrix_row(self->sums, lane), count);
    matrix_add_product(gradient->centres, -1, bump_take_lane(self, (Strip *)tape, lane),
                       self->slopes);
    vector_multiply(self->spare, matrix_row(taped_heights(self, first, tape), lane),
                    matrix_row(self->expansion->weights, output), count);
    matrix_add_product(gradient->centres, 1,
                       matrix_columns(strip_columns(g, inputs, STRIP), lane, 1),
                       matrix_of(self->spare, 1, count));

    // A squared lengthscale acts as the input's variance does, and also scales the bump.
    for (size_t d = 0; d < inputs; d++)
        AT(gradient->precision, output, d) += 2 * self->own[inputs + d * inputs + d][lane] /
                                                  AT(self->expansion->precision, output, d) +
                                              total;
}

// Writes the outputs' means without their biases, their slopes, and the loss's derivatives by both.
// The means' share in the covariance counts too.
static void gather_outputs(BumpStage *self, const Moments *moments, const Moments *by_moments,
                           size_t first, size_t lanes, Strip *mean, Strip *by_mean) {
    const double *bias = self->expansion->bias;
    for (size_t lane = 0; lane < lanes; lane++) {
        size_t a = first + lane;
        double by = by_moments->output.mean[a];
        for (size_t b = 0; b < self->stage.outputs; b++)
            by -= 2 * AT(by_moments->output.covariance, a, b) * (moments->output.mean[b] - bias[b]);
        (*by_mean)[lane] = by;
        (*mean)[lane] = moments->output.mean[a] - bias[a];
        for (size_t d = 0; d < self->stage.inputs; d++) {
            self->first[1][d][lane] = AT(moments->slope, a, d);
            self->share[d][lane] = AT(by_moments->slope, a, d);
        }
    }
}

VECTORISED void bump_mean_backward(BumpStage *self, const Pass *pass, size_t first, double *tape,
                                   const Moments *by_moments, Gaussian by_input) {
    static const double ONES[STRIP] = {1, 1, 1, 1, 1, 1, 1, 1};
    size_t inputs = self->stage.inputs;
    Matrix heights = taped_heights(self, first, tape);
    size_t lanes = heights.rows;
    Matrix bare = matrix_rows(self->exponents, 0, lanes), terms = matrix_rows(self->sums, 0, lanes);
    const Strip *curvature = (Strip *)tape, *slope = self->first[1], *by_slope = self->share;
    Strip *g = self->precision, *own = self->own, mean = {0}, total;

    gather_outputs(self, &pass->moments, by_moments, first, lanes, &mean, self->by_power);
    for (size_t d = 0; d < inputs; d++) {
        strips_dot(curvature + d * inputs, by_slope, inputs, &g[d]);
        self->by_power[1 + d] = g[d];
    }
    matrix_cross(bare, strip_columns(self->by_power, 1 + inputs, lanes),
                 matrix_rows(self->powers, 0, 1 + inputs));
    multiply_rows(bare, bare, heights);
    multiply_rows(terms, bare, matrix_rows(self->expansion->weights, first, lanes));
    bump_moments(self, terms, &total, self->first[0], self->second[0]);
    bump_input_gradient(self, curvature, &total, self->first[0], self->second[0], own);

    // The slope's own v and H move too.
    for (size_t d = 0; d < inputs; d++) {
        own[d] -= mean * g[d];
        for (size_t e = 0; e < inputs; e++)
            own[inputs + d * inputs + e] -= (g[d] * slope[e] + g[e] * slope[d]) * 0.5;
    }
    bump_add_lanes(by_input, own, ONES, lanes);
    for (size_t lane = 0; self->gradient && lane < lanes; lane++)
        add_parameter_gradient(self, first, lane, tape, g, total[lane]);
}

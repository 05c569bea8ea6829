// Everything is in units of the signal variance s, so that kernel matrices have a unit diagonal.
// The targets' covariance is then s C, where
//   exact:   C = Kz + noise I
//   sparse:  C = V'V + G,  V = U'^-1 Kx,  U'U = Kz + jitter I,  G = noise I + diag(unexplained)
// and unexplained = 1 - diag(V'V). The variational bound leaves that out of G, and charges
// sum(unexplained) / (2 noise) instead. The loss is (y' C^-1 y / s + log |s C| + n log 2 pi) / 2.
#include "model/gp/evidence.h"

#include "core/numeric.h"

#include <string.h>

// A sparse GP takes this many rows at a time.
enum { BLOCK = 128 };

struct Evidence {
    Matrix kernel, factor;   // Kz and U; for an exact GP, U'U = C
    Matrix inner, inverse;   // the factor of A = I + V G^-1 V', and A^-1; exact: only C^-1
    Matrix square, adjoint;  // scratch, and the loss's derivative by Kz
    Matrix solution;         // one column: A^-1 V G^-1 y; exact: C^-1 y
    double misfit, leftover; // y' C^-1 y, and sum(unexplained)

    // For one block: Kx, V, scratch, and the derivative by V or Kx.
    Matrix cross, whitened, scaled, cross_adjoint;
    double unexplained[BLOCK], inverse_noise[BLOCK];

    Matrix powers, sums; // rows of 1, x and x^2, and their sums under some weights
};

Evidence *evidence_create(Arena *arena, size_t dimensions, size_t count) {
    Evidence self = {
        .kernel = matrix_allocate(arena, count, count),
        .factor = matrix_allocate(arena, count, count),
        .inner = matrix_allocate(arena, count, count),
        .inverse = matrix_allocate(arena, count, count),
        .square = matrix_allocate(arena, count, count),
        .adjoint = matrix_allocate(arena, count, count),
        .solution = matrix_of(ALLOCATE(arena, double, count), count, 1),
        .cross = matrix_allocate(arena, count, BLOCK),
        .whitened = matrix_allocate(arena, count, BLOCK),
        .scaled = matrix_allocate(arena, count, BLOCK),
        .cross_adjoint = matrix_allocate(arena, count, BLOCK),
        .powers = matrix_allocate(arena, 1 + 2 * dimensions, MAX(count, BLOCK)),
        .sums = matrix_allocate(arena, 1 + 2 * dimensions, count),
    };
    return arena_copy(arena, &self, 1, sizeof self);
}

static bool is_exact(const Regression *regression) {
    return regression->approximation == APPROXIMATION_EXACT;
}

static double relative_noise(const Regression *regression) {
    return regression->noise_variance / regression->signal_variance;
}

static Matrix solution_row(const Evidence *self) {
    return matrix_of(self->solution.at, 1, self->solution.rows);
}

// sums[j] = a[:, j] . b[:, j]
VECTORISED static void dot_columns(double *restrict sums, Matrix a, Matrix b) {
    memset(sums, 0, a.columns * sizeof *sums);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            sums[j] += AT(a, i, j) * AT(b, i, j);
}

// Forms Kx, V, G and scaled = V G^-1 for the block at row `first`, and returns its length.
static size_t load_block(Evidence *self, const Regression *regression, size_t first) {
    size_t rows = MIN(BLOCK, regression->inputs.columns - first);
    self->cross.columns = self->whitened.columns = rows;
    self->scaled.columns = self->cross_adjoint.columns = rows;
    kernels()->bumps(self->cross, regression->inducing,
                     matrix_columns(regression->inputs, first, rows), regression->precision);
    matrix_copy(self->whitened, self->cross);
    factor_solve_transposed(self->factor, self->whitened);
    dot_columns(self->unexplained, self->whitened, self->whitened);
    bool fitc = regression->approximation == APPROXIMATION_FITC;
    for (size_t j = 0; j < rows; j++) {
        self->unexplained[j] = MAX(1 - self->unexplained[j], 0);
        self->inverse_noise[j] =
            1 / (relative_noise(regression) + (fitc ? self->unexplained[j] : 0));
    }
    for (size_t i = 0; i < self->scaled.rows; i++)
        vector_multiply(matrix_row(self->scaled, i), matrix_row(self->whitened, i),
                        self->inverse_noise, rows);
    return rows;
}

// The upper triangle of sum += a b', and a little below it.
static void add_upper_dots(Matrix sum, Matrix a, Matrix b) {
    for (size_t i = 0; i < sum.rows; i += STRIP) {
        size_t rows = MIN(STRIP, sum.rows - i), rest = sum.rows - i;
        matrix_add_dots(matrix_block(sum, i, i, rows, rest), 1, matrix_rows(a, i, rows),
                        matrix_rows(b, i, rest));
    }
}

// Sums A, V G^-1 y and y' G^-1 y over the rows, and returns log |G|.
static double gather_rows(Evidence *self, const Regression *regression) {
    double log_determinant = 0;
    matrix_set_identity(self->inner);
    matrix_clear(solution_row(self));
    for (size_t first = 0; first < regression->inputs.columns; first += BLOCK) {
        size_t rows = load_block(self, regression, first);
        const double *targets = regression->targets + first;
        add_upper_dots(self->inner, self->scaled, self->whitened);
        matrix_add_dots(self->solution, 1, self->scaled, matrix_of(targets, 1, rows));
        for (size_t j = 0; j < rows; j++) {
            log_determinant -= log(self->inverse_noise[j]);
            self->misfit += square(targets[j]) * self->inverse_noise[j];
            self->leftover += self->unexplained[j];
        }
    }
    return log_determinant;
}

// solution = (U'U)^-1 solution. Returns the quadratic form of what it was.
static double solve(Evidence *self, Matrix factor) {
    factor_solve_transposed(factor, self->solution);
    double form = vector_dot(self->solution.at, self->solution.at, factor.rows);
    factor_solve(factor, self->solution);
    return form;
}

static double trace_charge(const Evidence *self, const Regression *regression) {
    bool charged = regression->approximation == APPROXIMATION_VARIATIONAL;
    return charged ? self->leftover / (2 * relative_noise(regression)) : 0;
}

double evidence_loss(Evidence *self, const Regression *regression) {
    kernels()->bumps(self->kernel, regression->inducing, regression->inducing,
                     regression->precision);
    matrix_copy(self->factor, self->kernel);
    for (size_t i = 0; i < self->factor.rows; i++)
        AT(self->factor, i, i) +=
            is_exact(regression) ? relative_noise(regression) : regression->jitter;
    if (!matrix_factorise(self->factor))
        return NAN;

    double log_determinant = 0, rows = (double)regression->inputs.columns;
    self->misfit = self->leftover = 0;
    if (is_exact(regression)) {
        matrix_copy(solution_row(self), matrix_of(regression->targets, 1, self->factor.rows));
        self->misfit = solve(self, self->factor);
        log_determinant = factor_log_determinant(self->factor);
    } else {
        log_determinant = gather_rows(self, regression);
        if (!matrix_factorise(self->inner))
            return NAN;
        self->misfit -= solve(self, self->inner);
        log_determinant += factor_log_determinant(self->inner);
    }
    double signal = regression->signal_variance;
    return (self->misfit / signal + log_determinant + rows * log(2 * M_PI * signal)) / 2 +
           trace_charge(self, regression);
}

// Carries `adjoint`, the derivative by kernel = k(inducing, points), back to the lengthscales and
// the inducing points. The points move too if they are the inducing points. It spoils `adjoint`.
static void kernel_backward(Evidence *self, const Regression *regression, Matrix adjoint,
                            Matrix kernel, Matrix points, EvidenceGradient *gradient) {
    size_t dimensions = points.rows;
    Matrix powers = matrix_columns(self->powers, 0, points.columns);
    for (size_t j = 0; j < points.columns; j++) {
        AT(powers, 0, j) = 1;
        for (size_t d = 0; d < dimensions; d++) {
            AT(powers, 1 + 2 * d, j) = AT(points, d, j);
            AT(powers, 2 + 2 * d, j) = square(AT(points, d, j));
        }
    }
    for (size_t i = 0; i < adjoint.rows; i++)
        vector_multiply(matrix_row(adjoint, i), matrix_row(adjoint, i), matrix_row(kernel, i),
                        points.columns);
    matrix_dots(self->sums, powers, adjoint);

    // dk / d log l = k (x - z)^2 / l^2, and dk / dz = k (x - z) / l^2
    double ends = kernel.at == self->kernel.at ? 2 : 1;
    for (size_t d = 0; d < dimensions; d++)
        for (size_t i = 0; i < adjoint.rows; i++) {
            double z = AT(regression->inducing, d, i), precision = regression->precision[d];
            double first = AT(self->sums, 1 + 2 * d, i), second = AT(self->sums, 2 + 2 * d, i);
            double pull = first - z * AT(self->sums, 0, i);
            gradient->log_lengthscales[d] += precision * (second - z * first - z * pull);
            if (gradient->inducing.at && !is_exact(regression))
                AT(gradient->inducing, d, i) += ends * precision * pull;
        }
}

// The derivative by C is (C^-1 - a a' / s) / 2, with a = C^-1 y. Returns its trace.
static double exact_backward(Evidence *self, const Regression *regression) {
    factor_invert(self->factor, self->adjoint, self->square);
    matrix_add_product(self->adjoint, -1 / regression->signal_variance, self->solution,
                       solution_row(self));
    double trace = 0;
    for (size_t i = 0; i < self->adjoint.rows; i++) {
        vector_scale(matrix_row(self->adjoint, i), 0.5, self->adjoint.columns);
        trace += AT(self->adjoint, i, i);
    }
    return trace;
}

// Writes the derivative by one block of V, and returns the trace of that by its G.
static double block_backward(Evidence *self, const Regression *regression, const double *targets) {
    size_t rows = self->whitened.columns;
    double signal = regression->signal_variance, trace = 0;
    double residual[BLOCK], by_length[BLOCK];
    Matrix adjoint = self->cross_adjoint;

    // V C^-1 = A^-1 V G^-1, and a = G^-1 (y - V' solution)
    matrix_multiply(adjoint, 1, self->inverse, self->scaled);
    dot_columns(by_length, adjoint, self->scaled);
    matrix_multiply(matrix_of(residual, 1, rows), -1, solution_row(self), self->whitened);
    for (size_t j = 0; j < rows; j++) {
        residual[j] = (residual[j] + targets[j]) * self->inverse_noise[j];
        double by_noise = self->inverse_noise[j] - by_length[j] - square(residual[j]) / signal;
        trace += by_noise / 2;
        by_length[j] =
            regression->approximation == APPROXIMATION_FITC ? by_noise : self->inverse_noise[j];
    }
    matrix_add_product(adjoint, -1 / signal, self->solution, matrix_of(residual, 1, rows));
    for (size_t i = 0; i < adjoint.rows; i++) {
        double *scratch = matrix_row(self->scaled, i);
        vector_multiply(scratch, matrix_row(self->whitened, i), by_length, rows);
        vector_add(matrix_row(adjoint, i), -1, scratch, rows);
    }
    return trace;
}

// With W the derivative by V, that by Kx is U^-1 W, and that by Kz is -U^-1 W V' U'^-1 / 2.
static double sparse_backward(Evidence *self, const Regression *regression,
                              EvidenceGradient *gradient) {
    double trace = 0;
    factor_invert(self->inner, self->inverse, self->square);
    matrix_clear(self->square);
    for (size_t first = 0; first < regression->inputs.columns; first += BLOCK) {
        size_t rows = load_block(self, regression, first);
        trace += block_backward(self, regression, regression->targets + first);
        add_upper_dots(self->square, self->cross_adjoint, self->whitened);
        factor_solve(self->factor, self->cross_adjoint);
        kernel_backward(self, regression, self->cross_adjoint, self->cross,
                        matrix_columns(regression->inputs, first, rows), gradient);
    }
    for (size_t i = 0; i < self->square.rows; i++)
        for (size_t j = i; j < self->square.rows; j++)
            AT(self->square, j, i) = AT(self->square, i, j) *= -0.5;
    factor_sandwich(self->factor, self->square, self->adjoint);
    return trace;
}

void evidence_gradient(Evidence *self, const Regression *regression, EvidenceGradient *gradient) {
    memset(gradient->log_lengthscales, 0, regression->inputs.rows * sizeof(double));
    matrix_clear(gradient->inducing);
    double trace = is_exact(regression) ? exact_backward(self, regression)
                                        : sparse_backward(self, regression, gradient);
    kernel_backward(self, regression, self->adjoint, self->kernel, regression->inducing, gradient);
    gradient->log_noise_sd =
        2 * (relative_noise(regression) * trace - trace_charge(self, regression));

    // Scaling signal and noise together only scales the covariance.
    gradient->log_signal_sd = (double)regression->inputs.columns -
                              self->misfit / regression->signal_variance - gradient->log_noise_sd;
}

// exact:  weights = C^-1 y,          explained = s C^-1
// sparse: weights = U^-1 solution,   explained = s U^-1 (I - A^-1) U'^-1
void evidence_posterior(Evidence *self, const Regression *regression, Expansion *posterior,
                        size_t output) {
    size_t count = posterior->count;
    double *weights = matrix_row(posterior->weights, output);
    memcpy(weights, self->solution.at, count * sizeof *weights);
    if (is_exact(regression)) {
        factor_invert(self->factor, self->adjoint, self->square);
    } else {
        factor_solve(self->factor, matrix_of(weights, count, 1));
        factor_invert(self->inner, self->inverse, self->square);
        matrix_set_identity(self->square);
        for (size_t i = 0; i < count; i++)
            vector_add(matrix_row(self->square, i), -1, matrix_row(self->inverse, i), count);
        factor_sandwich(self->factor, self->square, self->adjoint);
    }
    Matrix explained = expansion_explained(posterior, output);
    matrix_copy(explained, self->adjoint);
    for (size_t i = 0; i < count; i++)
        vector_scale(matrix_row(explained, i), regression->signal_variance, count);
    posterior->prior_variance[output] = regression->signal_variance;
    memcpy(matrix_row(posterior->precision, output), regression->precision,
           posterior->inputs * sizeof(double));
}

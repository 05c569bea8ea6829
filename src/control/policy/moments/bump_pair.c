// Two outputs of an expansion: the sum over i and j of G[i][j], a weight times the expected product
// of a's bump i and b's bump j. With L = La + Lb and the shares Fa = La / L and Fb = Lb / L, that
// product is a bump about y = Fa v[i] + Fb v[j], of height exp(-(v[i] - v[j])' La Fb (...) / 2).
// So its log expectation is -(w' K w + log |I + LS|) / 2, for the stacked w = (v[i], v[j]).
//
// G is never stored: the forward pass leaves the sum's own derivatives on the tape.
#include "control/policy/moments/bumps.h"

// They are those by the input; then by b's log lengthscales, its weights and its centres.
typedef struct {
    Gaussian input;
    double *log_lengthscales, *weights;
    Matrix centres;
} PairTape;

size_t bump_pair_tape_size(const BumpStage *self) {
    size_t inputs = self->stage.inputs, count = self->expansion->count;
    return gaussian_doubles(inputs) + (self->gradient ? inputs + (1 + inputs) * count : 0);
}

static PairTape pair_tape(const BumpStage *self, double *tape) {
    size_t inputs = self->stage.inputs, count = self->expansion->count;
    double *learnt = tape + gaussian_doubles(inputs);
    if (!self->gradient)
        return (PairTape){.input = gaussian_at(tape, inputs)};
    return (PairTape){gaussian_at(tape, inputs), learnt, learnt + inputs,
                      matrix_of(learnt + inputs + count, inputs, count)};
}

static Matrix quarter(Matrix stacked, size_t row, size_t column) {
    size_t size = stacked.rows / 2;
    return matrix_block(stacked, row * size, column * size, size, size);
}

// Writes L, Fb, H and K, and returns log |I + LS|.
static double set_form(BumpStage *self, Matrix covariance, size_t a, size_t b, Matrix curvature) {
    size_t size = self->stage.inputs;
    Matrix precision = self->expansion->precision, form = self->form;
    double *share = self->share;
    for (size_t d = 0; d < size; d++) {
        self->precision[d] = AT(precision, a, d) + AT(precision, b, d);
        share[d] = AT(precision, b, d) / self->precision[d];
    }
    double log_determinant = bump_curvature(self, self->precision, covariance, curvature);
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e < size; e++) {
            double gap = d == e ? AT(precision, a, d) * share[d] : 0, bend = AT(curvature, d, e);
            AT(form, d, e) = (1 - share[d]) * bend * (1 - share[e]) + gap;
            AT(form, size + d, size + e) = share[d] * bend * share[e] + gap;
            AT(form, d, size + e) = AT(form, size + e, d) = (1 - share[d]) * bend * share[e] - gap;
        }
    return log_determinant;
}

// Leaves in `sums` the rows that PairSums describes. Returns whether they hold b's weights.
static bool sum_pairs(BumpStage *self, size_t a, size_t b, double log_determinant) {
    const Expansion *expansion = self->expansion;
    size_t stride = self->powers.stride;
    bump_coefficients(matrix_row(self->coefficients, 0), -M_LOG2E / 2, log_determinant,
                      quarter(self->form, 0, 0));
    bump_coefficients(matrix_row(self->coefficients, 1), -M_LOG2E / 2, 0,
                      quarter(self->form, 1, 1));
    matrix_multiply(matrix_rows(self->exponents, 0, 2), 1, self->coefficients, self->powers);
    matrix_multiply(matrix_rows(self->exponents, 2, expansion->inputs), -M_LOG2E,
                    quarter(self->form, 0, 1), bump_offsets(self));

    bool triangular = a == b && self->triangles;
    kernels()->pair_sums(&(PairSums){
        .dimensions = expansion->inputs,
        .count = expansion->count,
        .stride = stride,
        .exponents = self->exponents.at,
        .offsets = bump_offsets(self).at,
        .row_weights = matrix_row(expansion->weights, a),
        .column_weights = matrix_row(expansion->weights, b),
        .triangle = triangular ? self->triangles + a * expansion->count * stride : NULL,
        .row_sums = matrix_row(self->sums, 0),
        .column_sums = matrix_row(self->sums, 1),
        .scratch = self->lanes,
    });
    return triangular;
}

// Writes the sums of Gw and Gww' into `first` and `second`, and returns that of G.
static double stacked_moments(BumpStage *self) {
    size_t size = self->stage.inputs;
    matrix_dots(self->totals, matrix_rows(self->sums, 0, 2), self->powers);
    for (size_t side = 0; side < 2; side++)
        bump_unpack(matrix_row(self->totals, side), self->first + side * size,
                    quarter(self->second, side, side));
    matrix_dots(quarter(self->second, 0, 1), matrix_rows(self->sums, 2, size), bump_offsets(self));
    matrix_transpose(quarter(self->second, 1, 0), quarter(self->second, 0, 1));
    return AT(self->totals, 1, 0);
}

// Turns the moments of w into those of y, in the first half of `first` and in `second`.
static void blend_moments(BumpStage *self, Matrix second) {
    size_t size = self->stage.inputs;
    const double *share = self->share;
    Matrix stacked = self->second;
    for (size_t d = 0; d < size; d++) {
        self->first[d] = (1 - share[d]) * self->first[d] + share[d] * self->first[size + d];
        for (size_t e = 0; e < size; e++) {
            double left = (1 - share[d]) * AT(stacked, d, e) + share[d] * AT(stacked, size + d, e);
            double right = (1 - share[d]) * AT(stacked, d, size + e) +
                           share[d] * AT(stacked, size + d, size + e);
            AT(second, d, e) = (1 - share[e]) * left + share[e] * right;
        }
    }
}

// Each term's log moves with centre j by -(Kw)[lower half], and with a log lengthscale by that
// pull squared over Lb, plus Fb (1 - H / L).
static void tape_parameters(BumpStage *self, size_t b, Matrix curvature, double total,
                            PairTape tape) {
    size_t size = self->stage.inputs, count = self->expansion->count;
    Matrix own = matrix_rows(self->exponents, 0, size);
    for (size_t d = 0; d < size; d++)
        vector_multiply(matrix_row(own, d), matrix_row(self->powers, 1 + d),
                        matrix_row(self->sums, 1), count);
    matrix_multiply(tape.centres, -1, quarter(self->form, 1, 0), matrix_rows(self->sums, 2, size));
    matrix_add_product(tape.centres, -1, quarter(self->form, 1, 1), own);

    for (size_t d = 0; d < size; d++) {
        Matrix pull = matrix_rows(self->form, size + d, 1);
        matrix_multiply(matrix_of(self->first, 1, 2 * size), 1, pull, self->second);
        tape.log_lengthscales[d] =
            vector_dot(self->first, pull.at, 2 * size) / AT(self->expansion->precision, b, d) +
            total * self->share[d] * (1 - AT(curvature, d, d) / self->precision[d]);
    }
}

double bump_pair(BumpStage *self, const Pass *pass, size_t a, size_t b, double *tape) {
    const Expansion *expansion = self->expansion;
    PairTape taped = pair_tape(self, tape);
    Matrix curvature = self->small[2];
    bool weighted = sum_pairs(self, a, b, set_form(self, pass->input.covariance, a, b, curvature));
    if (self->gradient)
        matrix_copy(matrix_of(taped.weights, 1, expansion->count), matrix_rows(self->sums, 1, 1));
    for (size_t row = 1; !weighted && row < self->sums.rows; row++)
        vector_multiply(matrix_row(self->sums, row), matrix_row(self->sums, row),
                        matrix_row(expansion->weights, b), self->sums.stride);

    double total = stacked_moments(self);
    blend_moments(self, self->small[1]);
    bump_input_gradient(self, curvature, total, self->first, self->small[1], taped.input);
    if (self->gradient)
        tape_parameters(self, b, curvature, total, taped);
    return total;
}

void bump_pair_backward(BumpStage *self, size_t a, size_t b, double *tape, double by_entry,
                        Gaussian by_input) {
    PairTape taped = pair_tape(self, tape);
    Expansion *gradient = self->gradient;
    size_t size = self->stage.inputs;

    // The entry (b, a) is the same number, so a pair that is summed only once counts twice.
    double by_sum = a == b || gradient ? by_entry : 2 * by_entry;
    for (size_t d = 0; d < size; d++) {
        by_input.mean[d] += by_sum * taped.input.mean[d];
        for (size_t e = 0; e < size; e++)
            AT(by_input.covariance, d, e) += by_sum * AT(taped.input.covariance, d, e);
    }
    if (!gradient)
        return;
    vector_add(matrix_row(gradient->precision, b), 2 * by_entry, taped.log_lengthscales, size);
    vector_add(matrix_row(gradient->weights, b), 2 * by_entry, taped.weights, gradient->count);
    for (size_t d = 0; d < size; d++)
        vector_add(matrix_row(gradient->centres, d), 2 * by_entry, matrix_row(taped.centres, d),
                   gradient->count);
}

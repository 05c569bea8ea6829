// Two outputs of an expansion: the sum over i and j of G[i][j], a weight times the expected product
// of a's bump i and b's bump j. With L = La + Lb and the shares Fa = La / L and Fb = Lb / L, that
// product is a bump about y = Fa v[i] + Fb v[j], of height exp(-(v[i] - v[j])' La Fb (...) / 2).
// So its log expectation is -(w' K w + log |I + LS|) / 2, for the stacked w = (v[i], v[j]).
//
// G is never stored: the forward pass leaves the sum's own derivatives on the tape.
#include "control/policy/moments/bumps.h"

// The blocks of K, and of the sum of Gww'.
enum { AA, BB, AB };

// The tape holds strips of the derivatives by the input. With learning, each pair then has those by
// b's log lengthscales, its weights and its centres.
typedef struct {
    double *log_lengthscales, *weights;
    Matrix centres;
} Learnt;

size_t bump_pair_tape_size(const BumpStage *self, size_t pairs) {
    size_t inputs = self->stage.inputs, count = self->expansion->count;
    return gaussian_doubles(inputs) * STRIP +
           (self->gradient ? pairs * (inputs + (1 + inputs) * count) : 0);
}

static Learnt learnt_at(const BumpStage *self, double *tape, size_t lane) {
    size_t inputs = self->stage.inputs, count = self->expansion->count;
    double *learnt = tape + bump_pair_tape_size(self, lane);
    return (Learnt){learnt, learnt + inputs, matrix_of(learnt + inputs + count, inputs, count)};
}

// Writes L, Fb, H, K and log |I + LS|.
VECTORISED static void set_form(BumpStage *self, Matrix covariance, const Pairs *pairs,
                                Strip *log_determinant) {
    size_t size = self->stage.inputs;
    Strip *share = self->share, *of_a = self->first[0];
    for (size_t lane = 0; lane < STRIP; lane++)
        for (size_t d = 0, pair = MIN(lane, pairs->count - 1); d < size; d++) {
            of_a[d][lane] = AT(self->expansion->precision, pairs->a[pair], d);
            share[d][lane] = AT(self->expansion->precision, pairs->b[pair], d);
        }
    for (size_t d = 0; d < size; d++) {
        self->precision[d] = of_a[d] + share[d];
        share[d] /= self->precision[d];
    }
    bump_curvature(self, covariance, self->curvature, log_determinant);
    Strip *aa = self->form[AA], *bb = self->form[BB], *ab = self->form[AB];
    for (size_t d = 0; d < size; d++) {
        for (size_t e = 0, at = d * size; e < size; e++, at++) {
            Strip bend = self->curvature[at], left = (1 - share[d]) * bend;
            aa[at] = left * (1 - share[e]);
            ab[at] = left * share[e];
            bb[at] = share[d] * bend * share[e];
        }
        Strip gap = of_a[d] * share[d];
        aa[d * size + d] += gap;
        bb[d * size + d] += gap;
        ab[d * size + d] -= gap;
    }
}

// Each term's log moves with centre j by -(Kw)[lower half]. `small` must hold the lane's block AB.
static void tape_centres(BumpStage *self, size_t lane, Learnt learnt) {
    size_t size = self->stage.inputs, count = self->expansion->count;
    matrix_copy(matrix_of(learnt.weights, 1, count), matrix_of(self->spare, 1, count));
    kernels()->multiply(
        &(Product){learnt.centres, self->small, self->moments, -1, .transpose_left = true});
    for (size_t d = 0; d < size; d++)
        vector_multiply(matrix_row(self->slopes, d), matrix_row(self->powers, 1 + d),
                        matrix_row(self->sums, STRIP + lane), count);
    matrix_add_product(learnt.centres, -1, bump_take_lane(self, self->form[BB], lane),
                       self->slopes);
}

// Leaves the lane's sums of G over j and over i in `sums`, and that of G v[i] v[j]' in `second`.
static void sum_lane(BumpStage *self, const Pairs *pairs, size_t lane, double *tape) {
    const Expansion *expansion = self->expansion;
    size_t size = self->stage.inputs, stride = self->powers.stride, a = pairs->a[lane];
    bool triangular = a == pairs->b[lane] && self->triangles;
    matrix_multiply(self->slopes, -M_LOG2E, bump_take_lane(self, self->form[AB], lane),
                    bump_offsets(self));
    kernels()->pair_sums(&(PairSums){
        .dimensions = size,
        .count = expansion->count,
        .stride = stride,
        .row_exponents = matrix_row(self->exponents, lane),
        .column_exponents = matrix_row(self->exponents, STRIP + lane),
        .offsets = bump_offsets(self).at,
        .slopes = self->slopes.at,
        .furthest = self->furthest,
        .row_weights = matrix_row(expansion->weights, a),
        .column_weights = matrix_row(expansion->weights, pairs->b[lane]),
        .triangle = triangular ? self->triangles + a * expansion->count * stride : NULL,
        .row_sums = matrix_row(self->sums, lane),
        .column_sums = matrix_row(self->sums, STRIP + lane),
        .bare_sums = self->spare,
        .moments = self->moments.at,
        .scratch = self->lanes,
    });
    if (self->gradient)
        tape_centres(self, lane, learnt_at(self, tape, lane));
    matrix_dots(self->small, self->moments, bump_offsets(self));
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e < size; e++)
            self->second[AB][d * size + e][lane] = AT(self->small, d, e);
}

// With a log lengthscale, each term's log moves by the pull on its centre squared over Lb, plus
// Fb (1 - H / L).
VECTORISED static void tape_lengthscales(BumpStage *self, const Pairs *pairs, const Strip *total,
                                         double *tape) {
    size_t size = self->stage.inputs;
    Strip *const *second = self->second;
    for (size_t d = 0; d < size; d++) {
        const Strip *from_a = self->form[AB] + d, *from_b = self->form[BB] + d;
        Strip pull = {0};
        for (size_t e = 0; e < size; e++) {
            Strip with_a = {0}, with_b = {0};
            for (size_t f = 0, at = e * size; f < size; f++, at++) {
                with_a += second[AA][at] * from_a[f * size] + 2 * second[AB][at] * from_b[f * size];
                with_b += second[BB][at] * from_b[f * size];
            }
            pull += from_a[e * size] * with_a + from_b[e * size] * with_b;
        }
        Strip scaling =
            *total * self->share[d] * (1 - self->curvature[d * size + d] / self->precision[d]);
        for (size_t lane = 0; lane < pairs->count; lane++)
            learnt_at(self, tape, lane).log_lengthscales[d] =
                pull[lane] / AT(self->expansion->precision, pairs->b[lane], d) + scaling[lane];
    }
}

// Turns the moments of w into those of y, in the places of a's.
VECTORISED static void blend_moments(BumpStage *self) {
    size_t size = self->stage.inputs;
    const Strip *share = self->share, *bb = self->second[BB], *ab = self->second[AB];
    Strip *aa = self->second[AA];
    for (size_t d = 0; d < size; d++) {
        self->first[AA][d] = (1 - share[d]) * self->first[AA][d] + share[d] * self->first[BB][d];
        for (size_t e = 0, at = d * size; e < size; e++, at++) {
            Strip left = (1 - share[d]) * aa[at] + share[d] * ab[e * size + d];
            Strip right = (1 - share[d]) * ab[at] + share[d] * bb[at];
            aa[at] = (1 - share[e]) * left + share[e] * right;
        }
    }
}

void bump_pair(BumpStage *self, const Pass *pass, const Pairs *pairs, double *tape, Strip *total) {
    Strip log_determinant;
    set_form(self, pass->input.covariance, pairs, &log_determinant);
    for (size_t side = AA; side <= BB; side++)
        bump_exponents(self, -M_LOG2E / 2, side == AA ? &log_determinant : NULL, self->form[side],
                       matrix_rows(self->exponents, side * STRIP, pairs->count));
    for (size_t lane = 0; lane < pairs->count; lane++)
        sum_lane(self, pairs, lane, tape);
    for (size_t side = AA; side <= BB; side++)
        bump_moments(self, matrix_rows(self->sums, side * STRIP, pairs->count), total,
                     self->first[side], self->second[side]);
    if (self->gradient)
        tape_lengthscales(self, pairs, total, tape);
    blend_moments(self);
    bump_input_gradient(self, self->curvature, total, self->first[AA], self->second[AA],
                        (Strip *)tape);
}

void bump_pair_backward(BumpStage *self, const Pairs *pairs, double *tape, Matrix by_covariance,
                        Gaussian by_input) {
    Expansion *gradient = self->gradient;
    size_t size = self->stage.inputs;

    // The entry (b, a) is the same number, so a pair that is summed only once counts twice.
    double by_sums[STRIP];
    for (size_t lane = 0; lane < pairs->count; lane++) {
        size_t a = pairs->a[lane], b = pairs->b[lane];
        by_sums[lane] = (a == b || gradient ? 1 : 2) * AT(by_covariance, a, b);
    }
    bump_add_lanes(by_input, (Strip *)tape, by_sums, pairs->count);
    for (size_t lane = 0; gradient && lane < pairs->count; lane++) {
        Learnt learnt = learnt_at(self, tape, lane);
        size_t b = pairs->b[lane];
        double by = 2 * by_sums[lane];
        vector_add(matrix_row(gradient->precision, b), by, learnt.log_lengthscales, size);
        vector_add(matrix_row(gradient->weights, b), by, learnt.weights, gradient->count);
        for (size_t d = 0; d < size; d++)
            vector_add(matrix_row(gradient->centres, d), by, matrix_row(learnt.centres, d),
                       gradient->count);
    }
}

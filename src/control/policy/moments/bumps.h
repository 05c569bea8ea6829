// What the files behind expansion_stage share. Throughout, x ~ N(m, S), and v[i] = centre[i] - m.
//
// A bump of precisions L has the expectation exp(-v'Hv / 2) / sqrt|I + LS|, with H = (S + L^-1)^-1.
// Its derivatives by m and S are that times Hv and (Hvv'H - H) / 2. A product of two bumps is
// another bump, so the same serves for the covariance.
//
// The matrices of one output, or of one pair, are too small to fill a vector. So STRIP of them go
// as a batch, one in each lane of a Strip. A short batch repeats its last.
#pragma once

#include "control/policy/moments/stage.h"
#include "kernels/strips.h"

// Square matrices of strips are [inputs][inputs].
typedef struct {
    Stage stage;
    const Expansion *expansion;
    Expansion *gradient;
    // For each uncertain output, weights weights' - explained, as PairSums has it.
    double *triangles;

    // Rows of 1, v[d], and v[d] v[e] for e <= d. Both exponents and moments are products with it.
    Matrix powers;
    double *furthest;           // [inputs]: the largest size of each v[d]
    Strip *by_power;            // coefficients of the powers, or their sums
    Matrix exponents, sums;     // [2 STRIP][count]: for each lane, and then again for its partner
    Matrix slopes, moments;     // [inputs][count]
    Matrix small;               // [inputs][inputs]
    Strip *precision, *share;   // [inputs]
    Strip *first[2], *product;  // [inputs]
    Strip *curvature;           // square
    Strip *form[3], *second[3]; // square: a with a, b with b, and a with b
    Strip *own;                 // a mean and a covariance
    double *spare, *lanes;      // [count], and the kernel's scratch
} BumpStage;

// Pair `lane` is of outputs a[lane] and b[lane].
typedef struct {
    size_t count, a[STRIP], b[STRIP];
} Pairs;

static inline Matrix bump_offsets(const BumpStage *self) {
    return matrix_rows(self->powers, 1, self->stage.inputs);
}

// The first `lanes` of some strips, as the columns of a matrix.
static inline Matrix strip_columns(const Strip *strips, size_t count, size_t lanes) {
    return (Matrix){(double *)strips, count, lanes, STRIP};
}

// One lane of a square matrix of strips, copied into `small`.
Matrix bump_take_lane(BumpStage *self, const Strip *square, size_t lane);

void bump_set_powers(BumpStage *self, const double *mean);
void bump_set_furthest(BumpStage *self);

// Writes H for the stage's `precision`, and log |I + LS|.
void bump_curvature(BumpStage *self, Matrix covariance, Strip *curvature, Strip *log_determinant);

// A row of `exponents` for each lane: scale (constant + v' form v). NULL is a constant of 0.
void bump_exponents(BumpStage *self, double scale, const Strip *constant, const Strip *form,
                    Matrix exponents);

// For a row of `weights` in each lane, the weighted sums of 1, v and vv'.
void bump_moments(BumpStage *self, Matrix weights, Strip *total, Strip *first, Strip *second);

// Given those sums over weighted expectations of bumps, writes their total's derivatives by the
// input's mean and then its covariance.
void bump_input_gradient(BumpStage *self, const Strip *curvature, const Strip *total,
                         const Strip *first, const Strip *second, Strip *by_input);

// by_input += the sum over lanes of factor times such derivatives
void bump_add_lanes(Gaussian by_input, const Strip *derivatives, const double *factors,
                    size_t lanes);

// The means and slopes of the batch of outputs from `first`, and their backward pass.
size_t bump_mean_tape_size(const BumpStage *self);
void bump_mean(BumpStage *self, const Pass *pass, size_t first, double *tape);
void bump_mean_backward(BumpStage *self, const Pass *pass, size_t first, double *tape,
                        const Moments *by_moments, Gaussian by_input);

// E[f_a f_b] without the biases and the prior variance. Its backward pass reaches the parameters
// of b alone.
size_t bump_pair_tape_size(const BumpStage *self, size_t pairs);
void bump_pair(BumpStage *self, const Pass *pass, const Pairs *pairs, double *tape, Strip *total);
void bump_pair_backward(BumpStage *self, const Pairs *pairs, double *tape, Matrix by_covariance,
                        Gaussian by_input);

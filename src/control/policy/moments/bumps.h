// What the files behind expansion_stage share. Throughout, x ~ N(m, S), and v[i] = centre[i] - m.
//
// A bump of precisions L has the expectation exp(-v'Hv / 2) / sqrt|I + LS|, with H = (S + L^-1)^-1.
// Its derivatives by m and S are that times Hv and (Hvv'H - H) / 2. A product of two bumps is
// another bump, so the same serves for the covariance.
#pragma once

#include "control/policy/moments/stage.h"

typedef struct {
    Stage stage;
    const Expansion *expansion;
    Expansion *gradient;
    double
        *triangles; // for each uncertain output, weights weights' - explained, as PairSums has it

    // Rows of 1, v[d], and v[d] v[e] for e <= d. Both exponents and moments are products with it.
    Matrix powers;
    Matrix coefficients, totals;   // two rows each, with a column for each power
    Matrix exponents, sums;        // [2 + inputs][count]
    Matrix small[3];               // [inputs][inputs]
    Matrix form, second;           // [2 inputs][2 inputs]
    double *first, *roots, *lanes; // [2 inputs], [inputs], and the kernel's scratch
    double *precision, *share;     // [inputs]
} BumpStage;

static inline Matrix bump_offsets(const BumpStage *self) {
    return matrix_rows(self->powers, 1, self->stage.inputs);
}

void bump_set_powers(BumpStage *self, const double *mean);

// Writes H for these precisions, and returns log |I + LS|.
double bump_curvature(BumpStage *self, const double *precision, Matrix covariance,
                      Matrix curvature);

// The coefficients of the powers in scale (constant + v' form v).
void bump_coefficients(double *coefficients, double scale, double constant, Matrix form);

// Spreads sums of the powers out into those of v and vv'.
void bump_unpack(const double *totals, double *first, Matrix second);

// Given the sums of 1, v and vv' over weighted expectations of bumps, writes their sum's
// derivatives by the input.
void bump_input_gradient(BumpStage *self, Matrix curvature, double total, const double *first,
                         Matrix second, Gaussian by_input);

// One output's mean and slope, and their backward pass.
size_t bump_mean_tape_size(const BumpStage *self);
void bump_mean(BumpStage *self, const Pass *pass, size_t output, double *tape);
void bump_mean_backward(BumpStage *self, const Pass *pass, size_t output, double *tape,
                        double by_mean, const double *by_slope, Gaussian by_input);

// E[f_a f_b] without the biases and the prior variance. Its backward pass reaches the parameters
// of b alone.
size_t bump_pair_tape_size(const BumpStage *self);
double bump_pair(BumpStage *self, const Pass *pass, size_t a, size_t b, double *tape);
void bump_pair_backward(BumpStage *self, size_t a, size_t b, double *tape, double by_entry,
                        Gaussian by_input);

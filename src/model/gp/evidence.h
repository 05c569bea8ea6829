// One GP with a squared-exponential kernel, exact or sparse: its marginal likelihood, the
// gradient of that, and its posterior.
#pragma once

#include "model/gp/expansion.h"

typedef enum { APPROXIMATION_FITC, APPROXIMATION_VARIATIONAL, APPROXIMATION_EXACT } Approximation;

// What a fit adds to the variances of inducing points, as a fraction of the signal's.
#define JITTER 1e-6

typedef struct {
    Approximation approximation;
    Matrix inputs;         // [dimensions][rows]
    const double *targets; // [rows]
    Matrix inducing;       // [dimensions][count]; for an exact GP, the inputs again

    const double *precision; // [dimensions]: lengthscales^-2
    double signal_variance, noise_variance;
    double jitter; // as JITTER; an exact GP has none
} Regression;

typedef struct {
    double *log_lengthscales;
    double log_signal_sd, log_noise_sd;
    Matrix inducing; // not written for an exact GP, or if it has no numbers
} EvidenceGradient;

// The workspace for `count` inducing points, or as many rows of an exact GP. Its size does not
// depend on a sparse GP's rows.
typedef struct Evidence Evidence;

Evidence *evidence_create(Arena *arena, size_t dimensions, size_t count);

// The negative log marginal likelihood, or the variational bound on it; NaN if a factorisation
// fails. It takes time in proportion to a sparse GP's rows.
double evidence_loss(Evidence *self, const Regression *regression);

// These two follow an evidence_loss of the same regression that was finite.
void evidence_gradient(Evidence *self, const Regression *regression, EvidenceGradient *gradient);

// Writes all of one output but its bias, and the centres.
void evidence_posterior(Evidence *self, const Regression *regression, Expansion *posterior,
                        size_t output);

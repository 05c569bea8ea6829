// One output's hyperparameters as free numbers, and the loss that a fit descends.
#pragma once

#include "model/gp/evidence.h"

// The numbers are each input's log lengthscale, the signal's log SD, and the raw noise, for which
// noise SD = softplus(raw) + floor. Inputs and targets are standardised.
static inline size_t hyper_count(size_t inputs) {
    return inputs + 2;
}

typedef struct {
    Evidence *evidence;
    Regression regression; // its hyperparameters are set from the numbers
    double noise_floor;
    double *precision;  // [inputs], scratch
    Matrix by_inducing; // where the derivative by the inducing points goes, if anywhere
} HyperLoss;

double hyper_noise_sd(const double *numbers, size_t inputs, double floor);

// The raw number for this noise, or for one just above the floor.
double hyper_raw_noise(double noise_sd, double floor);

// Where a fit starts that knows nothing.
void hyper_start(double *numbers, size_t inputs, double lengthscale, double floor);

void hyper_precision(const double *numbers, size_t inputs, double *precision);
void hyper_apply(HyperLoss *loss, const double *numbers);

// A SmoothFunction of a HyperLoss: the evidence's loss, and penalties on extreme numbers.
double hyper_loss(void *context, const double *numbers, double *gradient);

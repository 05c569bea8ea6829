#include "model/gp/hyper.h"

#include "core/numeric.h"

// Beyond these the kernel matrix is so nearly singular that moment matching loses its digits, or
// the GP is only noise.
static const double MAX_SIGNAL_TO_NOISE = 500;
static const double MIN_LENGTHSCALE = 0.03, MAX_LENGTHSCALE = 100;
static const double MIN_SIGNAL_SD = 0.01, MAX_SIGNAL_SD = 30;

// For each row, since that is how the evidence's pull grows.
static const double PENALTY = 5;

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

double hyper_noise_sd(const double *numbers, size_t inputs, double floor) {
    return softplus(numbers[inputs + 1]) + floor;
}

// Much closer to the floor, softplus is too flat for a fit to climb back from.
double hyper_raw_noise(double noise_sd, double floor) {
    double excess = fmax(noise_sd - floor, 0.02 * floor + 1e-9);
    return excess + log(-expm1(-excess));
}

void hyper_start(double *numbers, size_t inputs, double lengthscale, double floor) {
    for (size_t d = 0; d < inputs; d++)
        numbers[d] = log(lengthscale);
    numbers[inputs] = 0;
    numbers[inputs + 1] = hyper_raw_noise(0.1 + floor, floor);
}

void hyper_precision(const double *numbers, size_t inputs, double *precision) {
    for (size_t d = 0; d < inputs; d++)
        precision[d] = exp(-2 * numbers[d]);
}

void hyper_apply(HyperLoss *loss, const double *numbers) {
    size_t inputs = loss->regression.inputs.rows;
    hyper_precision(numbers, inputs, loss->precision);
    loss->regression.precision = loss->precision;
    loss->regression.signal_variance = exp(2 * numbers[inputs]);
    loss->regression.noise_variance = square(hyper_noise_sd(numbers, inputs, loss->noise_floor));
}

// The penalty on a logarithm that is out of bounds. Adds its derivative to `slope`.
static double confine(double logarithm, double low, double high, double weight, double *slope) {
    double excess = logarithm - clamp(logarithm, log(low), log(high));
    *slope += 2 * weight * excess;
    return weight * square(excess);
}

double hyper_loss(void *context, const double *numbers, double *gradient) {
    HyperLoss *loss = context;
    size_t inputs = loss->regression.inputs.rows;
    hyper_apply(loss, numbers);
    double value = evidence_loss(loss->evidence, &loss->regression);
    if (!isfinite(value))
        return NAN;
    EvidenceGradient by = {.log_lengthscales = gradient, .inducing = loss->by_inducing};
    evidence_gradient(loss->evidence, &loss->regression, &by);

    double weight = PENALTY * (double)loss->regression.inputs.columns, by_ratio = 0;
    double noise_sd = sqrt(loss->regression.noise_variance);
    for (size_t d = 0; d < inputs; d++)
        value += confine(numbers[d], MIN_LENGTHSCALE, MAX_LENGTHSCALE, weight, &gradient[d]);
    value += confine(numbers[inputs], MIN_SIGNAL_SD, MAX_SIGNAL_SD, weight, &by.log_signal_sd);
    value += confine(numbers[inputs] - log(noise_sd), 0, MAX_SIGNAL_TO_NOISE, weight, &by_ratio);
    gradient[inputs] = by.log_signal_sd + by_ratio;
    gradient[inputs + 1] =
        (by.log_noise_sd - by_ratio) / noise_sd / (1 + exp(-numbers[inputs + 1]));
    return value;
}

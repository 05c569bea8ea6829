#include "core/statistics.h"

#include "core/numeric.h"

static double in_order(double *values, size_t count, size_t place) {
    return quantile(values, count, count > 1 ? (double)place / (double)(count - 1) : 0);
}

double quantile_between(double *values, size_t count, double fraction) {
    double place = fraction * (double)(count - 1), share = place - floor(place);
    return (1 - share) * in_order(values, count, (size_t)place) +
           share * in_order(values, count, (size_t)ceil(place));
}

// The number of values below the true median is binomial, with p = 1/2.
Interval median_interval(double *values, size_t count) {
    size_t dropped = 0;
    double log_chance = -(double)count * M_LN2, tail = exp(log_chance);
    for (; 2 * (dropped + 1) < count; dropped++) {
        log_chance += log((double)(count - dropped) / (double)(dropped + 1));
        tail += exp(log_chance);
        if (tail > 0.025)
            break;
    }
    return (Interval){quantile_between(values, count, 0.5), in_order(values, count, dropped),
                      in_order(values, count, count - 1 - dropped)};
}

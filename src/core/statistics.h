// Medians, for results over seeds. Each function reorders its values, of which none may be NaN.
#pragma once

#include <stddef.h>

// As `quantile`, but on the line between the two nearest values.
double quantile_between(double *values, size_t count, double fraction);

typedef struct {
    double middle, low, high;
} Interval;

// The median, and the two values nearest it that hold the true median between them with 95%
// confidence, whatever the distribution. With fewer than 9 values they are the least and greatest.
Interval median_interval(double *values, size_t count);

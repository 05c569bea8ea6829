#include "core/numeric.h"

#include <time.h>

bool all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}

// Hoare's selection. Unlike qsort it never allocates, so it may be called while acting.
double quantile(double *values, size_t count, double fraction) {
    ptrdiff_t wanted = (ptrdiff_t)(fraction * (double)(count - 1) + 0.5);
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        double pivot = values[wanted];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                double moved = values[i];
                values[i++] = values[j];
                values[j--] = moved;
            }
        }
        low = j < wanted ? i : low;
        high = wanted < i ? j : high;
    }
    return values[wanted];
}

Summary summarise(const double *values, size_t count, size_t stride) {
    // Sums are taken about the first value, so that a constant has an SD of exactly 0.
    double first = values[0], sum = 0, squares = 0;
    Summary summary = {.min = first, .max = first};
    for (size_t i = 0; i < count; i++) {
        sum += values[i * stride] - first;
        summary.min = MIN(summary.min, values[i * stride]);
        summary.max = MAX(summary.max, values[i * stride]);
    }
    summary.mean = first + sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += square(values[i * stride] - summary.mean);
    summary.sd = sqrt(squares / (double)count);
    return summary;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

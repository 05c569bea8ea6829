// Small arithmetic that every part needs.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Compiles a function of plain loops once for each instruction set. Nothing is fused or reordered,
// so every copy gives the same bits.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(PRUDENT_PORTABLE) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

static inline size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

// NaN stays NaN.
static inline double clamp(double value, double low, double high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

static inline double square(double value) {
    return value * value;
}

// Maps to (-pi, pi].
static inline double wrap_angle(double angle) {
    return angle - 2 * M_PI * ceil((angle - M_PI) / (2 * M_PI));
}

// The turn of `angle` that is nearest `from`.
static inline double continue_angle(double from, double angle) {
    return fabs(angle - from) > M_PI ? from + wrap_angle(angle - from) : angle;
}

bool all_finite(const double *values, size_t count);

// The value `fraction` of the way through `values` in order. It reorders them; none may be NaN.
double quantile(double *values, size_t count, double fraction);

// The mean, SD and range of `count` values that lie `stride` apart.
typedef struct {
    double mean, sd, min, max;
} Summary;

Summary summarise(const double *values, size_t count, size_t stride);

// Seconds on a clock that only moves forward.
double seconds_now(void);

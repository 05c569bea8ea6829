#include "control/policy/gaussian.h"

#include <string.h>

Gaussian gaussian_allocate(Arena *arena, size_t size) {
    double *memory = ALLOCATE(arena, double, gaussian_doubles(size));
    return memory ? gaussian_at(memory, size) : (Gaussian){0};
}

void gaussian_clear(Gaussian gaussian) {
    memset(gaussian.mean, 0, gaussian_size(gaussian) * sizeof(double));
    matrix_clear(gaussian.covariance);
}

void gaussian_copy(Gaussian to, Gaussian from) {
    memcpy(to.mean, from.mean, gaussian_size(from) * sizeof(double));
    matrix_copy(to.covariance, from.covariance);
}

void gaussian_gather(Gaussian part, Gaussian whole, const size_t *places) {
    for (size_t i = 0; i < gaussian_size(part); i++) {
        part.mean[i] = whole.mean[places[i]];
        for (size_t j = 0; j < gaussian_size(part); j++)
            AT(part.covariance, i, j) = AT(whole.covariance, places[i], places[j]);
    }
}

void gaussian_scatter(Gaussian whole, double scale, Gaussian part, const size_t *places) {
    for (size_t i = 0; i < gaussian_size(part); i++) {
        whole.mean[places[i]] += scale * part.mean[i];
        for (size_t j = 0; j < gaussian_size(part); j++)
            AT(whole.covariance, places[i], places[j]) += scale * AT(part.covariance, i, j);
    }
}

double normal_quantile(double probability) {
    double z = 0, step = 8;
    for (int halving = 0; halving < 56; halving++, step /= 2)
        z += normal_below(z) < probability ? step : -step;
    return z;
}

#include "control/policy/terms/term.h"

typedef struct {
    Term term;
    Matrix weights, product; // A, and scratch of its shape
    Matrix inverse, factor, scratch;
    const double *target;
    double *miss, *pull;
} Saturating;

// With d = A m - target and B = (I + A S A')^-1, the cost is 1 - e, where e = exp(-d'Bd / 2)
// sqrt|B|. Its derivatives are e A'Bd by m, and e A'(B - Bd d'B) A / 2 by S.
static double expect(Term *term, Gaussian input, Gaussian gradient) {
    Saturating *self = (Saturating *)term;
    size_t rows = self->weights.rows;
    Matrix inverse = self->inverse, pull = matrix_of(self->pull, 1, rows);
    matrix_multiply(self->product, 1, self->weights, input.covariance);
    matrix_set_identity(self->factor);
    matrix_add_dots(self->factor, 1, self->product, self->weights);
    double log_determinant =
        matrix_factorise(self->factor) ? factor_log_determinant(self->factor) : NAN;
    factor_invert(self->factor, inverse, self->scratch);

    matrix_dots(matrix_of(self->miss, 1, rows), matrix_of(input.mean, 1, term->count),
                self->weights);
    vector_add(self->miss, -1, self->target, rows);
    matrix_multiply(pull, 1, matrix_of(self->miss, 1, rows), inverse);
    double exponent = -(vector_dot(self->miss, self->pull, rows) + log_determinant) / 2;
    double nearness = exp(exponent);

    matrix_multiply(matrix_of(gradient.mean, 1, term->count), nearness, pull, self->weights);
    matrix_add_cross(inverse, -1, pull, pull);
    matrix_multiply(self->product, nearness / 2, inverse, self->weights);
    kernels()->multiply(&(Product){gradient.covariance, self->weights, self->product, .scale = 1,
                                   .transpose_left = true});
    return 1 - nearness;
}

Term *saturating_term(Arena *arena, Matrix weights, const double *target, size_t first) {
    size_t rows = weights.rows, count = weights.columns;
    size_t *slots = ALLOCATE(arena, size_t, count);
    for (size_t i = 0; slots && i < count; i++)
        slots[i] = first + i;
    Saturating self = {{count, slots, expect},
                       weights,
                       matrix_allocate(arena, rows, count),
                       matrix_allocate(arena, rows, rows),
                       matrix_allocate(arena, rows, rows),
                       matrix_allocate(arena, rows, rows),
                       target,
                       ALLOCATE(arena, double, rows),
                       ALLOCATE(arena, double, rows)};
    return arena->exhausted ? NULL : arena_copy(arena, &self, 1, sizeof self);
}

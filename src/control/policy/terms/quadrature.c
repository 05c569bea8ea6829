// The mean of a function over the points m + U'z, where U'U = S and z is a fixed rule. The gradient
// is that of this very sum, so a line search sees one consistent function.
#include "control/policy/terms/term.h"

#include "core/numeric.h"
#include "formula/gradient.h"

typedef struct {
    Term term;
    Integrand integrand;
    SampleFunction *function;
    void *context;
    Matrix rule, points, slopes; // [count][points]
    Matrix factor, square[2];    // [count][count]
    const double **inputs;       // rows of `points` and of `slopes`, by slot
    double **slope_rows;
    double *values;
} Quadrature;

size_t quadrature_points(size_t dimensions) {
    size_t points = 128;
    while (points < 8 * dimensions)
        points *= 2;
    return points;
}

// Point i of a lattice, in (0, 1). The generator is odd, so each of the equal strata is met once,
// and the points come in mirrored pairs.
static double lattice(size_t generator, size_t i, size_t points) {
    return (double)((2 * i + 1) * generator % (2 * points)) / (double)(2 * points);
}

// Point i's factor in the lattice's worst-case error, which depends on differences of points.
static double discrepancy(size_t generator, size_t i, size_t points) {
    double x = (double)(i * generator % points) / (double)points;
    return 1 + 2 * (x * x - x + 1.0 / 6);
}

// Of the generators not yet taken, the one that spreads the points most evenly.
static size_t next_generator(double *products, bool *taken, size_t points) {
    size_t best = 1;
    double least = INFINITY;
    for (size_t generator = 1; generator < points / 2; generator += 2) {
        double error = 0;
        for (size_t i = 0; i < points; i++)
            error += products[i] * discrepancy(generator, i, points);
        if (!taken[generator] && error < least * (1 - 1e-12))
            least = error, best = generator;
    }
    taken[best] = true;
    for (size_t i = 0; i < points; i++)
        products[i] *= discrepancy(best, i, points);
    return best;
}

// Normal quantiles on a lattice, then whitened, so that cubics are integrated exactly.
static void make_rule(Quadrature *self, bool *taken) {
    Matrix rule = self->rule;
    size_t points = rule.columns;
    for (size_t i = 0; i < points; i++)
        self->values[i] = 1;
    for (size_t d = 0; d < rule.rows; d++) {
        size_t generator = next_generator(self->values, taken, points);
        for (size_t i = 0; i < points; i++)
            AT(rule, d, i) = normal_quantile(lattice(generator, i, points));
    }
    matrix_add_dots(self->factor, 1 / (double)points, rule, rule);
    if (matrix_factorise(self->factor))
        factor_solve_transposed(self->factor, rule);
}

// A singular covariance is lifted by the least share of its diagonal that rounding allows.
// Returns what the diagonal was multiplied by, or NaN.
static double factorise(Matrix factor, Matrix covariance) {
    for (int attempt = 0; attempt < 4; attempt++) {
        double lift = 1 + 1e-8 * pow(100, attempt);
        matrix_copy(factor, covariance);
        for (size_t d = 0; d < factor.rows; d++)
            AT(factor, d, d) = fmax(AT(factor, d, d) * lift, 1e-200);
        if (matrix_factorise(factor))
            return lift;
    }
    return NAN;
}

static void drop_correlations(Matrix matrix) {
    for (size_t d = 0; d < matrix.rows; d++)
        for (size_t e = 0; e < d; e++)
            AT(matrix, d, e) = AT(matrix, e, d) = 0;
}

// Where a variance is all rounding error, its correlations can be impossible ones.
static double factorise_variances(Quadrature *self, Matrix covariance) {
    for (size_t d = 0; d < covariance.rows; d++)
        if (!all_finite(matrix_row(covariance, d), covariance.columns))
            return NAN;
    matrix_copy(self->square[0], covariance);
    drop_correlations(self->square[0]);
    return factorise(self->factor, self->square[0]);
}

// With W the derivative by U, that by S is U^-1 P U'^-1 / 2, for the symmetric P that has the
// upper triangle of W U'. A variable with no variance gets none.
static void covariance_gradient(Quadrature *self, double scale, Matrix covariance,
                                Matrix gradient) {
    Matrix by_factor = self->square[0], middle = self->square[1];
    kernels()->dot_rows(&(Product){by_factor, self->rule, self->slopes, .scale = scale / 2});
    matrix_dots(middle, by_factor, self->factor);
    for (size_t d = 0; d < middle.rows; d++)
        for (size_t e = 0; e < d; e++)
            AT(middle, d, e) = AT(middle, e, d);
    factor_sandwich(self->factor, middle, gradient);
    for (size_t d = 0; d < middle.rows; d++)
        for (size_t e = 0; AT(covariance, d, d) <= 0 && e < middle.rows; e++)
            AT(gradient, d, e) = AT(gradient, e, d) = 0;
}

static double expect(Term *term, Gaussian input, Gaussian gradient) {
    Quadrature *self = (Quadrature *)term;
    size_t points = self->rule.columns;
    double lift = factorise(self->factor, input.covariance);
    bool correlated = !isnan(lift);
    if (!correlated)
        lift = factorise_variances(self, input.covariance);
    if (isnan(lift))
        return NAN;
    for (size_t d = 0; d < term->count; d++)
        for (size_t i = 0; i < points; i++)
            AT(self->points, d, i) = input.mean[d];
    matrix_add_cross(self->points, 1, self->factor, self->rule);
    self->function(self->context, self->inputs, points, self->values, self->slope_rows);

    double sum = 0, scale = self->integrand.scale / (double)points;
    for (size_t i = 0; i < points; i++) {
        double value = self->integrand.scale * self->values[i];
        sum += isfinite(value) ? value : self->integrand.fallback;
        self->values[i] = scale;
    }
    matrix_dots(matrix_of(gradient.mean, 1, term->count), matrix_of(self->values, 1, points),
                self->slopes);
    covariance_gradient(self, scale, input.covariance, gradient.covariance);
    for (size_t d = 0; d < term->count; d++)
        AT(gradient.covariance, d, d) *= lift;
    if (!correlated)
        drop_correlations(gradient.covariance);
    return sum / (double)points;
}

Term *quadrature_term(Arena *arena, Integrand integrand, const bool *reads,
                      SampleFunction *function, void *context) {
    size_t *slots = ALLOCATE(arena, size_t, integrand.slot_count), count = 0;
    for (size_t slot = 0; slots && slot < integrand.slot_count; slot++)
        if (!reads || reads[slot])
            slots[count++] = slot;
    size_t points = quadrature_points(count);
    Quadrature self = {
        {count, slots, expect},
        integrand,
        function,
        context,
        .rule = matrix_allocate(arena, count, points),
        .points = matrix_allocate(arena, count, points),
        .slopes = matrix_allocate(arena, count, points),
        .factor = matrix_allocate(arena, count, count),
        .square = {matrix_allocate(arena, count, count), matrix_allocate(arena, count, count)},
        .inputs = ALLOCATE(arena, const double *, integrand.slot_count),
        .slope_rows = ALLOCATE(arena, double *, integrand.slot_count),
        .values = ALLOCATE(arena, double, 2 * points),
    };
    bool *taken = ALLOCATE(arena, bool, points);
    if (arena->exhausted)
        return NULL;
    for (size_t d = 0; d < count; d++) {
        self.inputs[slots[d]] = matrix_row(self.points, d);
        self.slope_rows[slots[d]] = matrix_row(self.slopes, d);
    }
    make_rule(&self, taken);
    return arena_copy(arena, &self, 1, sizeof self);
}

typedef struct {
    FormulaTape tape;
    const double *parameters;
} RecordedFormula;

static void sample_formula(void *context, const double *const *inputs, size_t count, double *values,
                           double *const *slopes) {
    const RecordedFormula *formula = context;
    matrix_copy(matrix_of(values, 1, count),
                matrix_of(formula_record(&formula->tape, inputs, formula->parameters), 1, count));
    formula_backward(&formula->tape, NULL, slopes);
}

Term *formula_term(Arena *arena, Integrand integrand, const Formula *formula,
                   const double *parameters) {
    bool *reads = ALLOCATE(arena, bool, integrand.slot_count);
    RecordedFormula *recorded = ALLOCATE(arena, RecordedFormula, 1);
    if (arena->exhausted)
        return NULL;
    size_t count = 0;
    for (size_t slot = 0; slot < integrand.slot_count; slot++)
        count += reads[slot] = formula_reads(formula, OP_INPUT, slot);
    *recorded =
        (RecordedFormula){formula_tape(arena, formula, quadrature_points(count)), parameters};
    return quadrature_term(arena, integrand, reads, sample_formula, recorded);
}

Term *condition_term(Arena *arena, size_t slot_count, const Formula *formula,
                     const double *parameters) {
    Region region;
    if (formula_region(formula, parameters, arena, &region))
        return region_term(arena, &region);
    Formula *truth = ALLOCATE(arena, Formula, 1);
    if (!truth || !formula_truth(formula, arena, truth))
        return NULL;
    return formula_term(arena, (Integrand){slot_count, 1, 1}, truth, parameters);
}

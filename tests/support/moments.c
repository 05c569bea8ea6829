#include "support/moments.h"

#include "model/gp/evidence.h"
#include "support/check.h"

Pass run_stage(Arena *arena, Stage *stage, Gaussian input) {
    Pass pass = {input,
                 {gaussian_allocate(arena, stage->outputs),
                  matrix_allocate(arena, stage->outputs, stage->inputs)},
                 ALLOCATE(arena, double, stage->tape_size)};
    stage->forward(stage, &pass);
    return pass;
}

void fill_normal(Matrix matrix, double sd, Random *random) {
    for (size_t i = 0; i < matrix.rows; i++)
        for (size_t j = 0; j < matrix.columns; j++)
            AT(matrix, i, j) = sd * random_normal(random);
}

Population random_gaussian(Arena *arena, size_t size, size_t rank, double sd, Random *random) {
    Population population = {gaussian_allocate(arena, size), matrix_allocate(arena, rank, size)};
    fill_normal(matrix_of(population.gaussian.mean, 1, size), 0.5, random);
    fill_normal(population.root, sd / sqrt((double)rank), random);
    matrix_add_cross(population.gaussian.covariance, 1, population.root, population.root);
    return population;
}

void draw_point(const Population *population, Random *random, double *point) {
    size_t size = population->root.columns;
    memcpy(point, population->gaussian.mean, size * sizeof *point);
    for (size_t k = 0; k < population->root.rows; k++)
        vector_add(point, random_normal(random), matrix_row(population->root, k), size);
}

Expansion random_expansion(Arena *arena, size_t inputs, size_t outputs, size_t count,
                           bool uncertain, Random *random) {
    Expansion expansion = expansion_allocate(arena, inputs, outputs, count, uncertain);
    Evidence *evidence = evidence_create(arena, inputs, count);
    double *precision = ALLOCATE(arena, double, inputs);
    fill_normal(expansion.centres, 1, random);
    fill_normal(expansion.weights, 0.4, random);
    for (size_t a = 0; a < outputs; a++) {
        for (size_t d = 0; d < inputs; d++)
            AT(expansion.precision, a, d) = precision[d] =
                (0.5 + 2 * random_uniform(random)) / (double)inputs;
        if (!uncertain)
            continue;
        Regression regression = {
            APPROXIMATION_EXACT,   expansion.centres, matrix_row(expansion.weights, a),
            expansion.centres,     precision,         .signal_variance = 0.1,
            .noise_variance = 0.02};
        assert_true(isfinite(evidence_loss(evidence, &regression)));
        evidence_posterior(evidence, &regression, &expansion, a);
        expansion.bias[a] = 0.05 * random_normal(random);
    }
    return expansion;
}

double numeric_slope(double (*function)(void *), void *context, double *number, double step) {
    static const double WEIGHTS[] = {1, -8, 0, 8, -1};
    double kept = *number, sum = 0;
    for (int k = 0; k < 5; k++) {
        *number = kept + (k - 2) * step;
        sum += WEIGHTS[k] ? WEIGHTS[k] * function(context) : 0;
    }
    *number = kept;
    return sum / (12 * step);
}

const Formula *test_formula(Arena *arena, const char *text, size_t first) {
    Symbol symbols[] = {{"a", OP_INPUT, first},     {"b", OP_INPUT, first + 1},
                        {"c", OP_INPUT, first + 2}, {"d", OP_INPUT, first + 3},
                        {"e", OP_INPUT, first + 4}, {"limit", OP_PARAMETER, 0}};
    Scope scope = {.symbols = symbols, .count = sizeof symbols / sizeof *symbols};
    Formula *formula = ALLOCATE(arena, Formula, 1);
    assert_ok(formula_parse(text, &scope, (Place){0}, "test", arena, formula, &test_error));
    return formula;
}

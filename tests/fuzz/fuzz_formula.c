// Any text as a formula, through everything that takes one.
#include "formula/gradient.h"
#include "formula/margin.h"
#include "formula/shape.h"
#include "fuzz/fuzz.h"

enum { POINTS = 16, INPUTS = 3 };

static void use(const Formula *formula, Arena *arena) {
    static const double ROWS[INPUTS][POINTS] = {
        {0, 1, -1, 0.5, 1e300, -1e-300, 3, 7}, {2, 0, -4, 1e9}, {1, 1, 1e-9, -2}};
    const double *inputs[] = {ROWS[0], ROWS[1], ROWS[2]}, parameter = 0.25;
    double values[POINTS], slopes[INPUTS][POINTS],
        *scratch = ALLOCATE(arena, double, formula_scratch(formula));
    formula_evaluate(formula, inputs, &parameter, POINTS, scratch, values);

    // A row gives what its points give alone.
    for (size_t i = 0; i < POINTS; i += 3) {
        double alone = 0;
        formula_evaluate(formula, (const double *[]){ROWS[0] + i, ROWS[1] + i, ROWS[2] + i},
                         &parameter, 1, scratch, &alone);
        REQUIRE(alone == values[i] || (isnan(alone) && isnan(values[i])));
    }

    FormulaTape tape = formula_tape(arena, formula, POINTS);
    formula_record(&tape, inputs, &parameter);
    formula_backward(&tape, NULL, (double *[]){slopes[0], slopes[1], slopes[2]});
    Formula margin;
    if (accepted(formula_margin(formula, arena, &margin, &test_error)))
        formula_evaluate(&margin, inputs, &parameter, POINTS,
                         ALLOCATE(arena, double, formula_scratch(&margin)), values);
    formula_region(formula, &parameter, arena, &(Region){0});
    formula_linear(formula, &parameter, &(LinearBasis){0, INPUTS, 1, (bool[]){false, true, false}},
                   arena, values);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Symbol symbols[] = {
        {"x", OP_INPUT, 0}, {"y", OP_INPUT, 1}, {"next_x", OP_INPUT, 2}, {"k", OP_PARAMETER, 0}};
    Arena arena = {0};
    Formula formula;
    if (accepted(formula_parse(as_text(bytes, size, &arena), &(Scope){symbols, 4, 4, INPUTS},
                               (Place){.file = "f"}, "reward", &arena, &formula, &test_error)))
        use(&formula, &arena);
    arena_free(&arena);
    return 0;
}

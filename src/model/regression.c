#include "model/regression.h"

enum { FOLDS = 5 };

// For each row, on inputs of unit variance. The first only settles inputs that repeat each other.
// Larger ones predict a step no better, and spoil the slow modes that a horizon depends on.
static const double PENALTIES[] = {1e-11, 1e-8, 1e-6, 1e-5, 1e-4};

typedef struct {
    size_t inputs, outputs, count; // the inputs include the 1
    Matrix all, folds[FOLDS];      // sums of products of the columns
    Matrix factor, weights, product;
} Regression;

// Solves into `weights` from all of the rows, less a fold if one is given.
static void solve(const Regression *self, const Matrix *fold, double penalty) {
    for (size_t i = 0; i < self->inputs; i++) {
        for (size_t j = 0; j < self->inputs + self->outputs; j++) {
            double sum = AT(self->all, i, j) - (fold ? AT(*fold, i, j) : 0);
            *(j < self->inputs ? &AT(self->factor, i, j)
                               : &AT(self->weights, i, j - self->inputs)) = sum;
        }
        AT(self->factor, i, i) +=
            (i + 1 < self->inputs ? penalty : PENALTIES[0]) * (double)self->count;
    }
    if (!matrix_factorise(self->factor)) {
        matrix_clear(self->weights);
        return;
    }
    factor_solve_transposed(self->factor, self->weights);
    factor_solve(self->factor, self->weights);
}

// |y - X w|^2 = y'y + w'(X'X w - 2 X'y)
static void cross_validate(const Regression *self, double penalty, double *errors) {
    size_t inputs = self->inputs;
    for (size_t o = 0; o < self->outputs; o++)
        errors[o] = 0;
    for (const Matrix *fold = self->folds; fold < self->folds + FOLDS; fold++) {
        solve(self, fold, penalty);
        matrix_multiply(self->product, 1, matrix_block(*fold, 0, 0, inputs, inputs), self->weights);
        for (size_t o = 0; o < self->outputs; o++) {
            errors[o] += AT(*fold, inputs + o, inputs + o);
            for (size_t i = 0; i < inputs; i++)
                errors[o] += AT(self->weights, i, o) *
                             (AT(self->product, i, o) - 2 * AT(*fold, i, inputs + o));
        }
    }
}

static prudent_status fit(Matrix rows, bool shrink, Matrix weights, double *unexplained,
                          Arena *arena, prudent_error *error) {
    size_t inputs = weights.rows, outputs = weights.columns;
    Regression self = {inputs,
                       outputs,
                       rows.rows,
                       matrix_allocate(arena, rows.columns, rows.columns),
                       .factor = matrix_allocate(arena, inputs, inputs),
                       .weights = matrix_allocate(arena, inputs, outputs),
                       .product = matrix_allocate(arena, inputs, outputs)};
    for (size_t f = 0; f < FOLDS; f++)
        self.folds[f] = matrix_allocate(arena, rows.columns, rows.columns);
    double *errors = ALLOCATE(arena, double, outputs), *least = ALLOCATE(arena, double, outputs);
    TRY(arena_status(arena, error));

    // The folds take turns, so that none is the only one to hold a part of the log.
    size_t stretches = 4UL * FOLDS;
    for (size_t k = 0; k < stretches; k++) {
        size_t first = k * rows.rows / stretches;
        Matrix part = matrix_rows(rows, first, (k + 1) * rows.rows / stretches - first);
        if (part.rows)
            matrix_add_cross(self.folds[k % FOLDS], 1, part, part);
    }
    for (size_t f = 0; f < FOLDS; f++)
        vector_add(self.all.at, 1, self.folds[f].at, self.all.rows * self.all.stride);

    for (size_t p = 0; p < (shrink ? COUNT_OF(PENALTIES) : 1); p++) {
        cross_validate(&self, PENALTIES[p], errors);
        solve(&self, NULL, PENALTIES[p]);
        for (size_t o = 0; o < outputs; o++)
            if (p == 0 || errors[o] < least[o]) {
                least[o] = errors[o];
                matrix_copy(matrix_columns(weights, o, 1), matrix_columns(self.weights, o, 1));
            }
    }
    for (size_t o = 0; unexplained && o < outputs; o++)
        unexplained[o] = MAX(least[o], 0) / (double)rows.rows;
    return PRUDENT_OK;
}

prudent_status regression_fit(Matrix rows, bool shrink, Matrix weights, double *unexplained,
                              prudent_error *error) {
    Arena arena = {0};
    prudent_status status = fit(rows, shrink, weights, unexplained, &arena, error);
    arena_free(&arena);
    return status;
}

static double residual(Matrix rows, Matrix weights, size_t row, size_t output) {
    double miss = AT(rows, row, weights.rows + output);
    for (size_t i = 0; i < weights.rows; i++)
        miss -= AT(rows, row, i) * AT(weights, i, output);
    return miss;
}

// Each row is weighted by 1 / (1 + (its worst miss / 3 RMS)^2).
static void weigh_rows(Matrix rows, Matrix weights, double *squares, Matrix weighted) {
    for (size_t o = 0; o < weights.columns; o++) {
        squares[o] = 0;
        for (size_t row = 0; row < rows.rows; row++)
            squares[o] += square(residual(rows, weights, row, o)) / (double)rows.rows;
    }
    matrix_copy(weighted, rows);
    for (size_t row = 0; row < rows.rows; row++) {
        double worst = 0;
        for (size_t o = 0; o < weights.columns; o++)
            if (squares[o] > 0)
                worst = MAX(worst, square(residual(rows, weights, row, o)) / squares[o]);
        vector_scale(matrix_row(weighted, row), 1 / sqrt(1 + worst / 9), rows.columns);
    }
}

prudent_status regression_resist_outliers(Matrix rows, Matrix weights, double *unexplained,
                                          prudent_error *error) {
    Arena arena = {0};
    Matrix weighted = matrix_allocate(&arena, rows.rows, rows.columns);
    double *squares = ALLOCATE(&arena, double, weights.columns);
    prudent_status status = arena_status(&arena, error);
    for (int pass = 0; !status && pass < 3; pass++) {
        weigh_rows(rows, weights, squares, weighted);
        status = regression_fit(weighted, true, weights, unexplained, error);
    }
    arena_free(&arena);
    return status;
}

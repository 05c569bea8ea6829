#include "kernels/strips.h"
#include "support/check.h"
#include "support/moments.h"

#include <float.h>

static Arena arena;
static Random draws = {3, 0};

// Unpadded, so that the sanitizers see any access past the end.
static Matrix random_matrix(size_t rows, size_t columns, double sd) {
    Matrix matrix = matrix_of(ALLOCATE(&arena, double, rows *columns), rows, columns);
    fill_normal(matrix, sd, &draws);
    return matrix;
}

static Matrix copy_of(Matrix matrix) {
    Matrix copy = random_matrix(matrix.rows, matrix.columns, 0);
    matrix_copy(copy, matrix);
    return copy;
}

static void assert_same(Matrix got, Matrix expected, double tolerance) {
    for (size_t i = 0; i < got.rows; i++)
        for (size_t j = 0; j < got.columns; j++)
            assert_near(AT(got, i, j), AT(expected, i, j), tolerance);
}

static void check_products(const Kernels *fast, size_t rows, size_t columns, size_t depth) {
    for (int variant = 0; variant < 6; variant++) {
        bool dots = variant >= 4, crossed = !dots && variant >= 2;
        Product product = {random_matrix(rows, columns, 1),
                           crossed ? random_matrix(depth, rows, 1) : random_matrix(rows, depth, 1),
                           dots ? random_matrix(columns, depth, 1)
                                : random_matrix(depth, columns, 1),
                           -0.7,
                           variant % 2,
                           crossed};
        Product plain = product;
        plain.result = copy_of(product.result);
        (dots ? fast->dot_rows : fast->multiply)(&product);
        (dots ? reference_dot_rows : reference_multiply)(&plain);
        assert_same(product.result, plain.result, 1e-13);
    }
    arena_free(&arena);
}

TEST(products_agree_at_every_size_about_a_tile) {
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t rows = 1; rows <= 9; rows++)
            for (size_t columns = 1; columns <= 66; columns += 1 + columns / 10)
                check_products(kernels_available(set), rows, columns, (rows + columns) % 19);
}

TEST(bumps_are_exact_down_to_underflow) {
    enum { COUNT = 1003 };
    Matrix points = random_matrix(1, COUNT, 12), heights = random_matrix(1, COUNT, 1);
    points.at[0] = 0;
    points.at[1] = 1e300;
    for (size_t set = 0; kernels_available(set); set++) {
        kernels_available(set)->bumps(heights, matrix_of((double[]){0}, 1, 1), points,
                                      (double[]){1});
        for (size_t j = 0; j < COUNT; j++) {
            double exponent = fmin(square(points.at[j]) / 2, 1000), expected = exp(-exponent);
            assert_near(heights.at[j], expected, 5e-16 * (1 + exponent) * expected + 1e-307);
        }
    }
    arena_free(&arena);
}

TEST(bumps_agree_for_any_number_of_centres) {
    const double precision[] = {0.5, 1, 2};
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t count = 1; count <= 17; count++) {
            Matrix centres = random_matrix(3, count, 1), points = random_matrix(3, 20 - count, 1);
            Matrix fast = random_matrix(count, 20 - count, 1),
                   plain = random_matrix(count, 20 - count, 1);
            kernels_available(set)->bumps(fast, centres, points, precision);
            reference_bumps(plain, centres, points, precision);
            for (size_t i = 0; i < count; i++)
                for (size_t j = 0; j < points.columns; j++)
                    assert_near(AT(fast, i, j), AT(plain, i, j), 1e-14);
        }
    arena_free(&arena);
}

static void check_pairs(const Kernels *fast, size_t dimensions, size_t count, bool triangular) {
    // Slopes of every size meet each length of the series, and the exponential.
    double slope_sd = pow(10, -5 * random_uniform(&draws)) / 2;
    size_t stride = round_up(count, STRIP);
    Matrix weights = matrix_allocate(&arena, 2, count), triangle = random_matrix(stride, count, 0);
    fill_normal(weights, 1, &draws);
    for (size_t j = 0; j < count; j++)
        for (size_t i = 0; i <= j; i++)
            triangle.at[triangle_entry(count, i, j)] = random_normal(&draws);
    Matrix results[] = {matrix_allocate(&arena, 3 + dimensions, count),
                        matrix_allocate(&arena, 3 + dimensions, count)};
    Matrix offsets = random_matrix(dimensions, stride, 0.5);
    double *furthest = ALLOCATE(&arena, double, dimensions);
    for (size_t i = 0; i < dimensions * stride; i++)
        furthest[i / stride] = fmax(furthest[i / stride], fabs(offsets.at[i]));
    PairSums pairs = {dimensions,
                      count,
                      stride,
                      random_matrix(1, stride, 0.5).at,
                      random_matrix(1, stride, 0.5).at,
                      offsets.at,
                      random_matrix(dimensions, stride, slope_sd).at,
                      furthest,
                      matrix_row(weights, 0),
                      matrix_row(weights, 1),
                      triangular ? triangle.at : NULL,
                      .scratch = random_matrix(PAIR_SCRATCH, stride, 1).at};
    for (size_t i = 0; i < 2; i++) {
        pairs.row_sums = matrix_row(results[i], 0);
        pairs.column_sums = matrix_row(results[i], 1);
        pairs.bare_sums = matrix_row(results[i], 2);
        pairs.moments = matrix_row(results[i], 3);
        (i ? reference_pair_sums : fast->pair_sums)(&pairs);
    }
    assert_same(results[0], results[1], 1e-12);
    arena_free(&arena);
}

TEST(pair_sums_agree_in_any_dimension) {
    for (size_t set = 0; kernels_available(set); set++)
        for (size_t dimensions = 1; dimensions <= 19; dimensions++)
            for (size_t count = 1; count <= 58; count += 1 + count / 26 * 3) {
                check_pairs(kernels_available(set), dimensions, count, false);
                check_pairs(kernels_available(set), dimensions, count, true);
            }
}

TEST(one_pair_is_exact_to_rounding_at_every_size_of_product) {
    double zeros[STRIP] = {0}, one[STRIP] = {1}, slopes[STRIP] = {0}, sums[4][STRIP];
    double scratch[PAIR_SCRATCH * STRIP];
    PairSums pair = {1,   1,   STRIP, zeros,   zeros,   one,     slopes,  one,
                     one, one, NULL,  sums[0], sums[1], sums[2], sums[3], scratch};
    for (size_t set = 0; kernels_available(set); set++)
        for (int step = 0; step < 2100; step++) {
            slopes[0] = pow(-0.99, step);
            kernels_available(set)->pair_sums(&pair);
            assert_near(sums[0][0] / exp2(slopes[0]), 1, 2 * DBL_EPSILON);
        }
}

// Lane k holds the matrix times k - 1, so the first two are not positive definite.
static void check_strips(Matrix matrix, Matrix inverse, double log_determinant) {
    size_t size = matrix.rows;
    Strip *strips = ALLOCATE(&arena, Strip, size * size), logs;
    for (size_t i = 0; i < size * size; i++)
        for (size_t lane = 0; lane < STRIP; lane++)
            strips[i][lane] = matrix.at[i] * ((double)lane - 1);
    strips_invert(strips, size, &logs);
    assert_true(isnan(logs[0]) && isnan(logs[1]));
    for (size_t lane = 2; lane < STRIP; lane++) {
        double scale = (double)lane - 1;
        assert_near(logs[lane], log_determinant + (double)size * log(scale), 1e-11);
        for (size_t i = 0; i < size * size; i++)
            assert_near(strips[i][lane], inverse.at[i] / scale, 1e-12);
    }
}

TEST(factors_solve_and_invert) {
    for (size_t size = 1; size <= 70; size += 1 + size / 9) {
        Matrix root = random_matrix(size, size, 0.3), identity = random_matrix(size, size, 0);
        matrix_set_identity(identity);
        Matrix matrix = copy_of(identity), inverse = copy_of(root), product = copy_of(root);
        matrix_add_cross(matrix, 1, root, root);
        Matrix factor = copy_of(matrix), solved = copy_of(matrix);
        assert_true(matrix_factorise(factor));
        factor_solve_transposed(factor, solved);
        assert_same(solved, factor, 1e-12);
        factor_solve(factor, solved);
        assert_same(solved, identity, 1e-12);

        factor_invert(factor, inverse, product);
        matrix_multiply(product, 1, inverse, matrix);
        assert_same(product, identity, 1e-12);
        check_strips(matrix, inverse, factor_log_determinant(factor));

        AT(matrix, size - 1, size - 1) = -1;
        assert_false(matrix_factorise(matrix));
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree_at_every_size_about_a_tile),
        cmocka_unit_test(bumps_agree_for_any_number_of_centres),
        cmocka_unit_test(bumps_are_exact_down_to_underflow),
        cmocka_unit_test(pair_sums_agree_in_any_dimension),
        cmocka_unit_test(one_pair_is_exact_to_rounding_at_every_size_of_product),
        cmocka_unit_test(factors_solve_and_invert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

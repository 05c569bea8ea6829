// Products of matrices of doubles, a tile of the result at a time in registers.
#include "core/numeric.h"
#include "kernels/simd/doubles.h"
#include "kernels/simd/simd.h"

enum { TILE_ROWS = 4, TILE_VECTORS = REGISTERS / 8 };

// Only the tile's last vector may be partly outside the result.
ALWAYS_INLINE void multiply_tile(const Product *product, size_t row, size_t column, size_t rows,
                                 size_t vectors) {
    Matrix result = product->result, right = product->right;
    size_t row_step = product->transpose_left ? 1 : product->left.stride;
    size_t depth_step = product->transpose_left ? product->left.stride : 1;
    const double *left = product->left.at + row * row_step;
    vmask last = vd_first(result.columns - column - (vectors - 1) * DOUBLES);
    vdouble sums[TILE_ROWS][TILE_VECTORS] = {0};
    for (size_t k = 0; k < right.rows; k++) {
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++) {
            const double *from = right.at + k * right.stride + column + v * DOUBLES;
            vdouble factor = v + 1 < vectors ? vd_load(from) : vd_load_part(from, last);
#pragma GCC unroll 8
            for (size_t i = 0; i < rows; i++)
                sums[i][v] =
                    vd_fma(vd_all(left[i * row_step + k * depth_step]), factor, sums[i][v]);
        }
    }
    vdouble scale = vd_all(product->scale);
    bool accumulate = product->accumulate;
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++) {
            double *to = result.at + (row + i) * result.stride + column + v * DOUBLES;
            vmask lanes = v + 1 < vectors ? vd_first(DOUBLES) : last;
            vdouble before = accumulate ? vd_load_part(to, lanes) : vd_all(0);
            vd_store_part(to, lanes, vd_fma(scale, sums[i][v], before));
        }
    }
}

ALWAYS_INLINE void multiply_columns(const Product *product, size_t column, size_t vectors) {
    size_t row = 0, rows = product->result.rows;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
        multiply_tile(product, row, column, TILE_ROWS, vectors);
    if (rows & 2)
        multiply_tile(product, row, column, 2, vectors);
    if (rows & 1)
        multiply_tile(product, rows - 1, column, 1, vectors);
}

void KERNEL(multiply)(const Product *product) {
    size_t vectors = round_up(product->result.columns, DOUBLES) / DOUBLES, done = 0;
    for (; done + TILE_VECTORS <= vectors; done += TILE_VECTORS)
        multiply_columns(product, done * DOUBLES, TILE_VECTORS);
    if (done + 2 <= vectors)
        multiply_columns(product, done * DOUBLES, 2);
    if (vectors & 1)
        multiply_columns(product, (vectors - 1) * DOUBLES, 1);
}

ALWAYS_INLINE void dot_tile(const Product *product, size_t row, size_t column, size_t rows,
                            size_t columns) {
    Matrix result = product->result, left = product->left, right = product->right;
    vdouble sums[TILE_ROWS][TILE_VECTORS] = {0};
    for (size_t k = 0; k < right.columns; k += DOUBLES) {
        vmask lanes = vd_first(right.columns - k);
#pragma GCC unroll 8
        for (size_t j = 0; j < columns; j++) {
            vdouble factor = vd_load_part(right.at + (column + j) * right.stride + k, lanes);
#pragma GCC unroll 8
            for (size_t i = 0; i < rows; i++) {
                vdouble other = vd_load_part(left.at + (row + i) * left.stride + k, lanes);
                sums[i][j] = vd_fma(other, factor, sums[i][j]);
            }
        }
    }
    double scale = product->scale;
    bool accumulate = product->accumulate;
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++) {
#pragma GCC unroll 8
        for (size_t j = 0; j < columns; j++) {
            double *to = result.at + (row + i) * result.stride + column + j;
            *to = scale * vd_sum(sums[i][j]) + (accumulate ? *to : 0);
        }
    }
}

ALWAYS_INLINE void dot_columns(const Product *product, size_t row, size_t rows) {
    size_t column = 0;
    for (; column + TILE_VECTORS <= product->result.columns; column += TILE_VECTORS)
        dot_tile(product, row, column, rows, TILE_VECTORS);
    for (; column < product->result.columns; column++)
        dot_tile(product, row, column, rows, 1);
}

void KERNEL(dot_rows)(const Product *product) {
    size_t row = 0, rows = product->result.rows;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
        dot_columns(product, row, TILE_ROWS);
    if (rows & 2)
        dot_columns(product, row, 2);
    if (rows & 1)
        dot_columns(product, rows - 1, 1);
}

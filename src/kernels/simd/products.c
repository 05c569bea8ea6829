// Products of matrices of doubles, a tile of the result at a time in registers.
#include "core/numeric.h"
#include "kernels/simd/simd.h"

enum { TILE_ROWS = 4, TILE_VECTORS = REGISTERS / 8, DOT_COLUMNS = DOUBLES > 4 ? 4 : 2 };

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
        UNROLLED(size_t v = 0; v < vectors; v++) {
            const double *from = right.at + k * right.stride + column + v * DOUBLES;
            vdouble factor = v + 1 < vectors ? vd_load(from) : vd_load_part(from, last);
            UNROLLED(size_t i = 0; i < rows; i++) {
                sums[i][v] =
                    vd_fma(vd_all(left[i * row_step + k * depth_step]), factor, sums[i][v]);
            }
        }
    }
    vdouble scale = vd_all(product->scale);
    bool accumulate = product->accumulate;
    UNROLLED(size_t i = 0; i < rows; i++) {
        UNROLLED(size_t v = 0; v < vectors; v++) {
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

// Only the last vector of each row may be partly outside it.
ALWAYS_INLINE void add_dots(vdouble sums[TILE_ROWS][DOUBLES], const double *left,
                            size_t left_stride, const double *right, size_t right_stride,
                            const vmask *lanes, size_t rows, size_t columns) {
    UNROLLED(size_t j = 0; j < columns; j++) {
        const double *from = right + j * right_stride;
        vdouble factor = lanes ? vd_load_part(from, *lanes) : vd_load(from);
        UNROLLED(size_t i = 0; i < rows; i++) {
            from = left + i * left_stride;
            sums[i][j] =
                vd_fma(lanes ? vd_load_part(from, *lanes) : vd_load(from), factor, sums[i][j]);
        }
    }
}

ALWAYS_INLINE void dot_tile(const Product *product, size_t row, size_t column, size_t rows,
                            size_t columns) {
    Matrix result = product->result, left = product->left, right = product->right;
    const double *a = left.at + row * left.stride, *b = right.at + column * right.stride;
    vdouble sums[TILE_ROWS][DOUBLES] = {0};
    size_t k = 0;
    for (; k + DOUBLES <= right.columns; k += DOUBLES)
        add_dots(sums, a + k, left.stride, b + k, right.stride, NULL, rows, columns);
    vmask last = vd_first(right.columns - k), lanes = vd_first(columns);
    if (k < right.columns)
        add_dots(sums, a + k, left.stride, b + k, right.stride, &last, rows, columns);
    vdouble scale = vd_all(product->scale);
    bool accumulate = product->accumulate;
    UNROLLED(size_t i = 0; i < rows; i++) {
        double *to = result.at + (row + i) * result.stride + column;
        vdouble before = accumulate ? vd_load_part(to, lanes) : vd_all(0);
        vd_store_part(to, lanes, vd_fma(scale, vd_sums(sums[i], columns), before));
    }
}

ALWAYS_INLINE void dot_columns(const Product *product, size_t row, size_t rows) {
    size_t column = 0;
    size_t columns = product->result.columns;
    // Fewer rows leave registers for more columns.
    if (rows * DOUBLES <= REGISTERS / 2)
        for (; column + DOUBLES <= columns; column += DOUBLES)
            dot_tile(product, row, column, rows, DOUBLES);
    for (; column + DOT_COLUMNS <= columns; column += DOT_COLUMNS)
        dot_tile(product, row, column, rows, DOT_COLUMNS);
    if (DOT_COLUMNS > 2 && columns & 2)
        dot_tile(product, row, column, rows, 2);
    if (columns & 1)
        dot_tile(product, row, columns - 1, rows, 1);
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

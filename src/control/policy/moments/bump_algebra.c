// The steps that batches of outputs and of pairs have in common.
#include "control/policy/moments/bumps.h"

Matrix bump_take_lane(BumpStage *self, const Strip *square, size_t lane) {
    Matrix small = self->small;
    for (size_t d = 0; d < small.rows; d++)
        for (size_t e = 0; e < small.columns; e++)
            AT(small, d, e) = (*square++)[lane];
    return small;
}

// The padding stays zero, which keeps its exponents finite.
VECTORISED void bump_set_powers(BumpStage *self, const double *mean) {
    const Expansion *expansion = self->expansion;
    size_t inputs = expansion->inputs, strips = self->powers.stride / STRIP;
    const Strip *ones = (Strip *)self->powers.at;
    Strip *offsets = (Strip *)bump_offsets(self).at, *products = offsets + inputs * strips;
    for (size_t d = 0; d < inputs; d++) {
        const Strip *centres = (Strip *)matrix_row(expansion->centres, d);
        for (size_t i = 0; i < strips; i++)
            offsets[d * strips + i] = centres[i] - mean[d] * ones[i];
        for (size_t e = 0; e <= d; e++)
            for (size_t i = 0; i < strips; i++)
                *products++ = offsets[d * strips + i] * offsets[e * strips + i];
    }
}

VECTORISED void bump_set_furthest(BumpStage *self) {
    Matrix offsets = bump_offsets(self);
    for (size_t d = 0; d < offsets.rows; d++) {
        double most = 0;
#pragma omp simd reduction(max : most)
        for (size_t i = 0; i < offsets.stride; i++)
            most = MAX(most, fabs(AT(offsets, d, i)));
        self->furthest[d] = most;
    }
}

// H = R (I + RSR)^-1 R, with R = sqrt(L)
VECTORISED void bump_curvature(BumpStage *self, Matrix covariance, Strip *curvature,
                               Strip *log_determinant) {
    size_t size = covariance.rows;
    Strip *roots = self->product;
    const double *restrict precision = (double *)self->precision;
    for (size_t i = 0; i < size * STRIP; i++)
        ((double *)roots)[i] = sqrt(precision[i]);
    for (size_t d = 0; d < size; d++) {
        for (size_t e = 0; e < size; e++)
            curvature[d * size + e] = roots[d] * AT(covariance, d, e) * roots[e];
        curvature[d * size + d] += 1;
    }
    strips_invert(curvature, size, log_determinant);
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e <= d; e++)
            curvature[e * size + d] = curvature[d * size + e] *= roots[d] * roots[e];
}

VECTORISED void bump_exponents(BumpStage *self, double scale, const Strip *constant,
                               const Strip *form, Matrix exponents) {
    size_t size = self->stage.inputs, count = self->powers.rows - 1 - size;
    Strip *coefficient = self->by_power;
    for (size_t d = 0; d < size; d++)
        for (size_t e = 0; e <= d; e++)
            *coefficient++ = (e < d ? 2 : 1) * scale * form[d * size + e];
    matrix_cross(exponents, strip_columns(self->by_power, count, exponents.rows),
                 matrix_rows(self->powers, 1 + size, count));
    for (size_t lane = 0; constant && lane < exponents.rows; lane++)
        vector_add(matrix_row(exponents, lane), scale * (*constant)[lane], self->powers.at,
                   exponents.columns);
}

VECTORISED void bump_moments(BumpStage *self, Matrix weights, Strip *total, Strip *first,
                             Strip *second) {
    size_t size = self->stage.inputs;
    const Strip *sums = self->by_power, *products = sums + 1 + size;
    matrix_dots(strip_columns(sums, self->powers.rows, weights.rows), self->powers, weights);
    *total = sums[0];
    for (size_t d = 0; d < size; d++) {
        first[d] = sums[1 + d];
        for (size_t e = 0; e <= d; e++)
            second[d * size + e] = second[e * size + d] = *products++;
    }
}

VECTORISED void bump_input_gradient(BumpStage *self, const Strip *curvature, const Strip *total,
                                    const Strip *first, const Strip *second, Strip *by_input) {
    size_t size = self->stage.inputs;
    Strip *row = self->product, *by_covariance = by_input + size;
    for (size_t d = 0; d < size; d++) {
        const Strip *left = curvature + d * size;
        strips_dot(left, first, size, &by_input[d]);
        for (size_t e = 0; e < size; e++)
            strips_dot(left, second + e * size, size, &row[e]);
        row[d] -= *total;
        for (size_t e = 0; e <= d; e++) {
            Strip sum;
            strips_dot(row, curvature + e * size, size, &sum);
            by_covariance[d * size + e] = by_covariance[e * size + d] = 0.5 * sum;
        }
    }
}

void bump_add_lanes(Gaussian by_input, const Strip *derivatives, const double *factors,
                    size_t lanes) {
    size_t size = gaussian_size(by_input);
    for (size_t d = 0; d <= size; d++, derivatives += size) {
        double *row = d ? matrix_row(by_input.covariance, d - 1) : by_input.mean;
        for (size_t e = 0; e < size; e++) {
            double sum = row[e];
            for (size_t lane = 0; lane < lanes; lane++)
                sum += factors[lane] * derivatives[e][lane];
            row[e] = sum;
        }
    }
}

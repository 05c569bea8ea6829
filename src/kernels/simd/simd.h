// The kernels of the instruction set being compiled. kernels.h says what each does.
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

void KERNEL(unary)(UnaryMath function, const double *x, size_t count, double *y);
void KERNEL(binary)(BinaryMath function, const double *a, const double *b, size_t count, double *y);
void KERNEL(sincos)(const double *angle, size_t count, double *sine, double *cosine);
void KERNEL(normals)(uint64_t key, uint64_t first, size_t groups, float *draws);

void KERNEL(forward)(const Layer *layer, const float *parameters, const Units *input, size_t lanes,
                     Units *output);
void KERNEL(forward_rounded)(const Layer *layer, const float *parameters, Rounded rounded,
                             const Units *input, size_t lanes, Units *output, void *scratch);
void KERNEL(backward)(const Layer *layer, const float *parameters, const Units *delta,
                      const Units *input, size_t lanes, float *input_delta);
void KERNEL(update)(const Layer *layer, const Units *input, const float *delta, size_t lanes,
                    const Adam *adam, float *scratch);
void KERNEL(noise_sd)(const float *raw, size_t count, float *sd);
void KERNEL(loss_gradient)(const LossRow *row, size_t lanes);

void KERNEL(multiply)(const Product *product);
void KERNEL(dot_rows)(const Product *product);
void KERNEL(bumps)(Matrix heights, Matrix centres, Matrix points, const double *precision);
void KERNEL(pair_sums)(const PairSums *pairs);

// The hot loops, behind one table. Those in simd/ are compiled once for each instruction set, and
// reference.c has a plain version of each, which tests compare them with.
#pragma once

#include "kernels/algebra.h"
#include "kernels/layer.h"

#include <stdint.h>

// Counts of particles are padded to a multiple of the widest vector.
enum { LANES = 16 };

// Normal draws come in groups of this many.
enum { NORMAL_GROUP = 4 * LANES };

typedef enum { MATH_SIN, MATH_COS, MATH_TAN, MATH_TANH, MATH_EXP, MATH_LOG } UnaryMath;
typedef enum { MATH_ATAN2, MATH_POW } BinaryMath;

typedef struct {
    const char *name;
    bool rounding_pays; // whether forward_rounded is faster than forward

    // Elementwise functions of any number of values.
    void (*unary)(UnaryMath function, const double *x, size_t count, double *y);
    void (*binary)(BinaryMath function, const double *a, const double *b, size_t count, double *y);
    void (*sincos)(const double *angle, size_t count, double *sine, double *cosine);

    // Standard normal draws: `groups` of NORMAL_GROUP, numbered from `first` under `key`.
    void (*normals)(uint64_t key, uint64_t first, size_t groups, float *draws);

    // output = activation(weights' input + bias)
    void (*forward)(const Layer *layer, const float *parameters, const Units *input, size_t lanes,
                    Units *output);
    // The same with 16-bit products, and no slopes.
    void (*forward_rounded)(const Layer *layer, const float *parameters, Rounded rounded,
                            const Units *input, size_t lanes, Units *output, void *scratch);
    // input_delta = input's slope * (weights delta). Where an input is not live, its slope is 0.
    void (*backward)(const Layer *layer, const float *parameters, const Units *delta,
                     const Units *input, size_t lanes, float *input_delta);
    // One Adam step with the gradient input delta'. `scratch` holds as many values as `delta`.
    void (*update)(const Layer *layer, const Units *input, const float *delta, size_t lanes,
                   const Adam *adam, float *scratch);
    // The SDs that a network's raw outputs stand for. `count` is a multiple of LANES.
    void (*noise_sd)(const float *raw, size_t count, float *sd);
    // The loss's derivatives with respect to one state's mean and raw variance.
    void (*loss_gradient)(const LossRow *row, size_t lanes);

    void (*multiply)(const Product *product);
    // As multiply, with the right factor transposed and the left never.
    void (*dot_rows)(const Product *product);
    // heights[i][j] = exp(-sum_d precision[d] (points[d][j] - centres[d][i])^2 / 2)
    void (*bumps)(Matrix heights, Matrix centres, Matrix points, const double *precision);
    void (*pair_sums)(const PairSums *pairs);
} Kernels;

// The fastest kernels that this processor runs, or those that PRUDENT_KERNELS names.
const Kernels *kernels(void);

// Every set that this processor runs, fastest first and the reference last; then NULL.
const Kernels *kernels_available(size_t index);

extern const Kernels kernels_reference, kernels_portable, kernels_neon, kernels_avx2,
    kernels_avx512, kernels_avx512vnni;

#include "kernels/simd/simd.h"

const Kernels KERNEL(kernels) = {
    .name = KERNEL_SET,
    .rounding_pays = ROUNDING_PAYS,
    .unary = KERNEL(unary),
    .binary = KERNEL(binary),
    .sincos = KERNEL(sincos),
    .normals = KERNEL(normals),
    .forward = KERNEL(forward),
    .forward_rounded = KERNEL(forward_rounded),
    .backward = KERNEL(backward),
    .update = KERNEL(update),
    .noise_sd = KERNEL(noise_sd),
    .loss_gradient = KERNEL(loss_gradient),
    .multiply = KERNEL(multiply),
    .dot_rows = KERNEL(dot_rows),
    .bumps = KERNEL(bumps),
    .pair_sums = KERNEL(pair_sums),
};

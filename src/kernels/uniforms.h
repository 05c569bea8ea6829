// The uniform draws behind one group of normal ones, the same for every instruction set.
#pragma once

#include "kernels/kernels.h"

#include <Random123/philox.h>

// Fills four rows of LANES values in (0, 1). Compilers turn the loop into vector instructions.
static inline void uniform_group(uint64_t key, uint64_t group, float *restrict uniforms) {
    philox4x32_key_t words = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        philox4x32_ctr_t counter = {{lane, (uint32_t)group, (uint32_t)(group >> 32), 1}};
        philox4x32_ctr_t bits = philox4x32(counter, words);
        for (uint32_t row = 0; row < 4; row++)
            uniforms[row * LANES + lane] = ((float)(int32_t)(bits.v[row] >> 9) + 0.5F) * 0x1p-23F;
    }
}

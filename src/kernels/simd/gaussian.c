// A network's Gaussian outputs and their loss.
#include "kernels/simd/sigmoid.h"
#include "kernels/simd/simd.h"

void KERNEL(noise_sd)(const float *raw, size_t count, float *sd) {
    for (size_t i = 0; i < count; i += FLOATS) {
        vfloat gate = vf_sigmoid(vf_load(raw + i) - MAX_LOG_VARIANCE);
        vf_store(sd + i, vf_sqrt(MIN_VARIANCE + VARIANCE_SPAN * gate));
    }
}

void KERNEL(loss_gradient)(const LossRow *row, size_t lanes) {
    for (size_t i = 0; i < lanes; i += FLOATS) {
        vfloat gate = vf_sigmoid(vf_load(row->raw + i) - MAX_LOG_VARIANCE);
        vfloat precision = 1.0F / (MIN_VARIANCE + VARIANCE_SPAN * gate);
        vfloat miss = vf_load(row->mean + i) - vf_load(row->target + i);
        vfloat weight = vf_load(row->weight + i) * (row->balanced ? vf_sqrt(precision) : precision);
        vfloat pull = vf_all(1);
        if (row->balanced)
            pull *= TAIL_POWER / (TAIL_WIDTH + miss * miss * precision);
        vf_store(row->mean_delta + i, weight * 2.0F * pull * miss);
        vf_store(row->raw_delta + i, weight * (1.0F - pull * miss * miss * precision) *
                                         VARIANCE_SPAN * gate * (1.0F - gate));
    }
}

#include "control/planner/spread.h"

#include "kernels/strips.h"

// Groups count by their size, so that the variance between them and that within add up to the
// total. Sums are taken about the first particle, so that a large offset costs no digits.
VECTORISED void spread_measure(const SpreadRule *rule, const double *particles,
                               double *restrict mean, double *restrict variance) {
    double share = 1 / (double)rule->first[rule->groups];
    double within_weight = rule->total ? 1 : rule->aleatoric_weight;
    for (size_t lane = 0; lane < rule->width; lane += STRIP) {
        Strip origin = *(const Strip *)(particles + lane);
        Strip sum = {0}, squares = {0}, group_squares = {0};
        for (size_t g = 0; g < rule->groups; g++) {
            Strip group = {0};
            for (size_t p = rule->first[g]; p < rule->first[g + 1]; p++) {
                Strip offset = *(const Strip *)(particles + p * rule->width + lane) - origin;
                group += offset;
                squares += offset * offset;
            }
            sum += group;
            group_squares += group * group * (1 / (double)(rule->first[g + 1] - rule->first[g]));
        }
        Strip shift = sum * share, between = group_squares * share - shift * shift;
        Strip within = (squares - group_squares) * share;
        *(Strip *)(mean + lane) = origin + shift;
#pragma omp simd
        for (size_t i = 0; i < STRIP; i++)
            variance[lane + i] = MAX(0, between[i]) + within_weight * MAX(0, within[i]);
    }
}

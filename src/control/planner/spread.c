#include "control/planner/spread.h"

// Groups count by their size, so that the variance between them and that within add up to the
// total. Sums are taken about the first particle, so that a large offset costs no digits.
VECTORISED void spread_measure(const SpreadRule *rule, const double *particles,
                               double *restrict mean, double *restrict variance) {
    double share = 1 / (double)rule->first[rule->groups];
    double within_weight = rule->total ? 1 : rule->aleatoric_weight;
    for (size_t lane = 0; lane < rule->width; lane += LANES) {
        const double *origin = particles + lane;
        double sum[LANES] = {0}, squares[LANES] = {0}, group_squares[LANES] = {0};
        for (size_t g = 0; g < rule->groups; g++) {
            double group[LANES] = {0},
                   group_share = 1 / (double)(rule->first[g + 1] - rule->first[g]);
            for (size_t p = rule->first[g]; p < rule->first[g + 1]; p++)
                for (size_t i = 0; i < LANES; i++) {
                    double offset = origin[p * rule->width + i] - origin[i];
                    group[i] += offset;
                    squares[i] += offset * offset;
                }
            for (size_t i = 0; i < LANES; i++) {
                sum[i] += group[i];
                group_squares[i] += group[i] * group[i] * group_share;
            }
        }
        for (size_t i = 0; i < LANES; i++) {
            double between = group_squares[i] * share - square(sum[i] * share);
            double within = (squares[i] - group_squares[i]) * share;
            mean[lane + i] = origin[i] + sum[i] * share;
            variance[lane + i] = MAX(0, between) + within_weight * MAX(0, within);
        }
    }
}

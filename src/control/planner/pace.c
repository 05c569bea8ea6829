#include "control/planner/pace.h"

#include "core/numeric.h"

// Shares of the deadline. A search is sized for the first, so that jitter seldom cuts it short, and
// ends by the second. Until the cost of ranking is known, the third is kept for it.
static const double AIM = 0.8, LATEST = 0.9, UNKNOWN_RANKING = 0.3;

// Up to here, one more iteration is worth more than a larger population.
enum { WANTED_ITERATIONS = 6 };

SearchSize pace_size(const Pace *pace, SearchSize most, size_t spare_blocks, Deadline *deadline) {
    SearchSize size = most;
    double reserve = UNKNOWN_RANKING * deadline->seconds, block = pace->rolling + pace->ranking;
    if (block > 0) {
        double room =
            (AIM * deadline->seconds - deadline_spent(deadline)) / block - (double)spare_blocks;
        size.blocks = (size_t)clamp(room / (double)MIN(most.iterations, WANTED_ITERATIONS), 1,
                                    (double)most.blocks);
        size.iterations = (size_t)clamp(room / (double)size.blocks, 1, (double)most.iterations);

        // However bad the estimate, a block may still finish and correct it.
        reserve = MIN(reserve, 1.5 * pace->ranking * (double)size.blocks);
    }
    deadline->stop = LATEST * deadline->seconds - reserve;
    return size;
}

// One pause by the system must not shrink the searches after it for long.
static void follow(double *estimate, double measured) {
    *estimate = *estimate > 0 && measured > *estimate / 2
                    ? *estimate + 0.2 * (MIN(measured, 2 * *estimate) - *estimate)
                    : measured;
}

void pace_measure(Pace *pace, size_t blocks, double rolling, double ranking) {
    follow(&pace->rolling, rolling / (double)blocks);
    follow(&pace->ranking, ranking / (double)blocks);
}

// With nothing measured yet, the next try is one block with all of the time.
void pace_miss(Pace *pace, const Deadline *deadline) {
    pace->rolling = pace->rolling > 0 ? pace->rolling : deadline->seconds;
}

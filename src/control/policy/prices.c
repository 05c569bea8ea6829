#include "control/policy/prices.h"

#include "core/numeric.h"

bool budget_is_met(double budget, double risk) {
    return risk <= fmax(budget, LEAST_BUDGET);
}

// The ascent closes in from above, so it aims a little under the budget.
static double excess(const Price *price, double risk) {
    return risk - 0.97 * fmax(price->budget, LEAST_BUDGET);
}

void price_ascend(Price *price, double rate, double risk) {
    price->multiplier = clamp(price->multiplier + rate * excess(price, risk), 0, price->cap);
}

double lagrangian(const Price *prices, size_t count, const double *values, double *weights) {
    double sum = values[0];
    for (size_t k = 0; k < count; k++) {
        Price next = prices[k];
        price_ascend(&next, next.stiffness, values[1 + k]);
        sum += next.multiplier * excess(&next, values[1 + k]);
        if (next.stiffness > 0)
            sum -= square(next.multiplier - prices[k].multiplier) / (2 * next.stiffness);
        if (weights)
            weights[1 + k] = next.multiplier;
    }
    if (weights)
        weights[0] = 1;
    return sum;
}

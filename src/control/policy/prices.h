// The Lagrangian, cost + sum_k multiplier[k] (risk[k] - budget[k]), and the ascent on its
// multipliers.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A risk is charged at the price clip(multiplier + stiffness (risk - budget), 0, cap): the
// multiplier that the next ascent would give. That is the augmented Lagrangian, whose minimum lies
// on the budget rather than swinging about it. With no stiffness the price is the multiplier.
typedef struct {
    double budget, multiplier, stiffness, cap;
} Price;

// A Gaussian's risk is never exactly 0, so a budget below this is met at this.
#define LEAST_BUDGET 0.01

bool budget_is_met(double budget, double risk);

// `values` is the cost and then each risk. `weights` gets the derivatives by them, if not NULL.
double lagrangian(const Price *prices, size_t count, const double *values, double *weights);

// multiplier = clip(multiplier + rate (risk - budget), 0, cap)
void price_ascend(Price *price, double rate, double risk);

// The primal-dual search on objectives whose constrained optimum is known.
#include "control/policy/prices.h"
#include "control/policy/search.h"
#include "core/numeric.h"
#include "support/check.h"

// The cost and the two risks are functions of the two biases of a linear law.
typedef struct {
    Objective objective;
    double floor; // of the first risk while the law is away from 0, so that only idling escapes it
    double cliff; // the cost is NaN past this first bias
    double slopes[3][2];
} Bowl;

static const double IDLE_COST = 20;

static void predict(Objective *objective, double *values) {
    Bowl *self = (Bowl *)objective;
    double a = objective->law.linear.bias[0], b = objective->law.linear.bias[1];
    double away = 1 - exp(-square(a));
    values[0] = a > self->cliff ? NAN : square(a - 4) + square(b - 2);
    values[1] = self->floor > 0 ? self->floor * away : square(a) / 4;
    values[2] = square(b);
    memcpy(self->slopes,
           (double[3][2]){{2 * (a - 4), 2 * (b - 2)},
                          {self->floor > 0 ? self->floor * 2 * a * (1 - away) : a / 2, 0},
                          {0, 2 * b}},
           sizeof self->slopes);
}

static void differentiate(Objective *objective, const double *weights) {
    const Bowl *self = (Bowl *)objective;
    law_clear(&objective->gradient);
    for (size_t k = 0; k < 3; k++)
        vector_add(objective->gradient.linear.bias, weights[k], self->slopes[k], 2);
}

typedef struct {
    double bias[2], values[3], multipliers[2];
    prudent_status status;
} Found;

static Found search_bowl(Bowl bowl, const double *budgets, double lambda, Optimizer optimizer) {
    Arena arena = {0};
    Found found = {.multipliers = {fmax(lambda, 0), fmax(lambda, 0)}};
    bowl.objective = (Objective){
        2,       20,           20, law_allocate(&arena, 1, 2, 0), law_allocate(&arena, 1, 2, 0),
        predict, differentiate};
    double zero = 0, one = 1, minus_one = -1;
    PolicySearch search = {
        .improvement = {(Objective *[]){&bowl.objective}, 1, {&zero, &one}, optimizer, 0.01, 1, 0},
        .rounds = 6,
        .restarts = optimizer == OPTIMIZER_LBFGS,
        .epochs = optimizer == OPTIMIZER_LBFGS ? 60 : 2000,
        .visited = matrix_of(&zero, 1, 1),
        .mirror = &(Affine){matrix_of(&minus_one, 1, 1), &zero, NULL},
        .budgets = budgets,
        .capped = isnan(lambda),
        .idle_cost = IDLE_COST,
        .last = true,
    };
    SearchResult result = {law_allocate(&arena, 1, 2, 0), false, found.multipliers, found.values,
                           0};
    found.status = policy_search(&search, &(prudent_options){.threads = 1}, &result, &test_error);
    memcpy(found.bias, result.law.linear.bias, sizeof found.bias);
    arena_free(&arena);
    return found;
}

TEST(slack_budgets_change_nothing) {
    Found found = search_bowl((Bowl){.cliff = INFINITY}, (double[]){9, 9}, NAN, OPTIMIZER_LBFGS);
    assert_near(found.bias[0], 4, 1e-6);
    assert_near(found.bias[1], 2, 1e-6);
    assert_near(found.multipliers[0] + found.multipliers[1], 0, 0);
}

// At a = 3 and b = 1, the multipliers are 4 (4 - a) / a and (2 - b) / b.
TEST(each_budget_binds_with_its_own_multiplier) {
    for (Optimizer optimizer = OPTIMIZER_LBFGS; optimizer <= OPTIMIZER_ADAM; optimizer++) {
        Found found = search_bowl((Bowl){.cliff = INFINITY}, (double[]){2.25, 1},
                                  optimizer == OPTIMIZER_ADAM ? 5 : NAN, optimizer);
        assert_ok(found.status);
        assert_true(found.values[1] <= 2.25 && found.values[2] <= 1);
        assert_near(found.bias[0], 3, 0.06);
        assert_near(found.bias[1], 1, 0.03);
        assert_near(found.multipliers[0], 4.0 / 3, 0.15);
        assert_near(found.multipliers[1], 1, 0.15);
    }
}

TEST(a_budget_that_only_idling_meets_is_missed_unless_the_price_is_given) {
    Bowl bowl = {.floor = 3, .cliff = INFINITY};
    Found capped = search_bowl(bowl, (double[]){0.1, 9}, NAN, OPTIMIZER_LBFGS);
    assert_near(capped.values[0], 0, 1e-3);
    assert_near(capped.values[1], 3, 1e-3);
    Found printed = search_bowl(bowl, (double[]){0.1, 9}, 20, OPTIMIZER_ADAM);
    assert_below(printed.values[1], 0.11);
    assert_below(14, printed.values[0]);
}

TEST(a_nan_is_a_rejected_step_and_the_last_good_law_survives) {
    Found found = search_bowl((Bowl){.cliff = 3}, (double[]){9, 9}, NAN, OPTIMIZER_LBFGS);
    assert_ok(found.status);
    assert_near(found.bias[0], 2.95, 0.05);
    assert_true(all_finite(found.values, 3));

    found = search_bowl((Bowl){.cliff = -INFINITY}, (double[]){9, 9}, NAN, OPTIMIZER_LBFGS);
    assert_int_equal(found.status, PRUDENT_FAILED);
}

// Between its clips the price is multiplier + stiffness g, and the charge multiplier g + stiffness
// g^2 / 2, where g is the risk less 0.97 of the budget.
TEST(the_augmented_lagrangian_has_its_closed_form_and_the_price_as_its_slope) {
    Price price = {.budget = 2, .multiplier = 3, .stiffness = 4, .cap = 10};
    double weights[2];
    assert_near(lagrangian(&price, 1, (double[]){7, 2.44}, weights), 7 + 1.5 + 0.5, 1e-12);
    for (int i = 0; i < 12; i++) {
        double risk = 0.4 * i, above = lagrangian(&price, 1, (double[]){7, risk + 1e-6}, NULL);
        double here = lagrangian(&price, 1, (double[]){7, risk}, weights);
        assert_near(weights[1], clamp(3 + 4 * (risk - 1.94), 0, 10), 1e-12);
        assert_near((above - here) / 1e-6, weights[1], 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slack_budgets_change_nothing),
        cmocka_unit_test(each_budget_binds_with_its_own_multiplier),
        cmocka_unit_test(a_budget_that_only_idling_meets_is_missed_unless_the_price_is_given),
        cmocka_unit_test(a_nan_is_a_rejected_step_and_the_last_good_law_survives),
        cmocka_unit_test(the_augmented_lagrangian_has_its_closed_form_and_the_price_as_its_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

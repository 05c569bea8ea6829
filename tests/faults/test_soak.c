// A million actions from each kind of controller, with wild states among them.
#include "core/numeric.h"
#include "core/random.h"
#include "support/tasks.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static double resident_pages(void) {
    char text[128] = "", *rest = NULL;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    strtod(text, &rest);
    return strtod(rest, NULL);
}

static double wild_value(Random *random) {
    static const double VALUES[] = {NAN,   INFINITY, DBL_MAX, DBL_TRUE_MIN, FLT_MAX,
                                    1e155, 1e30,     1e6,     30,           0};
    return VALUES[random_below(random, COUNT_OF(VALUES))] * (random_below(random, 2) ? 1 : -1);
}

// It ends with sane states, and no reset, from which the trolley must still be parked.
static void soak(const char *const *overrides, double most_change) {
    prudent_controller *controller = make_controller(TROLLEY, overrides);
    size_t actions = getenv("PRUDENT_FULL_SOAK") ? 1000000 : 10000, faults = 0;
    Random random = {5, 0};
    double state[2] = {0}, last = 0, pages = 0;
    for (size_t step = 0; step < actions + 100; step++) {
        double seen[] = {state[0], state[1]}, action = NAN;
        if (step < actions && random_below(&random, 10) == 0)
            seen[random_below(&random, 2)] = wild_value(&random);
        prudent_decision decision = prudent_controller_act(controller, seen, &action);
        faults += !(fabs(action) <= 1 && fabs(action - last) <= most_change);
        faults += (decision.outcome == PRUDENT_OUTCOME_BAD_STATE) == all_finite(seen, 2);
        trolley_step(state, last = action);
        if (step % 200 == 199 && step < actions) {
            state[0] = 2 * random_uniform(&random) - 1;
            state[1] = 0;
        }
        pages = step == 1000 ? resident_pages() : pages;
    }
    assert_int_equal(faults, 0);
    assert_below(resident_pages() - pages, 32);
    assert_near(state[0], 0.5, 0.2);
    prudent_controller_free(controller);
}

#define SMALL_SEARCH "controller={horizon: 8, population: 16, iterations: 1}"

TEST(a_planner_over_an_ensemble) {
    soak(OVERRIDES(SMALL_SEARCH, "model.members=2", "data.history=1", "action.u.max_rate=4",
                   "hazards.fast={when: v > 1.5, budget: 0}"),
         0.8 + 1e-12);
}

TEST(a_planner_over_a_gp) {
    soak(OVERRIDES(SMALL_SEARCH, "model={kind: gp, inducing: 8}", "controller.normaliser=running",
                   "controller.search=mppi"),
         2);
}

TEST(a_policy_over_either) {
    soak(OVERRIDES(SMALL_POLICY), 2);
    soak(OVERRIDES(PARTICLE_POLICY, "fallback=-x * x * v"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planner_over_an_ensemble),
        cmocka_unit_test(a_planner_over_a_gp),
        cmocka_unit_test(a_policy_over_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

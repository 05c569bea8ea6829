// Counts every allocation in the process, those of libraries included.
#include "core/numeric.h"
#include "support/tasks.h"

#include <stdatomic.h>

static atomic_size_t allocations;

#if defined(__SANITIZE_ADDRESS__)
void __sanitizer_malloc_hook(const volatile void *block, size_t size);
__attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void *block,
                                                                    size_t size) {
    (void)block, (void)size;
    allocations++;
}
#else
#include <malloc.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    allocations++;
    return __libc_realloc(block, size);
}

void *memalign(size_t alignment, size_t size) {
    allocations++;
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block == NULL;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

static void assert_acts_without_allocating(const char *const *overrides) {
    size_t at_first = allocations;
    prudent_controller *made = make_controller(TROLLEY, overrides);
    assert_true(allocations > at_first);
    for (int threads = 1; threads <= 2; threads++) {
        prudent_controller *controller = NULL;
        assert_ok(prudent_controller_clone(made, threads, &controller, &test_error));
        size_t before = allocations;
        for (int step = 0; step < 30; step++) {
            double action = 0;
            prudent_controller_act(controller, (double[]){step == 9 ? NAN : 0.3 * step, 0},
                                   &action);
            prudent_controller_plan(controller);
            prudent_controller_applied(controller, &(double){action / 2});
            prudent_controller_set(controller, "target", step, NULL);
            if (step == 20)
                prudent_controller_reset(controller);
        }
        assert_int_equal(allocations, before);
        prudent_controller_free(controller);
    }
    prudent_controller_free(made);
}

#define RIG "delay=0.3", "action.u.max_rate=2", "fallback=hold", "fallback_outside_data=-tanh(x)"

TEST(a_planner_allocates_nothing_while_acting) {
    assert_acts_without_allocating(OVERRIDES("hazards.fast={when: v > 1, budget: 0}"));
    assert_acts_without_allocating(
        OVERRIDES("controller={search: cem, horizon: 5, population: 300, cvar: 0.3, "
                  "normaliser: running, propagation: ts1}"));
    assert_acts_without_allocating(OVERRIDES(RIG, "data.history=2", "controller.deadline=1e-4"));
    assert_acts_without_allocating(
        OVERRIDES(RIG, "data.collect=60", "model={kind: gp}", "controller.search=mppi"));
}

TEST(a_policy_allocates_nothing_while_acting) {
    assert_acts_without_allocating(OVERRIDES(SMALL_POLICY));
    assert_acts_without_allocating(OVERRIDES(PARTICLE_POLICY, RIG));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planner_allocates_nothing_while_acting),
        cmocka_unit_test(a_policy_allocates_nothing_while_acting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

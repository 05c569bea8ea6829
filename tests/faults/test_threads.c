// Threads that share a model or a sweep. `make test-all` also runs this under ThreadSanitizer.
#include "support/tasks.h"

#include <pthread.h>

enum { THREADS = 3, STEPS = 8 };

typedef struct {
    const prudent_controller *shared;
    int threads;
    prudent_status status;
    double actions[STEPS], predicted[2];
} Driver;

static void *drive(void *context) {
    Driver *driver = context;
    prudent_controller *own = NULL;
    driver->status = prudent_controller_clone(driver->shared, driver->threads, &own, NULL);
    double state[] = {-1, 0};
    for (size_t step = 0; own && step < STEPS; step++) {
        prudent_controller_act(own, state, &driver->actions[step]);
        trolley_step(state, driver->actions[step]);
    }
    if (own)
        driver->status = prudent_controller_predict(driver->shared, 1, state, driver->actions,
                                                    driver->predicted, NULL, NULL, NULL);
    prudent_controller_free(own);
    return NULL;
}

static void assert_shares(const char *const *overrides) {
    Task task = read_task(TROLLEY, overrides);
    prudent_result *result = NULL;
    assert_ok(prudent_run(&task, &(prudent_options){.threads = 2}, &result, &test_error));
    Driver alone = {prudent_result_controller(result), .threads = 1}, drivers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        drivers[i] = (Driver){alone.shared, .threads = 1 + i % 2};
        assert_int_equal(pthread_create(&threads[i], NULL, drive, &drivers[i]), 0);
    }
    drive(&alone);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(drivers[i].status, PRUDENT_OK);
        assert_memory_equal(drivers[i].actions, alone.actions, sizeof alone.actions);
        assert_memory_equal(drivers[i].predicted, alone.predicted, sizeof alone.predicted);
    }
    prudent_result_free(result);
    task_release(&task);
}

#define SMALL "data.collect=100", "controller.horizon=4"
#define QUICK_POLICY "controller={kind: policy, horizon: 4, basis: 3, rounds: 1, epochs: 3}"

TEST(clones_in_threads_act_as_one_does_alone) {
    assert_shares(OVERRIDES(SMALL, "model.steps=30", "hazards.fast={when: v > 1, budget: 0}"));
    assert_shares(OVERRIDES(SMALL, "model={kind: gp, epochs: 3, inducing: 10}"));
    assert_shares(OVERRIDES(SMALL, "model={kind: gp, epochs: 3, inducing: 10}", QUICK_POLICY));
    assert_shares(OVERRIDES(SMALL, "model.steps=30", QUICK_POLICY));
}

TEST(a_sweep_has_the_same_table_on_any_number_of_threads) {
    Task task = read_task(TROLLEY, OVERRIDES(SMALL, "model.steps=30", "plant.steps=4"));
    prudent_result *results[2] = {0};
    for (int i = 0; i < 2; i++) {
        prudent_sweep *sweep = NULL;
        assert_ok(prudent_sweep_create(&task,
                                       OVERRIDES("controller.beta=0,1", "evaluate.episodes=1,2"), 2,
                                       scratch_path(i ? "three" : "one"), &sweep, &test_error));
        assert_ok(prudent_sweep_run(sweep, false, &(prudent_options){.threads = 1 + 2 * i},
                                    &results[i], &test_error));
        prudent_sweep_free(sweep);
    }
    assert_int_equal(prudent_result_failures(results[0]), 0);
    assert_string_equal(prudent_result_csv(results[0]), prudent_result_csv(results[1]));
    prudent_result_free(results[0]);
    prudent_result_free(results[1]);
    task_release(&task);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clones_in_threads_act_as_one_does_alone),
        cmocka_unit_test(a_sweep_has_the_same_table_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

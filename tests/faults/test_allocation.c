// Fails each of the library's allocations in turn. At each one the process forks: the child sees it
// fail, and must end with an error and with nothing left allocated, while the parent goes on.
#include "support/tasks.h"

#include <execinfo.h>
#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OPEN_FILES = 16, PLACES = 1 << 20, LEAKED = 90, UNNOTICED };

static bool armed, is_child;
static size_t forks, faults;

#if defined(__SANITIZE_ADDRESS__)
size_t __sanitizer_get_current_allocated_bytes(void);
#define allocated __sanitizer_get_current_allocated_bytes
enum { FRAMES = 5 }; // forks are slow here, so fewer chains of calls are told apart
#else
enum { FRAMES = 12 };

static size_t allocated(void) {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}
#endif

// Without PRUDENT_EVERY_ALLOCATION, one that is reached by the same calls as an earlier one is let
// be.
static bool is_new(void *const *frames, int depth) {
    static bool seen[PLACES];
    size_t place = 0;
    for (int i = 0; i < depth; i++)
        place = place * 1000003 + (size_t)frames[i];
    bool fresh = !seen[place % PLACES];
    seen[place % PLACES] = true;
    return fresh || getenv("PRUDENT_EVERY_ALLOCATION");
}

static bool fails(void) {
    void *frames[FRAMES];
    int depth = armed ? backtrace(frames, FRAMES) : 0, status = 0;
    if (!armed || !is_new(frames, depth))
        return false;

    // The two share their places in open files. The child writes into a folder of its own.
    off_t offsets[OPEN_FILES];
    for (int file = 3; file < OPEN_FILES; file++)
        offsets[file] = lseek(file, 0, SEEK_CUR);
    pid_t child = fork();
    if (child == 0) {
        char folder[] = "child-XXXXXX";
        armed = false;
        is_child = mkdtemp(folder) && chdir(folder) == 0;
        signal(SIGSEGV, SIG_DFL);
        return true;
    }
    waitpid(child, &status, 0);
    for (int file = 3; file < OPEN_FILES; file++)
        lseek(file, offsets[file], SEEK_SET);
    forks++;
    if (status) {
        faults++;
        fprintf(stderr, "status %d, signal %d, after failing the allocation at:\n",
                WEXITSTATUS(status), WTERMSIG(status));
        backtrace_symbols_fd(frames, depth, STDERR_FILENO);
    }
    return false;
}

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__wrap_malloc(size_t), *__wrap_calloc(size_t, size_t), *__wrap_realloc(void *, size_t);
int __real_posix_memalign(void **, size_t, size_t), __wrap_posix_memalign(void **, size_t, size_t);

void *__wrap_malloc(size_t size) {
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return fails() ? NULL : __real_realloc(block, size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    return fails() ? 1 : __real_posix_memalign(block, alignment, size);
}

// Jansson's parser drops a character if its buffer cannot grow, so it fails as a whole or not at
// all.
json_t *__real_json_load_file(const char *, size_t, json_error_t *),
    *__wrap_json_load_file(const char *, size_t, json_error_t *);

json_t *__wrap_json_load_file(const char *path, size_t flags, json_error_t *error) {
    if (access(path, F_OK) == 0 && fails())
        return NULL;
    json_set_alloc_funcs(__real_malloc, free);
    json_t *value = __real_json_load_file(path, flags, error);
    json_set_alloc_funcs(__wrap_malloc, free);
    return value;
}

// Thousands of children would otherwise wait for the disk.
int __wrap_fsync(int file);
int __wrap_fsync(int file) {
    (void)file;
    return 0;
}

typedef prudent_status Job(const char *const *overrides);

// The first run, which is not armed, leaves whatever the C library keeps for good.
static void fail_each(Job *job, const char *const *overrides) {
    assert_int_equal(chdir(scratch_path("")), 0);
    backtrace((void *[1]){NULL}, 1);
    assert_ok(job(overrides));
    size_t before = allocated();
    forks = faults = 0;
    armed = true;
    prudent_status status = job(overrides);
    armed = false;
    if (is_child)
        _exit(allocated() > before ? LEAKED : status == PRUDENT_OK ? UNNOTICED : 0);
    assert_ok(status);
    assert_true(forks > 0);
    assert_int_equal(faults, 0);
    print_message("failed %zu allocations\n", forks);
}

static const prudent_options ONE_THREAD = {.threads = 1};

#define TINY                                                                                       \
    "data.collect=60", "model.steps=4", "plant.steps=6", "evaluate.episodes=1",                    \
        "controller.horizon=3"
#define TINY_GP "model={kind: gp, epochs: 2, inducing: 8}"
#define TINY_POLICY                                                                                \
    "controller={kind: policy, horizon: 3, basis: 2, rounds: 1, epochs: 2, starts: 2}"
#define HAZARDS                                                                                    \
    "hazards={fast: {when: v > 1, budget: 0.1}, odd: {when: x * v > 1, budget: 1}}",               \
        "terminate=x > 3"

static prudent_status run_and_save(const char *const *overrides) {
    prudent_task *task = NULL;
    prudent_result *result = NULL;
    TRY(prudent_task_parse(TROLLEY, overrides, &task, &test_error));
    prudent_task_set_checkpoint(task, "out/learning.npz", true);
    prudent_status status = prudent_run(task, &ONE_THREAD, &result, &test_error);
    if (!status)
        status = prudent_result_save(result, "out", true, &test_error);
    prudent_result_free(result);
    prudent_task_free(task);
    return status;
}

static const char *write_log(void) {
    static char override[300];
    FILE *file = fopen(scratch_path("log.csv"), "w");
    fputs("time,x,v,u,reward\n", file);
    double state[2] = {0};
    for (int row = 0; row < 60; row++) {
        fprintf(file, "%g,%g,%g,%g,%g\n", 0.2 * row, state[0], state[1], sin(row * row), -state[0]);
        trolley_step(state, sin(row * row));
    }
    fclose(file);
    snprintf(override, sizeof override, "data={files: %s, history: 1}", scratch_path("log.csv"));
    return override;
}

// Whatever takes a stored controller.
static prudent_status use_stored(const char *const *overrides) {
    prudent_controller *controller = NULL;
    prudent_result *results[3] = {0};
    TRY(prudent_controller_load(scratch_path("out/controller.npz"),
                                &(prudent_load_options){.threads = 1, .overrides = overrides},
                                &controller, &test_error));
    double next[2];
    prudent_status status = prudent_controller_predict(
        controller, 1, (double[]){0, 0}, (double[]){0}, next, NULL, NULL, &test_error);
    if (!status)
        status = prudent_evaluate(controller, &ONE_THREAD, &results[0], &test_error);
    if (!status)
        status = prudent_check(controller, OVERRIDES(scratch_path("log.csv")), 0, &ONE_THREAD,
                               &results[1], &test_error);
    if (!status)
        status = prudent_export(controller, "code", &(prudent_export_options){.replace = true},
                                &ONE_THREAD, &results[2], &test_error);
    for (size_t i = 0; i < 3; i++)
        prudent_result_free(results[i]);
    prudent_controller_free(controller);
    return status;
}

static prudent_status resume_stored(const char *const *overrides) {
    prudent_controller *stored = NULL, *clone = NULL;
    prudent_task *task = NULL;
    prudent_result *result = NULL;
    TRY(prudent_controller_load(
        scratch_path("out/controller.npz"),
        &(prudent_load_options){.threads = 1, .overrides = OVERRIDES("controller.kind=planner")},
        &stored, &test_error));
    prudent_status status = prudent_controller_clone(stored, 1, &clone, &test_error);
    if (!status)
        status = prudent_task_parse(TROLLEY, overrides, &task, &test_error);
    if (!status)
        status = prudent_resume(task, clone, &ONE_THREAD, &result, &test_error);
    prudent_result_free(result);
    prudent_task_free(task);
    prudent_controller_free(clone);
    prudent_controller_free(stored);
    return status;
}

static prudent_status write_texts(const char *const *overrides) {
    prudent_task *task = NULL;
    prudent_result *results[2] = {0};
    char *texts[2] = {0};
    TRY(prudent_task_load("cartpole", overrides, &task, &test_error));
    prudent_status status = prudent_collect(task, &ONE_THREAD, &results[0], &test_error);
    if (!status)
        status = prudent_excite(task, &results[1], &test_error);
    if (!status)
        status =
            prudent_starter_task(OVERRIDES(scratch_path("log.csv")), NULL, &texts[0], &test_error);
    if (!status)
        status = prudent_task_reference(&texts[1], &test_error);
    for (size_t i = 0; i < 2; i++) {
        prudent_result_free(results[i]);
        prudent_text_free(texts[i]);
    }
    prudent_task_free(task);
    return status;
}

// A run that fails is recorded, and does not fail the sweep.
static prudent_status sweep_anew(const char *const *overrides) {
    static int sweeps;
    char folder[32];
    snprintf(folder, sizeof folder, "sweep-%d", sweeps++);
    prudent_task *task = NULL;
    prudent_sweep *sweep = NULL;
    prudent_result *result = NULL;
    TRY(prudent_task_parse(TROLLEY, overrides, &task, &test_error));
    prudent_status status =
        prudent_sweep_create(task, OVERRIDES("controller.beta=0,1", "evaluate.perturb=0,1"), 1,
                             folder, &sweep, &test_error);
    if (!status)
        status = prudent_sweep_run(sweep, false, &ONE_THREAD, &result, &test_error);
    if (!status && prudent_result_failures(result))
        status = PRUDENT_FAILED;
    prudent_result_free(result);
    prudent_sweep_free(sweep);
    prudent_task_free(task);
    return status;
}

TEST(a_planner_from_a_plant_and_then_from_its_file) {
    write_log();
    fail_each(run_and_save, OVERRIDES(TINY, HAZARDS, "delay=0.2", "action.u.max_rate=9"));
    fail_each(use_stored,
              OVERRIDES("controller.beta=1", "controller.population=4", "controller.iterations=1",
                        "export={hidden: [2], decisions: 100, episodes: 4, tolerance: 1e9}",
                        "hazards={}"));
}

TEST(a_policy_over_a_gp_learnt_online_and_then_from_its_file) {
    fail_each(run_and_save,
              OVERRIDES(TINY, HAZARDS, TINY_GP, TINY_POLICY, "learn=1", "controller.goal.x=0"));
    fail_each(use_stored, NULL);
}

TEST(a_policy_over_an_ensemble) {
    fail_each(run_and_save, OVERRIDES(TINY, HAZARDS, TINY_POLICY));
    fail_each(resume_stored, OVERRIDES(TINY));
}

TEST(a_log_with_its_rewards_and_no_plant) {
    fail_each(run_and_save,
              OVERRIDES(TINY, write_log(), "plant=null", "reward=null", "derived.speed.rate=x"));
}

TEST(texts_and_sweeps) {
    fail_each(write_texts, OVERRIDES("data.collect=20"));
    fail_each(sweep_anew, OVERRIDES(TINY));
}

int main(void) {
    json_set_alloc_funcs(__wrap_malloc, free);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planner_from_a_plant_and_then_from_its_file),
        cmocka_unit_test(a_policy_over_a_gp_learnt_online_and_then_from_its_file),
        cmocka_unit_test(a_policy_over_an_ensemble),
        cmocka_unit_test(a_log_with_its_rewards_and_no_plant),
        cmocka_unit_test(texts_and_sweeps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

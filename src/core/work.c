#include "core/work.h"

#include "core/memory.h"
#include "core/numeric.h"

#include <omp.h>
#include <pthread.h>
#include <time.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { MAX_THREADS = 256 };

// OpenMP ends the process if it cannot start a thread. Each takes a stack and a heap of its own,
// and as much again is left for the work.
enum { THREAD_ADDRESSES = 2 * (8 + 64) << 20 };

const char *prudent_version(void) {
    return PRUDENT_VERSION;
}

prudent_options prudent_default_options(void) {
    return (prudent_options){0};
}

prudent_options work_options(const prudent_options *given) {
    prudent_options options = given ? *given : prudent_default_options();
    if (options.threads <= 0)
        options.threads = omp_get_max_threads();
    options.threads = MIN(options.threads, MAX_THREADS);
    if (options.threads > 1)
        options.threads = (int)clamp(memory_address_room() / THREAD_ADDRESSES, 1, options.threads);
    return options;
}

prudent_status work_progress(const prudent_options *options, const char *stage, double fraction,
                             prudent_error *error) {
    if (options->progress && !options->progress(options->user, stage, fraction))
        return FAIL(error, PRUDENT_CANCELLED, "cancelled while %s", stage);
    return PRUDENT_OK;
}

// Weight decay drives unused weights to denormal numbers, which are many times slower.
#if defined(__x86_64__)
static const uint64_t FLUSH_TO_ZERO = 0x8040;

static uint64_t float_mode(void) {
    return _mm_getcsr();
}

static void set_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}
#elif defined(__aarch64__)
static const uint64_t FLUSH_TO_ZERO = 1 << 24;

static uint64_t float_mode(void) {
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}
#else
static const uint64_t FLUSH_TO_ZERO = 0;

static uint64_t float_mode(void) {
    return 0;
}

static void set_float_mode(uint64_t mode) {
    (void)mode;
}
#endif

// libgomp hangs in a forked child unless its pool was released first.
static void release_pool(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static void release_pool_at_fork(void) {
    pthread_atfork(release_pool, NULL, NULL);
}

static void mind_forks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, release_pool_at_fork);
}

void work_prepare(int threads) {
    if (threads <= 1 || omp_in_parallel())
        return;
    mind_forks();
#pragma omp parallel num_threads(threads)
    set_float_mode(float_mode());
}

static double processor_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

// When other programs hold the cores, waiting for a worker costs far more than the work. So after
// a team has been slower than one thread, its caller works alone for many times what was lost.
static _Thread_local double alone_until, patience;

static void judge_team(double began, double working_seconds) {
    double now = seconds_now(), lost = now - began - working_seconds;
    patience = lost > 0 ? clamp(2 * patience, 2, 200) : patience / 2;
    alone_until = now + MIN(patience * lost, 2);
}

void work_parallel(int threads, size_t count, WorkItem *do_item, void *context) {
    uint64_t callers = float_mode();

    // libgomp allocates for every region of one thread.
    if (threads <= 1 || count <= 1 || omp_in_parallel() || seconds_now() < alone_until) {
        set_float_mode(callers | FLUSH_TO_ZERO);
        for (size_t item = 0; item < count; item++)
            do_item(context, item, 0);
        set_float_mode(callers);
        return;
    }

    mind_forks();

    // Neighbouring items write neighbouring memory, so those in hand at once are kept far apart.
    size_t team = (size_t)threads, stretch = (count + team - 1) / team;
    double began = seconds_now(), working_seconds = 0;
#pragma omp parallel num_threads(threads) reduction(+ : working_seconds)
    {
        uint64_t workers = float_mode();
        set_float_mode(callers | FLUSH_TO_ZERO);
        working_seconds -= processor_seconds();
#pragma omp for schedule(dynamic) nowait
        for (size_t turn = 0; turn < stretch * team; turn++) {
            size_t item = turn % team * stretch + turn / team;
            if (item < count)
                do_item(context, item, omp_get_thread_num());
        }
        working_seconds += processor_seconds();
        set_float_mode(workers);
    }
    judge_team(began, working_seconds);
}

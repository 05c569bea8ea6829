// Doing a sweep's runs side by side. They are threads of their own rather than an OpenMP team, so
// that a run can have a team in turn, and the caller's thread can go on hearing of progress.
#include "sweep/sweep.h"

#include <pthread.h>
#include <time.h>

typedef struct {
    const Sweep *sweep;
    const prudent_options *options;
    size_t *runs, count, workers;
    pthread_t caller;
    atomic_size_t taken, done, helping;
    atomic_bool stopped;
    prudent_error error; // set by whoever stops the pool
} Pool;

static void stop(Pool *pool, const prudent_error *error) {
    if (!atomic_exchange(&pool->stopped, true))
        pool->error = *error;
}

static bool carry_on(void *context, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    Pool *pool = context;
    prudent_error error;
    if (pthread_equal(pthread_self(), pool->caller) && !pool->stopped &&
        work_progress(pool->options, "sweeping", (double)pool->done / (double)pool->count, &error))
        stop(pool, &error);
    return !pool->stopped;
}

// The runs of a last, short wave share out the cores that would be idle.
static int threads_for(const Pool *pool, size_t place) {
    size_t last_wave = pool->count % pool->workers;
    size_t beside = place >= pool->count - last_wave ? last_wave : pool->workers;
    return pool->options->threads / (int)beside;
}

static void take_runs(Pool *pool) {
    for (size_t place = 0; carry_on(pool, NULL, 0) && (place = pool->taken++) < pool->count;
         pool->done++) {
        prudent_error error;
        prudent_options options = {threads_for(pool, place), carry_on, pool};
        if (prudent_sweep_run_one(pool->sweep, pool->runs[place], &options, &error))
            stop(pool, &error);
    }
}

static void *help(void *context) {
    Pool *pool = context;
    take_runs(pool);
    pool->helping--;
    return NULL;
}

static prudent_status drain(Pool *pool, pthread_t *helpers, prudent_error *error) {
    size_t started = 0;
    for (; started + 1 < pool->workers; started++) {
        pool->helping++;
        if (pthread_create(&helpers[started], NULL, help, pool) != 0) {
            pool->helping--;
            break;
        }
    }
    take_runs(pool);
    while (pool->helping && carry_on(pool, NULL, 0))
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    while (started)
        pthread_join(helpers[--started], NULL);
    return pool->stopped ? FAIL(error, pool->error.status, "%s", pool->error.message) : PRUDENT_OK;
}

static prudent_status work(Pool *pool, bool replace, Arena *arena, prudent_error *error) {
    size_t runs = prudent_sweep_runs(pool->sweep);
    bool *pending = ALLOCATE(arena, bool, runs);
    pthread_t *helpers = ALLOCATE(arena, pthread_t, (size_t)pool->options->threads);
    pool->runs = ALLOCATE(arena, size_t, runs);
    TRY(arena_status(arena, error));
    TRY(prudent_sweep_pending(pool->sweep, replace, pending, error));

    // With a seed for each thread hardly any run waits, in any order. The grid's own then mixes
    // long runs with those that borrow, which makes the time left easier to tell.
    size_t seeds = pool->sweep->seeds;
    bool in_grid_order = seeds >= (size_t)pool->options->threads;
    for (size_t i = 0; i < runs; i++) {
        size_t run = in_grid_order ? pool->sweep->points[i / seeds].place * seeds + i % seeds : i;
        if (pending[run])
            pool->runs[pool->count++] = run;
    }

    // Callbacks share their user's data, so their runs take turns.
    bool alone = task_has_callbacks(&pool->sweep->points->base);
    pool->workers = alone ? 1 : MIN(pool->count, (size_t)pool->options->threads);
    return pool->count ? drain(pool, helpers, error) : PRUDENT_OK;
}

prudent_status sweep_work(const Sweep *sweep, bool replace, const prudent_options *options,
                          prudent_error *error) {
    Arena arena = {0};
    prudent_options given = work_options(options);
    prudent_status status =
        work(&(Pool){sweep, &given, .caller = pthread_self()}, replace, &arena, error);
    arena_free(&arena);
    return status;
}

prudent_status prudent_sweep_run(const prudent_sweep *sweep, bool replace,
                                 const prudent_options *options, prudent_result **result,
                                 prudent_error *error) {
    *result = NULL;
    TRY(sweep_work(sweep, replace, options, error));
    return prudent_sweep_summarise(sweep, result, error);
}

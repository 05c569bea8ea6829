// Prints the arithmetic peak of one core, and then the rates of the dense kernels, in GFLOP/s. It
// is compiled once for each instruction set, and exits with 77 if the processor lacks that one.
#include "core/arena.h"
#include "core/random.h"
#include "kernels/simd/tile.h"
#include "model/ensemble/rounding.h"

#include <stdio.h>
#include <string.h>

enum { CHAINS = REGISTERS * 3 / 4, PEAK_STEPS = 10000, TRIALS = 15 };

static const Kernels *const timed = &KERNEL(kernels);

typedef struct {
    Layer layer;
    size_t lanes;
    Units input, output;
    Adam adam;
    Rounded rounded;
    float *scratch;
} Work;

// Enough independent multiply-adds to hide their latency, and nothing else.
static void multiply_adds(Work *work) {
    vfloat sums[CHAINS], factor = vf_load(work->input.values);
    UNROLLED(size_t i = 0; i < CHAINS; i++) {
        sums[i] = vf_all((float)i);
    }
    for (size_t step = 0; step < PEAK_STEPS; step++)
        UNROLLED(size_t i = 0; i < CHAINS; i++) {
            sums[i] = vf_fma(factor, factor, sums[i]);
        }
    UNROLLED(size_t i = 0; i < CHAINS; i++) {
        vf_store(work->scratch + i * FLOATS, sums[i]);
    }
}

static void forward(Work *work) {
    timed->forward(&work->layer, work->adam.parameters, &work->input, work->lanes, &work->output);
}

static void forward_rounded(Work *work) {
    timed->forward_rounded(&work->layer, work->adam.parameters, work->rounded, &work->input,
                           work->lanes, &work->output, work->scratch);
}

static void backward(Work *work) {
    timed->backward(&work->layer, work->adam.parameters, &work->output, &work->input, work->lanes,
                    work->scratch);
}

static void update(Work *work) {
    timed->update(&work->layer, &work->input, work->output.values, work->lanes, &work->adam,
                  work->scratch);
}

// The best of several trials, since whatever disturbs one only slows it.
static double rate(void (*run)(Work *), Work *work, double operations) {
    size_t repeats = (size_t)(2e8 / operations) + 1;
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double began = seconds_now();
        for (size_t i = 0; i < repeats; i++)
            run(work);
        least = fmin(least, seconds_now() - began);
    }
    return 1e-9 * operations * (double)repeats / least;
}

static float *random_floats(size_t count, Arena *arena) {
    Random random = {count, 0};
    float *values = ALLOCATE(arena, float, count);
    for (size_t i = 0; values && i < count; i++)
        values[i] = (float)random_normal(&random) / 8;
    return values;
}

static bool time_layer(size_t width, size_t lanes, Activation activation, bool with_peak) {
    Arena arena = {0};
    Layer layer = {width, width, activation, 0};
    size_t size = layer_end(&layer), cells = round_up(width, PANEL) * lanes;
    int16_t *weights = ALLOCATE(&arena, int16_t, size);
    float *steps = ALLOCATE(&arena, float, round_up(width, PANEL));
    Work work = {
        layer,
        lanes,
        {random_floats(cells, &arena), random_floats(cells, &arena), NULL, width},
        {.values = random_floats(cells, &arena)},
        {random_floats(size, &arena), random_floats(size, &arena), ALLOCATE(&arena, float, size), 0,
         0},
        {weights, steps},
        ALLOCATE(&arena, float, cells + rounded_scratch(width, lanes)),
    };
    bool allocated = !arena.exhausted && work.input.values;
    if (allocated) {
        double operations = 2.0 * (double)(width * width * lanes);
        rounding_fill(&layer, work.adam.parameters, weights, steps);
        if (with_peak)
            printf("%g\n", rate(multiply_adds, &work, 2.0 * CHAINS * FLOATS * PEAK_STEPS));
        printf("%zu %zu %s", width, lanes, activation == ACTIVATION_RELU ? "ReLU" : "SiLU");
        void (*const runs[])(Work *) = {forward, forward_rounded, backward, update};
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            printf(" %g", rate(runs[i], &work, operations));
        printf("\n");
    }
    arena_free(&arena);
    return allocated;
}

int main(void) {
    size_t set = 0;
    while (kernels_available(set) && kernels_available(set) != timed)
        set++;
    if (!kernels_available(set))
        return 77;
    return !(
        time_layer(200, 48, ACTIVATION_RELU, true) && time_layer(200, 32, ACTIVATION_RELU, false) &&
        time_layer(200, 32, ACTIVATION_SILU, false) && time_layer(77, 80, ACTIVATION_SILU, false) &&
        time_layer(32, 32, ACTIVATION_SILU, false));
}

// Helpers for tests of moment matching.
#pragma once

#include "control/policy/moments/stage.h"
#include "control/policy/terms/term.h"
#include "core/random.h"

// Runs a stage forward, in memory from the arena.
Pass run_stage(Arena *arena, Stage *stage, Gaussian input);

// Normal numbers with this SD.
void fill_normal(Matrix matrix, double sd, Random *random);

// A Gaussian whose covariance is root' root, which is singular if `rank` is below `size`.
typedef struct {
    Gaussian gaussian;
    Matrix root; // [rank][size]
} Population;

Population random_gaussian(Arena *arena, size_t size, size_t rank, double sd, Random *random);
void draw_point(const Population *population, Random *random, double *point);

// With random centres, lengthscales and weights. An uncertain one is the posterior of a GP.
Expansion random_expansion(Arena *arena, size_t inputs, size_t outputs, size_t count,
                           bool uncertain, Random *random);

// A function's derivative by one number that it reads, by central differences.
double numeric_slope(double (*function)(void *), void *context, double *number, double step);

// A formula in the inputs a, b, c, d and e, from slot `first` on, and the parameter `limit`.
const Formula *test_formula(Arena *arena, const char *text, size_t first);

// Costs and risks: expectations over the Gaussian of one step.
#pragma once

#include "control/policy/gaussian.h"
#include "formula/shape.h"

// A term reads the formulas' slots: the states, the actions and the next states. After those come
// the sine and cosine of each next angle. It owns scratch memory, so each thread needs its own.
// All of these return NULL if the arena fails.
typedef struct Term Term;
struct Term {
    size_t count;
    const size_t *slots;
    // The expectation for the variables in those slots, and its derivatives.
    double (*expect)(Term *term, Gaussian input, Gaussian gradient);
};

// The cost 1 - exp(-|weights x - target|^2 / 2), where x is the slots from `first` on.
Term *saturating_term(Arena *arena, Matrix weights, const double *target, size_t first);

// The probability of a region.
Term *region_term(Arena *arena, const Region *region);

// Writes a function's values at `count` points, and its slopes for each slot that it reads.
// `values` has room for as many again, as scratch.
typedef void SampleFunction(void *context, const double *const *inputs, size_t count,
                            double *values, double *const *slopes);

typedef struct {
    size_t slot_count;
    double scale;    // what the function is multiplied by
    double fallback; // stands in for a product that is not finite
} Integrand;

// How many points a function of this many slots is sampled at.
size_t quadrature_points(size_t dimensions);

// The expectation of any function of the slots for which `reads` is true, or of all if it is NULL.
Term *quadrature_term(Arena *arena, Integrand integrand, const bool *reads,
                      SampleFunction *function, void *context);

// As quadrature_term, for a formula. The formula and the parameters must outlive it.
Term *formula_term(Arena *arena, Integrand integrand, const Formula *formula,
                   const double *parameters);

// The probability that a condition holds: in closed form where there is one.
Term *condition_term(Arena *arena, size_t slot_count, const Formula *formula,
                     const double *parameters);

// Descent on a smooth function of many numbers, within a budget of evaluations.
#pragma once

#include "core/arena.h"

typedef enum { OPTIMIZER_LBFGS, OPTIMIZER_ADAM } Optimizer;

// The value at x, and its gradient. Anything that is not finite rejects x.
typedef double SmoothFunction(void *context, const double *x, double *gradient);

typedef struct {
    SmoothFunction *loss;
    void *context;
    Optimizer optimizer;
    size_t evaluations;   // at most
    double learning_rate; // Adam's
    double tolerance;     // L-BFGS stops once a few steps in a row each gain less than this

    // For L-BFGS on a rugged function; 0 for neither. A long step can land in another valley. And
    // the last step's curvature is often the stiffest, which makes for a crawl if it is assumed of
    // every direction that has not been tried.
    double longest_step, most_curvature;
} Descent;

// The workspace for functions of `size` numbers.
typedef struct Minimiser Minimiser;

Minimiser *minimiser_create(Arena *arena, size_t size);

// Moves x downhill, and returns the loss there. x only ever moves to a point that was not rejected;
// if x itself is, the result is infinite.
double minimise(Minimiser *minimiser, const Descent *descent, double *x);

// A policy: from the features of a state to each action, before that is squashed into its bounds.
#pragma once

#include "control/policy/moments/stage.h"
#include "core/arrays.h"
#include "core/numeric.h"
#include "core/random.h"

// In the task's own units. With no basis functions it is linear; otherwise `linear` is unused.
// A derivative by a law has its shape, with log lengthscales in place of the precisions.
typedef struct {
    Expansion basis;
    Affine linear;
} Law;

Law law_allocate(Arena *arena, size_t features, size_t actions, size_t basis);
void law_clear(const Law *law);

static inline bool law_is_linear(const Law *law) {
    return law->basis.count == 0;
}

// `heights` is scratch, with a value for each basis function.
void law_apply(const Law *law, const double *features, double *heights, double *output);

// (9 sin z + sin 3z) / 8 = sin z (3 - sin^2 z) / 2, taken from [-1, 1] to [low, high]
static inline double squash_sine(double sine, double low, double high) {
    return clamp(low + (high - low) / 2 * (1 + sine * (3 - sine * sine) / 2), low, high);
}

static inline double law_squash(double z, double low, double high) {
    return squash_sine(sin(z), low, high);
}

void law_write(const Law *law, Arrays *arrays);

// Fills in a law that has been allocated with the stored shape.
prudent_status law_read(const Arrays *arrays, const Law *law, prudent_error *error);

// The search moves a law's parameters: its numbers with each feature measured from `centre` in
// units of `scale`, so that the task's units do not matter.
typedef struct {
    const double *centre, *scale;
} Frame;

size_t law_parameter_count(const Law *law);
void law_to_parameters(const Law *law, Frame frame, double *parameters);
void law_from_parameters(const Law *law, Frame frame, const double *parameters);
void law_gradient_to_parameters(const Law *gradient, Frame frame, double *parameters);

// Returns weight |log lengthscales|^2 / 2, and adds its gradient. Without it a lengthscale can run
// away early on, and the law is then blind to that feature for good.
double law_prior(const Law *shape, double weight, const double *parameters, double *gradient);

// Makes a law of small random weights, centred on random columns of `visited` [features][any].
void law_randomise(const Law *law, Frame frame, Matrix visited, Random *random);

// Gives a law the opposite action at the mirror image of each point, which is reflection x +
// shift for the `mirror`. The reflection must be its own inverse.
void law_mirror(const Law *law, const Affine *mirror, const Law *mirrored);

#include "control/policy/law.h"

#include "core/numeric.h"

#include <string.h>

static const double FRESH_WEIGHT_SD = 0.1;

// Within these, no parameter can make a precision overflow or vanish.
static const double MAX_LOG_LENGTHSCALE = 12;

Law law_allocate(Arena *arena, size_t features, size_t actions, size_t basis) {
    return (Law){
        expansion_allocate(arena, features, actions, basis, false),
        {matrix_allocate(arena, actions, features), ALLOCATE(arena, double, actions), NULL}};
}

// The matrices that a law of this kind uses, and the names under which they are stored.
typedef struct {
    size_t count;
    Matrix matrices[3];
    const char *names[3];
} Parts;

static Parts law_parts(const Law *law) {
    if (law_is_linear(law))
        return (Parts){2,
                       {law->linear.gain, matrix_of(law->linear.bias, 1, law->basis.outputs)},
                       {"controller/gain", "controller/bias"}};
    return (Parts){3,
                   {law->basis.weights, law->basis.centres, law->basis.precision},
                   {"controller/weights", "controller/centres", "controller/precision"}};
}

void law_clear(const Law *law) {
    Parts parts = law_parts(law);
    for (size_t k = 0; k < parts.count; k++)
        matrix_clear(parts.matrices[k]);
}

void law_write(const Law *law, Arrays *arrays) {
    Parts parts = law_parts(law);
    for (size_t k = 0; k < parts.count; k++)
        matrix_write(parts.matrices[k], parts.names[k], arrays);
}

prudent_status law_read(const Arrays *arrays, const Law *law, prudent_error *error) {
    Parts parts = law_parts(law);
    for (size_t k = 0; k < parts.count; k++)
        TRY(matrix_read(arrays, parts.names[k], parts.matrices[k], error));
    return PRUDENT_OK;
}

void law_apply(const Law *law, const double *features, double *heights, double *output) {
    const Expansion *basis = &law->basis;
    for (size_t a = 0; a < basis->outputs; a++) {
        if (law_is_linear(law)) {
            output[a] = law->linear.bias[a] +
                        vector_dot(matrix_row(law->linear.gain, a), features, basis->inputs);
        } else {
            kernels()->bumps(matrix_of(heights, 1, basis->count),
                             matrix_of(features, basis->inputs, 1), basis->centres,
                             matrix_row(basis->precision, a));
            output[a] = vector_dot(matrix_row(basis->weights, a), heights, basis->count);
        }
    }
}

size_t law_parameter_count(const Law *law) {
    Parts parts = law_parts(law);
    size_t count = 0;
    for (size_t k = 0; k < parts.count; k++)
        count += parts.matrices[k].rows * parts.matrices[k].columns;
    return count;
}

// A law whose numbers lie one after another in `parameters`.
static Law flat_view(const Law *shape, const double *parameters) {
    size_t features = shape->basis.inputs, actions = shape->basis.outputs;
    size_t count = shape->basis.count;
    Law flat = *shape;
    flat.linear.gain = matrix_of(parameters, actions, features);
    flat.linear.bias = (double *)parameters + actions * features;
    flat.basis.weights = matrix_of(parameters, actions, count);
    flat.basis.centres = matrix_of(parameters + actions * count, features, count);
    flat.basis.precision = matrix_of(parameters + (actions + features) * count, actions, features);
    return flat;
}

static void law_copy(const Law *to, const Law *from) {
    Parts targets = law_parts(to), sources = law_parts(from);
    for (size_t k = 0; k < sources.count; k++)
        matrix_copy(targets.matrices[k], sources.matrices[k]);
}

void law_to_parameters(const Law *law, Frame frame, double *parameters) {
    Law flat = flat_view(law, parameters);
    law_copy(&flat, law);
    for (size_t d = 0; d < law->basis.inputs; d++) {
        for (size_t i = 0; i < law->basis.count; i++)
            AT(flat.basis.centres, d, i) =
                (AT(law->basis.centres, d, i) - frame.centre[d]) / frame.scale[d];
        for (size_t a = 0; a < law->basis.outputs; a++)
            if (law_is_linear(law)) {
                AT(flat.linear.gain, a, d) *= frame.scale[d];
                flat.linear.bias[a] += AT(law->linear.gain, a, d) * frame.centre[d];
            } else {
                AT(flat.basis.precision, a, d) =
                    -log(sqrt(AT(law->basis.precision, a, d)) * frame.scale[d]);
            }
    }
}

void law_from_parameters(const Law *law, Frame frame, const double *parameters) {
    Law flat = flat_view(law, parameters);
    law_copy(law, &flat);
    for (size_t d = 0; d < law->basis.inputs; d++) {
        for (size_t i = 0; i < law->basis.count; i++)
            AT(law->basis.centres, d, i) =
                frame.centre[d] + frame.scale[d] * AT(flat.basis.centres, d, i);
        for (size_t a = 0; a < law->basis.outputs; a++)
            if (law_is_linear(law)) {
                AT(law->linear.gain, a, d) /= frame.scale[d];
                law->linear.bias[a] -= AT(law->linear.gain, a, d) * frame.centre[d];
            } else {
                double log_lengthscale = clamp(AT(flat.basis.precision, a, d), -MAX_LOG_LENGTHSCALE,
                                               MAX_LOG_LENGTHSCALE);
                AT(law->basis.precision, a, d) = square(exp(-log_lengthscale) / frame.scale[d]);
            }
    }
}

void law_gradient_to_parameters(const Law *gradient, Frame frame, double *parameters) {
    Law flat = flat_view(gradient, parameters);
    law_copy(&flat, gradient);
    for (size_t d = 0; d < gradient->basis.inputs; d++) {
        vector_scale(matrix_row(flat.basis.centres, d), frame.scale[d], gradient->basis.count);
        for (size_t a = 0; law_is_linear(gradient) && a < gradient->basis.outputs; a++)
            AT(flat.linear.gain, a, d) =
                (AT(flat.linear.gain, a, d) - flat.linear.bias[a] * frame.centre[d]) /
                frame.scale[d];
    }
}

double law_prior(const Law *shape, double weight, const double *parameters, double *gradient) {
    size_t count = law_is_linear(shape) ? 0 : shape->basis.inputs * shape->basis.outputs;
    size_t first = law_parameter_count(shape) - count;
    vector_add(gradient + first, weight, parameters + first, count);
    return weight * vector_dot(parameters + first, parameters + first, count) / 2;
}

void law_randomise(const Law *law, Frame frame, Matrix visited, Random *random) {
    const Expansion *basis = &law->basis;
    for (size_t i = 0; i < basis->count; i++) {
        size_t column = random_below(random, visited.columns);
        for (size_t d = 0; d < basis->inputs; d++)
            AT(basis->centres, d, i) = AT(visited, d, column);
    }
    for (size_t a = 0; a < basis->outputs; a++) {
        for (size_t i = 0; i < basis->count; i++)
            AT(basis->weights, a, i) = FRESH_WEIGHT_SD * random_normal(random);
        law->linear.bias[a] = 0;
        for (size_t d = 0; d < basis->inputs; d++) {
            AT(basis->precision, a, d) = 1 / square(frame.scale[d]);
            AT(law->linear.gain, a, d) = FRESH_WEIGHT_SD * random_normal(random) / frame.scale[d];
            law->linear.bias[a] -= AT(law->linear.gain, a, d) * frame.centre[d];
        }
    }
}

// The lengthscales are kept, so the image is exact only where the reflection keeps the axes.
void law_mirror(const Law *law, const Affine *mirror, const Law *mirrored) {
    const Expansion *basis = &law->basis;
    law_copy(mirrored, law);
    matrix_multiply(mirrored->basis.centres, 1, mirror->gain, basis->centres);
    matrix_multiply(mirrored->linear.gain, -1, law->linear.gain, mirror->gain);
    for (size_t d = 0; d < basis->inputs; d++)
        for (size_t i = 0; i < basis->count; i++)
            AT(mirrored->basis.centres, d, i) += mirror->bias[d];
    for (size_t a = 0; a < basis->outputs; a++) {
        vector_scale(matrix_row(mirrored->basis.weights, a), -1, basis->count);
        mirrored->linear.bias[a] =
            -law->linear.bias[a] -
            vector_dot(matrix_row(law->linear.gain, a), mirror->bias, basis->inputs);
    }
}

#include "control/policy/moments/stage.h"

typedef struct {
    Stage stage;
    const Affine *affine;
    Affine *gradient;
    Matrix product; // shaped as the gain
} AffineStage;

// mean = bias + W m, and covariance = W S W' + noise
static void forward(Stage *stage, const Pass *pass) {
    AffineStage *self = (AffineStage *)stage;
    const Affine *affine = self->affine;
    Gaussian output = pass->moments.output;
    matrix_copy(pass->moments.slope, affine->gain);
    matrix_multiply(self->product, 1, affine->gain, pass->input.covariance);
    matrix_dots(output.covariance, self->product, affine->gain);
    matrix_symmetrise(output.covariance);
    for (size_t a = 0; a < stage->outputs; a++) {
        output.mean[a] = affine->bias[a] +
                         vector_dot(matrix_row(affine->gain, a), pass->input.mean, stage->inputs);
        if (affine->noise_variance)
            AT(output.covariance, a, a) += affine->noise_variance[a];
    }
}

static void backward(Stage *stage, const Pass *pass, const Moments *by_moments, Gaussian by_input) {
    AffineStage *self = (AffineStage *)stage;
    Matrix gain = self->affine->gain;
    const double *by_mean = by_moments->output.mean;
    matrix_multiply(self->product, 1, by_moments->output.covariance, gain);
    matrix_add_cross(by_input.covariance, 1, gain, self->product);
    matrix_add_product(matrix_of(by_input.mean, 1, stage->inputs), 1,
                       matrix_of(by_mean, 1, stage->outputs), gain);
    if (!self->gradient)
        return;
    matrix_add_product(self->gradient->gain, 2, self->product, pass->input.covariance);
    for (size_t a = 0; a < stage->outputs; a++) {
        double *by_gain = matrix_row(self->gradient->gain, a);
        vector_add(by_gain, 1, matrix_row(by_moments->slope, a), stage->inputs);
        vector_add(by_gain, by_mean[a], pass->input.mean, stage->inputs);
        self->gradient->bias[a] += by_mean[a];
    }
}

Stage *affine_stage(Arena *arena, const Affine *affine, Affine *gradient) {
    size_t inputs = affine->gain.columns, outputs = affine->gain.rows;
    AffineStage self = {
        {inputs, outputs, 0, forward, backward},
        affine,
        gradient,
        matrix_allocate(arena, outputs, inputs),
    };
    return arena_copy(arena, &self, 1, sizeof self);
}

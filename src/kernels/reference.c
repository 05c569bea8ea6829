// A plain version of each kernel: the truth for tests.
#include "kernels/kernels.h"
#include "kernels/uniforms.h"

static void unary(UnaryMath function, const double *x, size_t count, double *y) {
    static double (*const functions[])(double) = {sin, cos, tan, tanh, exp, log};
    for (size_t i = 0; i < count; i++)
        y[i] = functions[function](x[i]);
}

static void binary(BinaryMath function, const double *a, const double *b, size_t count, double *y) {
    for (size_t i = 0; i < count; i++)
        y[i] = function == MATH_ATAN2 ? atan2(a[i], b[i]) : pow(a[i], b[i]);
}

static void sine_and_cosine(const double *angle, size_t count, double *sine, double *cosine) {
    unary(MATH_SIN, angle, count, sine);
    unary(MATH_COS, angle, count, cosine);
}

static void normals(uint64_t key, uint64_t first, size_t groups, float *draws) {
    enum { HALF = NORMAL_GROUP / 2 };
    for (size_t group = 0; group < groups; group++, draws += NORMAL_GROUP) {
        uniform_group(key, first + group, draws);
        for (size_t i = 0; i < HALF; i++) {
            float radius = sqrtf(-2 * logf(draws[i])), angle = 2 * (float)M_PI * draws[HALF + i];
            draws[i] = radius * sinf(angle);
            draws[HALF + i] = radius * cosf(angle);
        }
    }
}

static float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

static float activate(Activation activation, float x, float *slope) {
    float gate = activation == ACTIVATION_SILU ? sigmoid(x) : 1;
    if (activation == ACTIVATION_RELU && x <= 0)
        gate = 0;
    *slope = gate + x * gate * (1 - gate);
    return x * gate;
}

static void list_all(const Layer *layer, Units *output) {
    for (size_t j = 0; output->live && j < round_up(layer->outputs, UNIT_GROUP); j++)
        output->live[j] = (int)j;
    output->count = layer->outputs;
}

static void forward(const Layer *layer, const float *parameters, const Units *input, size_t lanes,
                    Units *output) {
    for (size_t j = 0; j < layer->outputs; j++) {
        float *sums = output->values + j * lanes;
        for (size_t lane = 0; lane < lanes; lane++)
            sums[lane] = parameters[layer_bias(layer, j)];
        for (size_t k = 0; k < layer->inputs; k++) {
            float weight = parameters[layer_weight(layer, k, j)];
            for (size_t lane = 0; lane < lanes; lane++)
                sums[lane] += weight * input->values[k * lanes + lane];
        }
        for (size_t lane = 0; lane < lanes; lane++) {
            float slope = 0;
            sums[lane] = activate(layer->activation, sums[lane], &slope);
            if (output->slope)
                output->slope[j * lanes + lane] = slope;
        }
    }
    list_all(layer, output);
}

static void forward_rounded(const Layer *layer, const float *parameters, Rounded rounded,
                            const Units *input, size_t lanes, Units *output, void *scratch) {
    int16_t *whole = scratch;
    for (size_t lane = 0; lane < lanes; lane++) {
        float squares = LEAST_SQUARES, slope = 0;
        for (size_t k = 0; k < layer->inputs; k++)
            squares += input->values[k * lanes + lane] * input->values[k * lanes + lane];
        float step = sqrtf(MIN(squares, MOST_SQUARES)) / INPUT_LENGTH;
        for (size_t k = 0; k < layer->inputs; k++)
            whole[k] = (int16_t)lrintf(input->values[k * lanes + lane] * (1 / step));
        for (size_t j = 0; j < layer->outputs; j++) {
            int64_t sum = 0;
            for (size_t k = 0; k < layer->inputs; k++)
                sum += (int64_t)whole[k] * rounded.weights[layer_weight(layer, k, j)];
            float x = (float)sum * step * rounded.steps[j] + parameters[layer_bias(layer, j)];
            output->values[j * lanes + lane] = activate(layer->activation, x, &slope);
        }
    }
    list_all(layer, output);
}

static void backward(const Layer *layer, const float *parameters, const Units *delta,
                     const Units *input, size_t lanes, float *input_delta) {
    for (size_t k = 0; k < layer->inputs; k++) {
        float *sums = input_delta + k * lanes;
        for (size_t lane = 0; lane < lanes; lane++)
            sums[lane] = 0;
        for (size_t j = 0; j < layer->outputs; j++) {
            float weight = parameters[layer_weight(layer, k, j)];
            for (size_t lane = 0; lane < lanes; lane++)
                sums[lane] += weight * delta->values[j * lanes + lane];
        }
        for (size_t lane = 0; lane < lanes; lane++)
            sums[lane] *= input->slope[k * lanes + lane];
    }
}

static void adam_step(const Adam *adam, size_t i, float gradient) {
    gradient += adam->decay * adam->parameters[i];
    adam->mean[i] += ADAM_MEAN_RATE * (gradient - adam->mean[i]);
    adam->square[i] += ADAM_SQUARE_RATE * (gradient * gradient - adam->square[i]);
    adam->parameters[i] -= adam->rate * adam->mean[i] / sqrtf(adam->square[i] + ADAM_EPSILON);
}

static void update(const Layer *layer, const Units *input, const float *delta, size_t lanes,
                   const Adam *adam, float *scratch) { // NOLINT(readability-non-const-parameter)
    (void)scratch;
    for (size_t j = 0; j < layer->outputs; j++)
        for (size_t k = 0; k <= layer->inputs; k++) {
            bool is_bias = k == layer->inputs;
            float gradient = 0;
            for (size_t lane = 0; lane < lanes; lane++)
                gradient +=
                    (is_bias ? 1 : input->values[k * lanes + lane]) * delta[j * lanes + lane];
            adam_step(adam, is_bias ? layer_bias(layer, j) : layer_weight(layer, k, j), gradient);
        }
}

static void noise_sd(const float *raw, size_t count, float *sd) {
    for (size_t i = 0; i < count; i++)
        sd[i] = sqrtf(MIN_VARIANCE + VARIANCE_SPAN * sigmoid(raw[i] - MAX_LOG_VARIANCE));
}

static void loss_gradient(const LossRow *row, size_t lanes) {
    for (size_t i = 0; i < lanes; i++) {
        float gate = sigmoid(row->raw[i] - MAX_LOG_VARIANCE);
        float variance = MIN_VARIANCE + VARIANCE_SPAN * gate, miss = row->mean[i] - row->target[i];
        float weight = row->weight[i] * (row->balanced ? sqrtf(variance) : 1) / variance;
        float pull = row->balanced ? TAIL_POWER / (TAIL_WIDTH + miss * miss / variance) : 1;
        row->mean_delta[i] = weight * 2 * pull * miss;
        row->raw_delta[i] =
            weight * (1 - pull * miss * miss / variance) * VARIANCE_SPAN * gate * (1 - gate);
    }
}

const Kernels kernels_reference = {
    .name = "reference",
    .unary = unary,
    .binary = binary,
    .sincos = sine_and_cosine,
    .normals = normals,
    .forward = forward,
    .forward_rounded = forward_rounded,
    .backward = backward,
    .update = update,
    .noise_sd = noise_sd,
    .loss_gradient = loss_gradient,
    .multiply = reference_multiply,
    .dot_rows = reference_dot_rows,
    .bumps = reference_bumps,
    .pair_sums = reference_pair_sums,
};

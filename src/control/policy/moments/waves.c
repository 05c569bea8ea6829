// Outputs that are sums of sine waves: the sines and cosines of angles, and squashed actions.
#include "control/policy/moments/stage.h"

#include "core/numeric.h"

#include <string.h>

// Adds amplitude sin(frequency x[input] + phase) to an output.
typedef struct {
    size_t input, output;
    double amplitude, frequency, phase;
} Wave;

// At the input's mean; and the log of how far the input's spread shrinks the wave.
typedef struct {
    double sine, cosine, decay, damping;
} Phase;

typedef struct {
    Stage stage;
    size_t count;
    Wave *waves;
    double *bias;
} WaveStage;

// With c the covariance of two waves' arguments, and d their summed decays, the covariance of the
// waves is ((e^(d + c) - e^d) cos(a - b) - (e^(d - c) - e^d) cos(a + b)) / 2. These are its
// derivatives by c and by either argument's mean; that by d is the value itself.
typedef struct {
    double value, by_covariance, by_first, by_second;
} WavePair;

static WavePair wave_pair(Phase a, Phase b, double covariance) {
    double decay = a.decay + b.decay, apart = a.damping * b.damping;
    double with = exp(decay + covariance), against = exp(decay - covariance);
    double cos_gap = a.cosine * b.cosine + a.sine * b.sine;
    double cos_sum = a.cosine * b.cosine - a.sine * b.sine;
    double gap_slope = (with - apart) * (a.sine * b.cosine - a.cosine * b.sine);
    double sum_slope = (against - apart) * (a.sine * b.cosine + a.cosine * b.sine);
    return (WavePair){((with - apart) * cos_gap - (against - apart) * cos_sum) / 2,
                      (with * cos_gap + against * cos_sum) / 2, (sum_slope - gap_slope) / 2,
                      (sum_slope + gap_slope) / 2};
}

// The tape holds each wave's phase, then each pair of waves in the order of the loops below.
static WavePair *taped_pairs(const WaveStage *self, const Pass *pass) {
    return (WavePair *)((Phase *)pass->tape + self->count);
}

static void forward(Stage *stage, const Pass *pass) {
    const WaveStage *self = (WaveStage *)stage;
    Gaussian input = pass->input, output = pass->moments.output;
    Phase *phases = (Phase *)pass->tape;
    WavePair *pair = taped_pairs(self, pass);
    memcpy(output.mean, self->bias, stage->outputs * sizeof(double));
    matrix_clear(output.covariance);
    matrix_clear(pass->moments.slope);
    for (size_t i = 0; i < self->count; i++) {
        Wave a = self->waves[i];
        double angle = a.frequency * input.mean[a.input] + a.phase;
        double decay = -square(a.frequency) * AT(input.covariance, a.input, a.input) / 2;
        phases[i] = (Phase){sin(angle), cos(angle), decay, exp(decay)};
        double height = a.amplitude * phases[i].damping;
        output.mean[a.output] += height * phases[i].sine;
        AT(pass->moments.slope, a.output, a.input) += height * a.frequency * phases[i].cosine;

        for (size_t j = 0; j <= i; j++, pair++) {
            Wave b = self->waves[j];
            *pair = wave_pair(phases[i], phases[j],
                              a.frequency * b.frequency * AT(input.covariance, a.input, b.input));
            double covariance = a.amplitude * b.amplitude * pair->value;
            AT(output.covariance, a.output, b.output) += covariance;
            if (j < i)
                AT(output.covariance, b.output, a.output) += covariance;
        }
    }
}

static void add_to_wave(Gaussian by_input, Wave wave, double by_argument, double by_decay) {
    by_input.mean[wave.input] += wave.frequency * by_argument;
    AT(by_input.covariance, wave.input, wave.input) -= square(wave.frequency) * by_decay / 2;
}

static void backward(Stage *stage, const Pass *pass, const Moments *by_moments, Gaussian by_input) {
    const WaveStage *self = (WaveStage *)stage;
    const Phase *phases = (Phase *)pass->tape;
    const WavePair *pair = taped_pairs(self, pass);
    for (size_t i = 0; i < self->count; i++) {
        Wave a = self->waves[i];
        double height = a.amplitude * phases[i].damping;
        double by_sine = height * by_moments->output.mean[a.output];
        double by_cosine = height * a.frequency * AT(by_moments->slope, a.output, a.input);
        add_to_wave(by_input, a, by_sine * phases[i].cosine - by_cosine * phases[i].sine,
                    by_sine * phases[i].sine + by_cosine * phases[i].cosine);

        for (size_t j = 0; j <= i; j++, pair++) {
            Wave b = self->waves[j];
            double weight = (j < i ? 2 : 1) * a.amplitude * b.amplitude *
                            AT(by_moments->output.covariance, a.output, b.output);
            add_to_wave(by_input, a, weight * pair->by_first, weight * pair->value);
            add_to_wave(by_input, b, weight * pair->by_second, weight * pair->value);
            double half = weight * a.frequency * b.frequency * pair->by_covariance / 2;
            AT(by_input.covariance, a.input, b.input) += half;
            AT(by_input.covariance, b.input, a.input) += half;
        }
    }
}

// With room for two waves of each input.
static WaveStage *wave_stage(Arena *arena, size_t inputs, size_t outputs) {
    size_t count = 2 * inputs;
    size_t tape_bytes = count * sizeof(Phase) + count * (count + 1) / 2 * sizeof(WavePair);
    WaveStage self = {{inputs, outputs, tape_bytes / sizeof(double), forward, backward},
                      count,
                      ALLOCATE(arena, Wave, count),
                      ALLOCATE(arena, double, outputs)};
    return self.waves && self.bias ? arena_copy(arena, &self, 1, sizeof self) : NULL;
}

Stage *angle_stage(Arena *arena, size_t angles) {
    WaveStage *self = wave_stage(arena, angles, 2 * angles);
    for (size_t i = 0; self && i < angles; i++) {
        self->waves[2 * i] = (Wave){i, 2 * i, 1, 1, 0};
        self->waves[2 * i + 1] = (Wave){i, 2 * i + 1, 1, 1, M_PI_2};
    }
    return (Stage *)self;
}

Stage *squash_stage(Arena *arena, size_t count, const double *low, const double *high) {
    WaveStage *self = wave_stage(arena, count, count);
    for (size_t i = 0; self && i < count; i++) {
        double reach = (high[i] - low[i]) / 2;
        self->bias[i] = low[i] + reach;
        self->waves[2 * i] = (Wave){i, i, reach * 9 / 8, 1, 0};
        self->waves[2 * i + 1] = (Wave){i, i, reach / 8, 3, 0};
    }
    return (Stage *)self;
}

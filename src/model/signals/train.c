#include "model/signals/train.h"

#include <string.h>

enum { STEPS = 8000, ROUNDS = 16, BATCH = 64, MOST_ROWS = 100000, MOST_CHECKED = 2048 };

// With fewer examples, a value is their mean.
enum { FEWEST_VALUES = 20 };

// One value in this many is held out. Events are too rare to spare.
enum { HELD_OUT_EVERY = 8 };

static const double RATE = 0.02, DECAY = 0.002;

// The share of each step that goes to shrinking the weights of features.
static const double SPARSITY[] = {[HEAD_VALUE] = 0.03, [HEAD_EVENT] = 0.1};

// An example is its scaled features, and then its target.
typedef struct {
    float *values;
    size_t count;
} Examples;

// For a value the two sets are those to train on and those held out; for an event, where it did not
// happen and where it did.
typedef struct {
    const HeadInput *input;
    Head head;
    double *mean, *scale, level[2];
    Examples sets[2];
    Batch batch;
    Adam adam;
    float *kept;
    double best_error;
    Random random;
} Trainer;

static size_t example_width(const Trainer *self) {
    return self->head.feature_count + 1;
}

// Of very many rows, every event is kept and an even sample of the rest.
static size_t choose_rows(const HeadInput *input, size_t *rows) {
    size_t counts[2] = {0}, seen[2] = {0}, chosen = 0;
    for (int pass = 0; pass < 2; pass++)
        for (size_t row = 0; row < input->data->count; row++) {
            size_t group = input->kind == HEAD_EVENT && input->targets[row] > 0;
            if (isnan(input->targets[row]))
                continue;
            if (pass == 0)
                counts[group]++;
            else if (seen[group]++ % (counts[group] / MOST_ROWS + 1) == 0)
                rows[chosen++] = row;
        }
    return chosen;
}

static double feature_at(const Trainer *self, size_t feature, size_t row) {
    const Transitions *data = self->input->data;
    const double *inputs[2 * MAX_STATES + MAX_ACTIONS];
    size_t slot = self->head.features[feature].slot, first_next = next_slot(self->head.task);
    if (slot >= first_next)
        inputs[slot - first_next] = transition_state(data, row) + slot - first_next;
    inputs[slot] = transition_state(data, row) + slot + (slot >= first_next ? data->history : 0);
    double value = 0;
    head_feature(&self->head, feature, inputs, 1, &value);
    return value;
}

static size_t set_of(const Trainer *self, size_t index, double target) {
    return self->input->kind == HEAD_EVENT ? target > 0
                                           : index % HELD_OUT_EVERY == HELD_OUT_EVERY - 1;
}

static prudent_status make_examples(Trainer *self, const size_t *rows, size_t count, double *column,
                                    Arena *arena, prudent_error *error) {
    const double *targets = self->input->targets;
    size_t width = example_width(self);
    for (size_t i = 0; i < count; i++)
        self->sets[set_of(self, i, targets[rows[i]])].count++;
    for (size_t set = 0; set < 2; set++)
        self->sets[set].values = ALLOCATE(arena, float, self->sets[set].count *width);
    TRY(arena_status(arena, error));
    for (size_t f = 0; f < width; f++) {
        bool is_target = f + 1 == width;
        for (size_t i = 0; i < count; i++)
            column[i] = is_target ? targets[rows[i]] : feature_at(self, f, rows[i]);
        Summary summary = summarise(column, count, 1);
        bool moves = summary.sd > 1e-13 * fabs(summary.mean) + 1e-150;
        self->mean[f] = is_target ? self->level[0] : summary.mean;
        self->scale[f] = is_target ? 1 / self->level[1] : moves ? 1 / summary.sd : 0;
        for (size_t i = 0, filled[2] = {0}; i < count; i++) {
            size_t set = set_of(self, i, targets[rows[i]]);
            self->sets[set].values[filled[set]++ * width + f] =
                (float)((column[i] - self->mean[f]) * self->scale[f]);
        }
    }
    return PRUDENT_OK;
}

// However rare an event or its absence is, it fills a quarter of each batch.
static void draw_batch(Trainer *self) {
    const Examples *sets = self->sets;
    double share = (double)sets[1].count / (double)(sets[0].count + sets[1].count);
    size_t events =
        self->input->kind == HEAD_EVENT ? (size_t)(BATCH * clamp(share, 0.25, 0.75)) : 0;
    for (size_t i = 0; i < BATCH; i++) {
        const Examples *set = &sets[i < events];
        batch_load(&self->head.network,
                   set->values + random_below(&self->random, set->count) * example_width(self), i,
                   &self->batch);
    }
}

// Draws all of each feature's weights toward 0 together. Most rewards and hazards depend on a few
// states, and the others would fit by chance and then mislead a planner.
static void shrink_features(Trainer *self, float amount) {
    const Network *network = &self->head.network;
    const Layer *first = &network->layers[0];
    for (size_t f = 0; f < first->inputs; f++) {
        float *direct = &self->adam.parameters[layer_weight(&network->shortcut, f, 0)];
        *direct -= (float)clamp(*direct, -amount, amount);
        float squares = 0;
        for (size_t j = 0; j < first->outputs; j++)
            squares += (float)square(self->adam.parameters[layer_weight(first, f, j)]);
        float size = sqrtf(squares / (float)first->outputs);
        float factor = size > amount ? 1 - amount / size : 0;
        for (size_t j = 0; j < first->outputs; j++)
            self->adam.parameters[layer_weight(first, f, j)] *= factor;
    }
}

// The loss is the squared error of a value, and the cross entropy of an event.
static void take_step(Trainer *self, size_t step) {
    const Network *network = &self->head.network;
    Batch *batch = &self->batch;
    double rate = RATE * (0.003 + (1 + cos(M_PI * (double)step / STEPS)) / 2);
    self->adam.rate = adam_rate(rate, step);
    draw_batch(self);
    network_forward(network, self->adam.parameters, batch);
    for (size_t i = 0; i < BATCH; i++) {
        float output = batch->values[network->depth][i];
        output = self->input->kind == HEAD_EVENT ? 1 / (1 + expf(-output)) : output;
        batch->deltas[network->depth][i] = (output - batch->target[i]) / BATCH;
    }
    network_backward(network, self->adam.parameters, false, batch);
    network_update(network, &self->adam, batch);
    shrink_features(self, (float)(SPARSITY[self->input->kind] * rate));
}

static double measure_error(Trainer *self) {
    const Network *network = &self->head.network;
    const Examples *set = &self->sets[1];
    size_t count = MIN(set->count, MOST_CHECKED);
    double sum = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        size_t used = MIN(BATCH, count - first);
        for (size_t i = 0; i < used; i++)
            batch_load(network,
                       set->values + (first + i) * set->count / count * example_width(self), i,
                       &self->batch);
        network_forward(network, self->adam.parameters, &self->batch);
        for (size_t i = 0; i < used; i++) {
            float output = self->batch.values[network->depth][i];
            sum += self->input->kind == HEAD_EVENT ? output <= 0
                                                   : square(output - self->batch.target[i]);
        }
    }
    return self->input->kind == HEAD_EVENT ? sum / (double)count
                                           : self->level[1] * sqrt(sum / (double)count);
}

typedef struct {
    Trainer *trainer;
    size_t index;
} Round;

// A value keeps its best weights, and an event its last.
static void train_round(void *context, size_t item, int worker) {
    (void)item;
    (void)worker;
    const Round *round = context;
    Trainer *self = round->trainer;
    for (size_t step = 0; step < STEPS / ROUNDS; step++)
        take_step(self, round->index * STEPS / ROUNDS + step);
    double error = measure_error(self);
    if (error < self->best_error || self->input->kind == HEAD_EVENT) {
        self->best_error = error;
        memcpy(self->kept, self->adam.parameters, self->head.network.size * sizeof(float));
    }
}

static prudent_status train_network(Trainer *self, Arena *arena, prudent_error *error) {
    const Network *network = &self->head.network;
    size_t count = self->sets[0].count + self->sets[1].count;
    self->batch = batch_allocate(network, BATCH, arena);
    self->adam =
        (Adam){ALLOCATE(arena, float, network->size), ALLOCATE(arena, float, network->size),
               ALLOCATE(arena, float, network->size), 0, (float)(DECAY / (double)count)};
    self->head.parameters = self->kept = ALLOCATE(arena, float, network->size);
    TRY(arena_status(arena, error));
    network_initialise(network, &self->random, self->adam.parameters);
    self->best_error = INFINITY;
    for (Round round = {self, 0}; round.index < ROUNDS; round.index++) {
        TRY(work_progress(self->input->options, "learning the reward and the ends",
                          (double)round.index / ROUNDS, error));
        work_parallel(1, 1, train_round, &round);
    }
    return PRUDENT_OK;
}

static prudent_status train(Trainer *self, Arena *arena, prudent_error *error) {
    const HeadInput *input = self->input;
    size_t most = MIN(input->data->count, 2UL * MOST_ROWS);
    size_t *rows = ALLOCATE(arena, size_t, most);
    double *column = ALLOCATE(arena, double, most);
    self->head.mean = self->mean = ALLOCATE(arena, double, example_width(self));
    self->head.scale = self->scale = ALLOCATE(arena, double, example_width(self));
    self->head.level = self->level;
    TRY(arena_status(arena, error));
    size_t count = choose_rows(input, rows);
    for (size_t i = 0; i < count; i++)
        column[i] = input->targets[rows[i]];
    Summary targets = count ? summarise(column, count, 1) : (Summary){0};

    // What never varied is stored exactly, so that plans which earn the same tie.
    bool is_event = input->kind == HEAD_EVENT;
    if (targets.min == targets.max || (!is_event && count < FEWEST_VALUES)) {
        self->level[0] = targets.min == targets.max ? targets.min : targets.mean;
        self->best_error = targets.min == targets.max ? 0 : targets.sd;
        return PRUDENT_OK;
    }
    if (!isnormal(targets.sd))
        return FAIL_AT(error, task_place(input->task, "data"),
                       "the data has rewards from %g to %g, which cannot be learnt", targets.min,
                       targets.max);
    self->level[0] = is_event ? 0 : targets.mean;
    self->level[1] = is_event ? 1 : targets.sd;
    TRY(make_examples(self, rows, count, column, arena, error));
    return train_network(self, arena, error);
}

prudent_status head_train(const HeadInput *input, const char *name, Arrays *arrays, double *miss,
                          prudent_error *error) {
    Arena arena = {0};
    Trainer self = {input, head_outline(input->task, input->kind, &arena),
                    .random = random_stream(input->task->seed, RANDOM_SIGNALS, 0)};
    prudent_status status = train(&self, &arena, error);
    if (!status)
        status = head_store(&self.head, name, arrays, error);
    *miss = self.best_error;
    arena_free(&arena);
    return status;
}

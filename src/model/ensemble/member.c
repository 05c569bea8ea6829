#include "model/ensemble/member.h"

#include "task/task.h"

#include <string.h>

Member member_create(const Training *training, const size_t *examples, Random random, float *kept,
                     Arena *arena) {
    const Network *network = &training->network;
    Member member = {
        .adam = {ALLOCATE(arena, float, network->size), ALLOCATE(arena, float, network->size),
                 ALLOCATE(arena, float, network->size), 0, (float)training->weight_decay},
        .batch = batch_allocate(network, round_up(training->batch, LANES), arena),
        .random = random,
        .sample = ALLOCATE(arena, size_t, training->training_count),
        .best_score = INFINITY,
    };
    member.kept = kept;
    if (arena->exhausted)
        return member;
    network_initialise(network, &member.random, member.adam.parameters);
    for (size_t i = 0; i < training->training_count; i++)
        member.sample[i] = examples[random_below(&member.random, training->training_count)];
    return member;
}

static size_t count_states(const Network *network) {
    return network->layers[network->depth - 1].outputs / 2;
}

static void load_batch(const Training *training, const size_t *examples, size_t count,
                       Batch *batch) {
    size_t features = training->network.layers[0].inputs, states = count_states(&training->network);
    for (size_t i = 0; i < count; i++) {
        const float *example = training->examples + examples[i] * (features + states);
        for (size_t f = 0; f < features; f++)
            batch->values[0][f * batch->lanes + i] = example[f];
        for (size_t s = 0; s < states; s++)
            batch->target[s * batch->lanes + i] = example[features + s];
    }
    for (size_t i = 0; i < batch->lanes; i++)
        batch->weight[i] = i < count ? 1 / (float)(count * states) : 0;
}

double member_score(const Training *training, Member *member, const float *parameters) {
    Batch *batch = &member->batch;
    size_t states = count_states(&training->network);
    double squares[MAX_STATES] = {0}, score = 0;
    for (size_t first = 0; first < training->held_out_count; first += batch->lanes) {
        size_t count = MIN(batch->lanes, training->held_out_count - first);
        load_batch(training, training->held_out + first, count, batch);
        network_forward(&training->network, parameters, batch);
        const float *mean = batch->values[training->network.depth];
        for (size_t s = 0; s < states; s++)
            for (size_t i = s * batch->lanes; i < s * batch->lanes + count; i++)
                squares[s] += square(mean[i] - batch->target[i]);
    }
    for (size_t s = 0; s < states; s++)
        score += log(squares[s] / (double)training->held_out_count + 1e-6);
    return score / (double)states;
}

static float rate_at(const Training *training, size_t step) {
    double rate = training->learning_rate, done = (double)step / (double)training->steps;
    if (training->early_stopping)
        rate *= 0.01 + 0.99 * (1 + cos(M_PI * done)) / 2;
    double count = (double)step + 1;
    return (float)(rate * sqrt(1 - pow(1 - ADAM_SQUARE_RATE, count)) /
                   (1 - pow(1 - ADAM_MEAN_RATE, count)));
}

// With `epochs`, a pass ends in a short batch. Otherwise its last few examples are skipped, since
// the noise of a short batch would spoil the fit.
static void take_step(const Training *training, Member *member) {
    size_t total = training->training_count;
    size_t fewest = training->early_stopping ? MIN(training->batch, total) : 1;
    if (total - member->position < fewest) {
        random_shuffle(&member->random, member->sample, total);
        member->position = 0;
    }
    size_t count = MIN(training->batch, total - member->position);
    load_batch(training, member->sample + member->position, count, &member->batch);
    member->position += count;
    member->adam.rate = rate_at(training, member->step++);
    network_train(&training->network, training->balanced, &member->adam, &member->batch);
}

void member_train(const Training *training, Member *member, size_t last) {
    if (member->stopped)
        return;
    while (member->step < last)
        take_step(training, member);
    if (!training->early_stopping && last < training->steps)
        return;

    double score = member_score(training, member, member->adam.parameters);
    if (score < member->best_score) {
        member->best_score = score;
        member->best_step = member->step;
        memcpy(member->kept, member->adam.parameters, training->network.size * sizeof(float));
    }

    // The falling rate brings late gains, so only clear and lasting overfitting ends training.
    member->stopped = isnan(score) || (member->step - member->best_step > training->steps / 2 &&
                                       score > member->best_score + 0.1);
}

#include "model/ensemble/member.h"

#include <string.h>

enum { MOST_CHECKED = 512, MOST_UNROLLED = 32 };

// Unless `epochs` asks for whole passes, training could not get through more than a million
// examples.
static size_t example_stride(const Training *training) {
    return training->early_stopping ? training->data->count / 1000000 + 1 : 1;
}

static void split(const Training *training, Holdout holdout, Member *member) {
    const Transitions *data = training->data;
    member->held_out_count = transitions_held_out(data, holdout, MOST_CHECKED, member->held_out);
    bool later_held = false;
    for (size_t row = data->count; row-- > 0;) {
        bool held = transition_held_out(data, row, holdout);
        bool goes_on =
            row + 1 < data->count && transition_follows(data, row + 1) && held == later_held;
        member->reach[row] =
            (uint8_t)(goes_on ? MIN(member->reach[row + 1] + 1U, training->unrolled) : 1);
        later_held = held;
    }
    for (size_t row = 0; row < data->count; row += example_stride(training))
        if (!transition_held_out(data, row, holdout))
            member->trained_on[member->training_count++] = row;
}

Member member_create(const Training *training, Holdout holdout, Random random, float *kept,
                     Arena *arena) {
    const Network *network = &training->network;
    size_t count = training->data->count, most = count / example_stride(training) + 1;
    Member member = {
        .adam = {ALLOCATE(arena, float, network->size), ALLOCATE(arena, float, network->size),
                 ALLOCATE(arena, float, network->size), 0, (float)training->weight_decay},
        .unroll = unroll_create(training->task, network, &training->scaling, training->examples,
                                training->unrolled, round_up(training->batch, LANES), arena),
        .random = random,
        .reach = ALLOCATE(arena, uint8_t, count),
        .trained_on = ALLOCATE(arena, size_t, most),
        .sample = ALLOCATE(arena, size_t, most),
        .linear_effects = ALLOCATE(arena, double, training->task->action.count * network->states),
        .held_out = ALLOCATE(arena, size_t, MOST_CHECKED),
    };
    member.kept = kept;
    if (arena->exhausted)
        return member;
    split(training, holdout, &member);
    network_initialise(network, &member.random, kept);
    for (size_t i = 0; i < member.training_count; i++)
        member.sample[i] = member.trained_on[random_below(&member.random, member.training_count)];
    return member;
}

void member_effects(const Training *training, Member *member, const float *parameters,
                    size_t action, double *effects) {
    enum { BATCHES = 4 };
    const Network *network = &training->network;
    const Task *task = training->task;
    Batch *batch = member->unroll.batches;
    size_t lanes = batch->lanes, count = BATCHES * lanes,
           width = training->scaling.features + network->states;
    memset(effects, 0, network->states * sizeof *effects);
    for (size_t pass = 0; pass < 2UL * BATCHES; pass++) {
        float nudge = pass % 2 ? 0.25F : -0.25F;
        for (size_t i = 0; i < lanes; i++) {
            size_t row =
                member->trained_on[(pass / 2 * lanes + i) * member->training_count / count];
            batch_load(network, training->examples + row * width, i, batch);
            for (size_t lag = 0; lag <= task->data.history; lag++)
                batch->values[0][action_feature(task, action, lag) * lanes + i] += nudge;
        }
        network_forward(network, parameters, batch);
        for (size_t i = 0; i < network->states * lanes; i++)
            effects[i / lanes] += batch->values[network->depth][i] / (2 * nudge * (double)count);
    }
}

// Under feedback, an action answers pushes that the log does not show, and layers can predict a
// little better by blaming the pushes on it. A controller would then push the wrong way.
static bool overturns_an_effect(const Training *training, Member *member, const float *parameters) {
    size_t states = training->network.states;
    for (size_t a = 0; training->network.shortcut.outputs && a < training->task->action.count;
         a++) {
        double effects[MAX_STATES];
        const double *linear = member->linear_effects + a * states;
        double size = vector_dot(linear, linear, states);
        if (size * (double)member->training_count < 25)
            continue;
        member_effects(training, member, parameters, a, effects);
        if (vector_dot(effects, linear, states) < 0.5 * size)
            return true;
    }
    return false;
}

double member_score(const Training *training, Member *member, const float *parameters) {
    Unroll *unroll = &member->unroll;
    size_t states = unroll->scaling->states, lanes = unroll->lanes, cells = 0;
    double sums[MOST_UNROLLED][MAX_STATES], counts[MOST_UNROLLED] = {0}, score = 0;

    memset(sums, 0, unroll->steps * sizeof *sums);
    for (size_t first = 0; first < member->held_out_count; first += lanes) {
        unroll_forward(unroll, parameters, member->held_out + first,
                       MIN(lanes, member->held_out_count - first), member->reach);
        for (size_t t = 0; t < unroll->steps; t++)
            for (size_t i = 0; i < lanes; i++) {
                counts[t] += unroll->batches[t].weight[i];
                for (size_t s = 0; s < states; s++)
                    sums[t][s] += fabsf(unroll->errors[(t * states + s) * lanes + i]);
            }
    }
    for (size_t t = 0; t < unroll->steps && counts[t] > 0; t++)
        for (size_t s = 0; s < states; s++, cells++)
            score += log(sums[t][s] / counts[t] + 1e-3);
    return score / (double)cells + (overturns_an_effect(training, member, parameters) ? M_LN2 : 0);
}

void member_begin(const Training *training, Member *member) {
    size_t bytes = training->network.size * sizeof(float);
    memcpy(member->adam.parameters, member->kept, bytes);
    memset(member->adam.mean, 0, bytes);
    memset(member->adam.square, 0, bytes);
    member->step = member->best_step = 0;
    member->stopped = false;
    member->best_score =
        training->early_stopping ? member_score(training, member, member->kept) : INFINITY;
}

static float rate_at(const Training *training, const Phase *phase, size_t step) {
    double rate = training->learning_rate * phase->rate_share;
    if (training->early_stopping)
        rate *= 0.01 + 0.99 * (1 + cos(M_PI * (double)step / (double)phase->steps)) / 2;
    return adam_rate(rate, step);
}

// With `epochs`, a pass ends in a short batch. Otherwise its last few examples are skipped, since
// the noise of a short batch would spoil the fit.
static void take_step(const Training *training, const Phase *phase, Member *member) {
    const Network *network = &training->network;
    size_t total = member->training_count;
    size_t fewest = training->early_stopping ? MIN(training->batch, total) : 1;
    if (total - member->position < fewest) {
        random_shuffle(&member->random, member->sample, total);
        member->position = 0;
    }
    const size_t *chosen = member->sample + member->position;
    size_t count = MIN(training->batch, total - member->position);
    member->position += count;
    member->adam.rate = rate_at(training, phase, member->step++);
    if (phase->unrolled) {
        unroll_forward(&member->unroll, member->adam.parameters, chosen, count, member->reach);
        unroll_train(&member->unroll, &member->adam, count);
        return;
    }

    Batch *batch = member->unroll.batches;
    for (size_t i = 0; i < count; i++)
        batch_load(network,
                   training->examples + chosen[i] * (training->scaling.features + network->states),
                   i, batch);
    network_forward(network, member->adam.parameters, batch);
    network_loss(network, training->balanced, count, batch);
    network_backward(network, member->adam.parameters, false, batch);
    network_update(network, &member->adam, batch);
}

void member_train(const Training *training, const Phase *phase, Member *member, size_t last) {
    if (member->stopped)
        return;
    while (member->step < last)
        take_step(training, phase, member);
    if (!training->early_stopping && last < phase->steps)
        return;

    double score = member_score(training, member, member->adam.parameters);
    if (score < member->best_score) {
        member->best_score = score;
        member->best_step = member->step;
        memcpy(member->kept, member->adam.parameters, training->network.size * sizeof(float));
    }

    // The falling rate brings late gains, so only clear and lasting overfitting ends training.
    member->stopped = isnan(score) || (member->step - member->best_step > phase->steps / 2 &&
                                       score > member->best_score + 0.05);
}

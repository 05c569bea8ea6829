// The training of one member.
#pragma once

#include "model/ensemble/network.h"

// What all members share. An example is its scaled features and then its scaled changes.
typedef struct {
    Network network;
    const float *examples;
    const size_t *held_out;
    size_t held_out_count, training_count, batch, steps;
    double learning_rate, weight_decay;
    bool balanced;
    bool early_stopping; // and a falling rate; otherwise the last weights are kept
} Training;

typedef struct {
    Adam adam;
    Batch batch;
    Random random;
    size_t *sample; // its bootstrap sample of the training examples
    size_t position, step;
    float *kept; // the weights to use: the best so far, or the last
    double best_score;
    size_t best_step;
    bool stopped;
} Member;

// Draws the member's sample from `examples`, and gives it new weights. The arena may fail.
Member member_create(const Training *training, const size_t *examples, Random random, float *kept,
                     Arena *arena);

// Trains up to step `last`, then updates `kept`.
void member_train(const Training *training, Member *member, size_t last);

// The mean over states of the log of the held-out squared error, so that a state that cannot be
// predicted does not hide the others.
double member_score(const Training *training, Member *member, const float *parameters);

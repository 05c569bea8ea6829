// The training of one member.
#pragma once

#include "model/ensemble/unroll.h"

// What all members share. An example is its scaled features and then its scaled changes.
typedef struct {
    const Task *task;
    const Transitions *data;
    Scaling scaling;
    Network network;
    const float *examples;
    Matrix unseen; // the linear fit to all of the data, less the mean of the members' own
    size_t batch;
    size_t unrolled; // the steps that a member is judged over, and trained over in the second phase
    double learning_rate, weight_decay;
    bool balanced;
    bool early_stopping; // and a falling rate; otherwise the last weights are kept
} Training;

// A stretch of training with one loss and one fall of the rate.
typedef struct {
    size_t steps;
    double rate_share;
    bool unrolled;
} Phase;

typedef struct {
    Adam adam;
    Unroll unroll;
    Random random;
    uint8_t *reach;              // for each example, the steps from it that stay on its side
    size_t *trained_on, *sample; // its share of the examples, and its bootstrap sample of those
    size_t *held_out;
    size_t training_count, held_out_count, position, step;
    double *linear_effects; // [actions][states], of its linear start
    float *kept;            // the weights to use: the best so far, or the last
    double best_score;
    size_t best_step;
    bool stopped;
} Member;

// Splits the examples, and draws the sample and new weights into `kept`. The arena may fail.
Member member_create(const Training *training, Holdout holdout, Random random, float *kept,
                     Arena *arena);

// Goes back to the weights in `kept`, with Adam at rest.
void member_begin(const Training *training, Member *member);

// Trains up to step `last` of the phase, then updates `kept`.
void member_train(const Training *training, const Phase *phase, Member *member, size_t last);

// The mean change in each state's output for one SD more of an action, now and in the history.
void member_effects(const Training *training, Member *member, const float *parameters,
                    size_t action, double *effects);

// The mean over steps and states of the log of the held-out error, so that a state that cannot be
// predicted does not hide the others. Weights that undo most of an action's linear effect count as
// if their error were twice as large.
double member_score(const Training *training, Member *member, const float *parameters);

// Fits independent GPs, one for each row of targets, that share their inducing points.
#pragma once

#include "core/work.h"
#include "model/gp/hyper.h"
#include "optimise/minimise.h"

typedef struct {
    Matrix inputs, targets;    // [inputs][rows] and [outputs][rows], standardised
    const double *noise_floor; // [outputs]

    Approximation approximation;
    bool learn_inducing;
    bool prune_inducing; // take no more of them than make a difference
    Optimizer optimizer;
    size_t epochs; // the most evaluations in one descent
    double learning_rate;

    Matrix hyper; // [outputs][hyper_count]: the result, and if `warm`, where the fit starts
    bool warm;
    Matrix inducing; // [inputs][at most the rows]: also the result, unless the GP is exact
} Training;

// Fits the hyperparameters and the inducing points. If those are every row, the GP becomes exact.
prudent_status gp_train(Training *training, const prudent_options *options, prudent_error *error);

// The posterior given the rows, which need not be those that were trained on. It is allocated from
// `arena`, and has no bias.
prudent_status gp_condition(const Training *training, const prudent_options *options, Arena *arena,
                            Expansion *posterior, prudent_error *error);

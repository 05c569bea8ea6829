// The primal-dual search for a law that has the least cost within its budgets of risk.
#pragma once

#include "control/policy/candidates.h"
#include "core/work.h"

typedef struct {
    Improvement improvement; // but for its ascent_rate
    size_t rounds, restarts; // each round also tries this many fresh laws
    size_t epochs;           // evaluations in one descent
    uint64_t key;
    Matrix visited;       // [features][any], where fresh laws are centred
    const Affine *mirror; // of the features, about the start

    const double *budgets;
    bool capped;      // whether the prices of risks are
    double idle_cost; // of staying at the start
    bool last;        // no more data will come, so the budgets come before exploring
} PolicySearch;

typedef struct {
    Law law;
    bool resumed;        // the law is an earlier search's, to go on from
    double *multipliers; // [risks]; the search goes on from these too
    double *values;      // the law's cost, then its risks
    size_t evaluations;  // of the gradient; one over part of the horizon counts as that part
} SearchResult;

// The most descents that run at once, and so the most threads that are of use.
size_t search_width(size_t restarts);

prudent_status policy_search(const PolicySearch *search, const prudent_options *options,
                             SearchResult *result, prudent_error *error);

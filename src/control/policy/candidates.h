// Policies that are improved side by side, each by descent on its own Lagrangian.
#pragma once

#include "control/policy/objective.h"
#include "control/policy/prices.h"
#include "optimise/minimise.h"

typedef struct {
    double *parameters;
    double *values; // its cost and risks; the cost is infinite if they could not be predicted
    Price *prices;
    size_t epochs;  // how many evaluations the next candidates_improve gives it
    double lead_in; // if above 0, that first looks only this share of the horizon ahead
    size_t steps;   // of all its gradients so far
} Candidate;

typedef struct {
    Objective *const *objectives; // one for each thread
    int threads;
    Frame frame;
    Optimizer optimizer;
    double learning_rate;
    double step_cost;   // about the most that one step can gain or lose
    double ascent_rate; // of the multipliers, after each evaluation
} Improvement;

typedef struct {
    Improvement improvement;
    size_t size, risks; // of each candidate's parameters and prices
    size_t count;
    Candidate *items;
    struct CandidateWorker *workers;
} Candidates;

Candidates candidates_create(Arena *arena, const Improvement *improvement, size_t count);

// Descends from each candidate that has epochs, and uses them up.
void candidates_improve(Candidates *candidates);

// Brings a candidate's values up to date with its parameters.
void candidate_predict(const Candidates *candidates, Candidate *candidate);

// Copies the parameters, the values and the prices.
void candidate_copy(const Candidates *candidates, Candidate *to, const Candidate *from);

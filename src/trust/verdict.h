// Whether to trust a model, why, and what to do next.
#pragma once

#include "model/scores.h"
#include "trust/actions.h"
#include "trust/delay.h"
#include "trust/reach.h"

typedef struct {
    const Task *task;
    Scores scores;
    size_t step;        // the one that is reported
    size_t transitions; // that the model was fitted to
    bool fresh;         // the scores are from other logs, not from held-out parts of the same ones
    double outside;     // the share of those logs that is outside the training data
    ActionFindings actions[MAX_ACTIONS];
    Delay delay;
    Shortfall shortfall;
} Evidence;

typedef struct {
    prudent_verdict level;
    const char *reason, *advice; // sentences; the advice may be NULL
} Finding;

enum { MAX_FINDINGS = MAX_ACTIONS + 8 };

typedef struct {
    prudent_verdict verdict; // the worst of the findings' levels
    Finding findings[MAX_FINDINGS];
    size_t count;
} Judgement;

// The arena, which may fail, holds the sentences.
void verdict_judge(const Evidence *evidence, Arena *arena, Judgement *judgement);

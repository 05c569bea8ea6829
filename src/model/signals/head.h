// A small network from a step to one number: its reward, or the log odds of an event. It reads the
// slots that formulas read, so it can stand in for one with any model and any controller.
#pragma once

#include "core/work.h"
#include "data/transitions.h"
#include "model/ensemble/network.h"

// A value depends on the whole step. An event, like a hazard, depends on the state reached.
typedef enum { HEAD_VALUE, HEAD_EVENT } HeadKind;

typedef enum {
    FEATURE_PLAIN,
    FEATURE_SINE,
    FEATURE_COSINE,
    FEATURE_CHANGE,
    FEATURE_SQUARE
} FeatureKind;

typedef struct {
    FeatureKind kind;
    size_t slot;
} Feature;

// output = level[0] + level[1] network((features - mean) scale)
typedef struct {
    FormulaCall call;
    const Task *task;
    Feature *features;
    size_t feature_count;
    const double *mean, *scale, *level;
    Network network;
    const float *parameters;
} Head;

// Sets everything but what is learnt. The arena may fail.
Head head_outline(const Task *task, HeadKind kind, Arena *arena);

// One feature of `count` steps, in the user's units.
void head_feature(const Head *head, size_t index, const double *const *inputs, size_t count,
                  double *values);

// "learnt/NAME/PART"
ArrayName learnt_name(const char *name, const char *part);

// Between a head and the arrays "learnt/NAME/...". One with a `level[1]` of 0 is only that level.
prudent_status head_store(const Head *head, const char *name, Arrays *arrays, prudent_error *error);
prudent_status head_restore(Head *head, const char *name, const Arrays *arrays, Arena *arena,
                            prudent_error *error);
bool head_is_stored(const char *name, const Arrays *arrays);

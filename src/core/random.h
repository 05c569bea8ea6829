// Counter-based random numbers. A draw depends only on its address, never on which thread asks.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Stored controllers replay their draws, so add new purposes at the end.
typedef enum {
    RANDOM_START = 1,
    RANDOM_COLLECT,
    RANDOM_MEMBER,
    RANDOM_EPISODE = 5,
    RANDOM_DECISION,
    RANDOM_ITERATION,
    RANDOM_PLANS,
    RANDOM_PARTICLES,
    RANDOM_MEMBER_CHOICE,
    RANDOM_CALIBRATION,
    RANDOM_COVERAGE,
    RANDOM_POLICY,
    RANDOM_SENSORS,
    RANDOM_PERTURB,
    RANDOM_LEARN,
    RANDOM_EXCITE,
    RANDOM_SIGNALS,
    RANDOM_EXPORT,
} Purpose;

// The key below `key` for one purpose and index. A seed is the topmost key.
uint64_t random_key(uint64_t key, Purpose purpose, uint64_t index);

// A sequence of draws under one key.
typedef struct {
    uint64_t key, counter;
} Random;

Random random_stream(uint64_t key, Purpose purpose, uint64_t index);
double random_uniform(Random *random); // in (0, 1)
double random_normal(Random *random);
double random_truncated_normal(Random *random); // within 2 SDs
size_t random_below(Random *random, size_t limit);
void random_shuffle(Random *random, size_t *items, size_t count);

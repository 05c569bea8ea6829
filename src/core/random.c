#include "core/random.h"

#include <Random123/philox.h>
#include <math.h>

static uint64_t philox_bits(uint64_t key, uint32_t purpose, uint64_t index) {
    philox4x32_ctr_t counter = {{(uint32_t)index, (uint32_t)(index >> 32), purpose, 0}};
    philox4x32_key_t words = {{(uint32_t)key, (uint32_t)(key >> 32)}};
    philox4x32_ctr_t bits = philox4x32(counter, words);
    return (uint64_t)bits.v[1] << 32 | bits.v[0];
}

uint64_t random_key(uint64_t key, Purpose purpose, uint64_t index) {
    return philox_bits(key, purpose, index);
}

Random random_stream(uint64_t key, Purpose purpose, uint64_t index) {
    return (Random){.key = random_key(key, purpose, index)};
}

double random_uniform(Random *random) {
    return ((double)(philox_bits(random->key, 0, random->counter++) >> 12) + 0.5) * 0x1p-52;
}

double random_normal(Random *random) {
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

double random_truncated_normal(Random *random) {
    double draw = random_normal(random);
    while (fabs(draw) > 2)
        draw = random_normal(random);
    return draw;
}

size_t random_below(Random *random, size_t limit) {
    return (size_t)(philox_bits(random->key, 0, random->counter++) % limit);
}

void random_shuffle(Random *random, size_t *items, size_t count) {
    for (size_t i = count; i > 1; i--) {
        size_t j = random_below(random, i), moved = items[j];
        items[j] = items[i - 1];
        items[i - 1] = moved;
    }
}

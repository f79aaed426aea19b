#include "base/random.h"

#include <math.h>

/* SplitMix64's step and output function (Steele, Lea and Flood, 2014). */
static uint64_t mix(uint64_t key, uint64_t counter) {
    uint64_t z = key + (counter + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

Random random_stream(uint64_t seed, const char *purpose, uint64_t epoch, uint64_t sample) {
    uint64_t key = mix(0, seed);
    for (; *purpose; purpose++)
        key = mix(key, (unsigned char)*purpose);
    return (Random){.key = mix(mix(key, epoch), sample)};
}

uint64_t random_bits(Random *random) {
    return mix(random->key, random->counter++);
}

double random_uniform(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

uint64_t random_below(Random *random, uint64_t bound) {
    return (uint64_t)(random_uniform(random) * (double)bound);
}

double random_normal(Random *random) {
    double radius = sqrt(-2 * log(1 - random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

void random_permutation(Random *random, int *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);
        order[i] = other == i ? 0 : order[other];
        order[other] = (int)i;
    }
}

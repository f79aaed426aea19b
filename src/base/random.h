/* Counter-based random numbers. A stream is a function of its name alone, so a resumed run, or one
 * on other threads, draws the same numbers. */
#ifndef PITH_BASE_RANDOM_H
#define PITH_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, counter;
} Random;

/* `purpose` keeps unrelated uses of one seed apart: "shuffle", "crop", "graph". */
Random random_stream(uint64_t seed, const char *purpose, uint64_t epoch, uint64_t sample);

uint64_t random_bits(Random *random);
double random_uniform(Random *random);                 /* in [0, 1) */
uint64_t random_below(Random *random, uint64_t bound); /* in [0, bound) */
double random_normal(Random *random);

/* Writes 0 to count - 1 in random order. */
void random_permutation(Random *random, int *order, size_t count);

#endif

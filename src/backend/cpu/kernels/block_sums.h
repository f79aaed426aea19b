/* Weighted sums of blocks that lie anywhere in an array: the loop of a convolution's gradients. */
#ifndef PITH_BACKEND_CPU_BLOCK_SUMS_H
#define PITH_BACKEND_CPU_BLOCK_SUMS_H

#include "backend/cpu/vector/vector.h"

#define add_blocks ISA_NAME(add_blocks)

/* A block of some rows of whole vectors, and how far apart they lie: in it, and in a sum. */
typedef struct {
    int rows, vectors;
    size_t from_row, to_row;
} Block;

/* `count` blocks and their factors, listed `stride` apart. */
typedef struct {
    const float *source;
    const uint32_t *offsets;
    const float *factors;
    int count, stride;
} Terms;

/* `count` sums of blocks. Each one's terms start `step` after those of the last. */
typedef struct {
    Terms terms;
    int count, step;
    float *totals;
    const uint32_t *places; /* of each among the totals */
} Sums;

INLINE size_t block_size(const Block *block) {
    return (size_t)block->rows * (size_t)block->vectors * LANES;
}

/* Adds each sum to its place among the totals. */
void add_blocks(const Block *block, const Sums *all);

#endif

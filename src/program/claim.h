/* A piece of a program's workspace, for a span of its passes. */
#ifndef PITH_PROGRAM_CLAIM_H
#define PITH_PROGRAM_CLAIM_H

#include <stddef.h>

/* Of n operations, the ith runs forward at time i and backward at time 2n - 1 - i. */
typedef struct Claim {
    void **address; /* where the piece's address goes */
    size_t bytes, offset;
    int first, last; /* times, both included */
} Claim;

#endif

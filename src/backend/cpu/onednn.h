/* oneDNN as the inner product, for the CPUs on which it beats ours. It reads our packed panels as
 * they are, runs on the calling thread, and leaves the sums for us to finish. */
#ifndef PITH_BACKEND_CPU_ONEDNN_H
#define PITH_BACKEND_CPU_ONEDNN_H

#include <stdbool.h>

#include "base/element.h"

typedef struct Onednn Onednn;

/* Whether the CPU has matrix units, and oneDNN may use them. */
bool onednn_has_amx(void);

/* For a team of `parts`. NULL if it cannot start. */
Onednn *onednn_open(int parts);
void onednn_close(Onednn *onednn);

typedef struct {
    ElementType type; /* of A and B */
    int rows, depth, columns;
    int a_stride, sums_stride; /* in elements */
    int add; /* to the sums; an int, so that the struct has no padding to compare */
} OnednnShape;

/* sums = A B or sums += A B, in fp32, with B in AVX-512's panels of 64 columns. False, with nothing
 * done, if oneDNN has no such product. */
bool onednn_multiply(Onednn *onednn, int part, OnednnShape shape, const void *a, const void *b,
                     float *sums);

#endif

/* oneDNN as the inner product, which brings in the matrix units of CPUs with AMX. It reads our
 * packed panels as they are, runs on the calling thread, and leaves the sums for us to finish. */
#ifndef PITH_BACKEND_CPU_ONEDNN_H
#define PITH_BACKEND_CPU_ONEDNN_H

#include <stdbool.h>

#include "base/element.h"

typedef struct Onednn Onednn;

/* Whether the CPU has matrix units, and oneDNN may use them. */
bool onednn_has_amx(void);

/* For a team of `parts`; NULL if it cannot start. Where oneDNN has no fast kernel it has a
 * reference that is a hundred times slower, which only a test allows. */
Onednn *onednn_open(int parts, bool allow_reference);
void onednn_close(Onednn *onednn);

typedef struct {
    ElementType type; /* of A and B */
    int rows, depth, columns;
} OnednnShape;

/* sums = A B, in fp32, with B in AVX-512's panels of 64 columns. The rows of A and of the sums have
 * no gaps, which oneDNN's fast kernels require. False, with nothing done, if it has none for this.
 */
bool onednn_multiply(Onednn *onednn, int part, OnednnShape shape, const void *a, const void *b,
                     float *sums);

#endif

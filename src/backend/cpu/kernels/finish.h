/* What becomes of a product's sums, while they are still in the cache. */
#ifndef PITH_BACKEND_CPU_FINISH_H
#define PITH_BACKEND_CPU_FINISH_H

#include "backend/cpu/kernels/product.h"

#define finish_rows ISA_NAME(finish_rows)

/* The sums of these rows and columns of the output. */
typedef struct {
    const Product *product;
    Matrix sums;
    Range rows, columns;
} Unfinished;

/* Finishes up to `count` of the first rows, and takes them off. */
void finish_rows(Unfinished *unfinished, int count);

#endif

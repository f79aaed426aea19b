/* What becomes of a product's sums, while they are still in the cache. */
#ifndef PITH_BACKEND_CPU_FINISH_H
#define PITH_BACKEND_CPU_FINISH_H

#include "backend/cpu/kernels/product.h"

#define finish_tile ISA_NAME(finish_tile)

/* The sums, `stride` apart, are of these rows of the output, and of up to a panel of its columns.
 */
void finish_tile(const Product *product, const float *sums, size_t stride, Range rows,
                 Range columns);

#endif

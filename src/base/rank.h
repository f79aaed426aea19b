/* Ordering things by score. */
#ifndef PITH_BASE_RANK_H
#define PITH_BASE_RANK_H

#include <stddef.h>

/* Writes 0 to count - 1 by descending score. Ties keep their order, and NaN comes last. */
void rank_descending(const float *scores, int count, int *order);

void sort_ascending(double *values, size_t count);

#endif

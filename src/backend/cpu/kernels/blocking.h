/* How products are cut to fit the caches. A strip of A, STRIP_ROWS by BLOCK_STEPS words, stays in
 * the first level, and a block of B, BLOCK_STEPS by BLOCK_COLUMNS, in the second. */
#ifndef PITH_BACKEND_CPU_BLOCKING_H
#define PITH_BACKEND_CPU_BLOCKING_H

#include "backend/cpu/kernels/matrix.h"

#ifdef MATRIX_UNIT
/* Narrow blocks make more tasks, which evens out cores that other programs slow down. */
enum { BLOCK_ROWS = 16 * STRIP_ROWS, BLOCK_COLUMNS = 4 * PANEL, BLOCK_STEPS = 400 };
enum { BAND_ROWS = STRIP_ROWS };
enum { LINES_PER_STEP = 8, ROWS_PER_STEP = 8 }; /* that are prefetched, and finished, meanwhile */
#else
enum { BLOCK_ROWS = 132 * STRIP_ROWS, BLOCK_COLUMNS = 12 * LANES, BLOCK_STEPS = 400 };
enum { BAND_ROWS = 4 * STRIP_ROWS }; /* are prefetched for together */
#endif

/* A block of half the depth has room for twice the columns, which share the cost of each band. */
enum { WIDEST_BLOCK = HAS_MATRIX_UNIT ? BLOCK_COLUMNS : 2 * BLOCK_COLUMNS };

/* Threads share out rows in these units; a tile of vectors can be half as high. */
enum { LEAST_ROWS = HAS_MATRIX_UNIT ? STRIP_ROWS : STRIP_ROWS / 2 };

/* The tasks that a thread's last block becomes, if they need no other pass over its B. */
enum { LAST_PIECES = HAS_MATRIX_UNIT ? 1 : 4 };

/* With so many rows for each thread, they share out the rows rather than the columns. */
enum { MANY_ROWS = HAS_MATRIX_UNIT ? 160 : 80, MANY_FP32_ROWS = 160 };

/* Attention's groups of queries. Backward, a group's weights stay in the second level. */
enum { FORWARD_QUERIES = MAX(32, PANEL), BACKWARD_QUERIES = HAS_MATRIX_UNIT ? 128 : 64 };

#endif

/* The innermost product: one thread, with B in the cache. */
#ifndef PITH_BACKEND_CPU_TILE_H
#define PITH_BACKEND_CPU_TILE_H

#include "backend/cpu/kernels/matrix.h"

#define multiply_block ISA_NAME(multiply_block)

/* Cache lines that will soon be needed. The product asks for one every few steps, which hides the
 * wait for memory behind its arithmetic. */
enum { MOST_LINES_AHEAD = 1024 };
typedef struct {
    int count;
    const char *lines[MOST_LINES_AHEAD];
} Ahead;

INLINE void ahead_add(Ahead *ahead, const void *start, size_t bytes) {
    const size_t line = (size_t)WORDS_PER_LINE * WORD;
    int count = ahead->count;
    for (size_t at = 0; at < bytes && count < MOST_LINES_AHEAD; at += line)
        ahead->lines[count++] = (const char *)start + at;
    ahead->count = count;
}

INLINE void ahead_add_matrix(Ahead *ahead, Matrix matrix) {
    for (int row = 0; row < matrix.rows; row++)
        ahead_add(ahead, matrix_at(matrix, row, 0),
                  (size_t)matrix.columns * element_bytes(matrix.type));
}

/* sums = A B, or sums += A B. `sums` is fp32 and carved, since whole tiles are written. `ahead`
 * may be NULL. */
void multiply_block(Matrix a, Panels b, Matrix sums, bool add, const Ahead *ahead);

#endif

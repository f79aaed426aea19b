/* The innermost product: one thread, with B in the cache. */
#ifndef PITH_BACKEND_CPU_TILE_H
#define PITH_BACKEND_CPU_TILE_H

#include "backend/cpu/kernels/matrix.h"

#define multiply_block ISA_NAME(multiply_block)

/* Cache lines that will soon be needed. The product asks for one every few steps, which hides the
 * wait for memory behind its arithmetic. */
enum { MOST_LINES_AHEAD = 1024, LINES_AT_ONCE = 4 };
typedef struct {
    size_t count;
    const char *lines[MOST_LINES_AHEAD + LINES_AT_ONCE];
} Ahead;

/* Lists whole vectors of addresses, and then counts only those that are wanted. */
INLINE void ahead_add(Ahead *ahead, const void *start, size_t bytes) {
    typedef uintptr_t Lines __attribute__((vector_size(LINES_AT_ONCE * sizeof(uintptr_t))));
    const size_t line = (size_t)WORDS_PER_LINE * WORD;
    const size_t end = MIN(ahead->count + CEIL_DIV(bytes, line), MOST_LINES_AHEAD);
    Lines lines = (uintptr_t)start + (Lines){0, 1, 2, 3} * line;
    for (size_t i = ahead->count; i < end; i += LINES_AT_ONCE, lines += LINES_AT_ONCE * line)
        memcpy(&ahead->lines[i], &lines, sizeof lines);
    ahead->count = end;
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

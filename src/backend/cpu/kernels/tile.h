/* The innermost product: one thread, with B in the cache. */
#ifndef PITH_BACKEND_CPU_TILE_H
#define PITH_BACKEND_CPU_TILE_H

#include "backend/cpu/kernels/product.h"

#define multiply_and_finish ISA_NAME(multiply_and_finish)
#define multiply_on_unit ISA_NAME(multiply_on_unit)

enum { MOST_LINES_AHEAD = 3072, LINES_AT_ONCE = sizeof(Vec) / sizeof(uintptr_t) };

/* Cache lines that will soon be needed. A product asks for a few between its steps, which hides the
 * wait for memory behind its arithmetic. */
typedef struct {
    size_t next_line, line_count;
    const char *lines[MOST_LINES_AHEAD + LINES_AT_ONCE];
} Ahead;

INLINE void ahead_clear(Ahead *ahead) {
    ahead->next_line = ahead->line_count = 0;
}

/* Lists whole vectors of addresses, and then counts only those that are wanted. */
INLINE void look_ahead(Ahead *ahead, Matrix matrix) {
    typedef uintptr_t Lines __attribute__((vector_size(sizeof(Vec))));
    static const uintptr_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t size = element_bytes(matrix.type);
    const size_t each = CEIL_DIV((size_t)matrix.columns * size, LINE);
    size_t count = ahead->line_count;
    Lines first = (uintptr_t)matrix.data + (Lines)vec_load(numbers) * LINE;
    for (int row = 0; row < matrix.rows; row++, first += matrix.stride * size) {
        const size_t end = MIN(count + each, MOST_LINES_AHEAD);
        Lines lines = first;
        for (size_t i = count; i < end; i += LINES_AT_ONCE, lines += LINES_AT_ONCE * LINE)
            vec_store((void *)&ahead->lines[i], (Vec)lines);
        count = end;
    }
    ahead->line_count = count;
}

/* Where a block's sums go in a product's output. */
typedef struct {
    const Product *product;
    int row, column;
} Corner;

/* As multiply_block. If the corner has a product, each tile is finished as it leaves the registers,
 * and `sums` is spoilt. */
void multiply_and_finish(Matrix a, Panels b, Matrix sums, bool add, Corner corner, Ahead *ahead);

/* sums = A B, or sums += A B, in fp32 or, for integers, in int32. Whole tiles may be read and
 * written, so `a` has finite padding (see matrix_pad) and `sums` is carved. */
INLINE void multiply_block(Matrix a, Panels b, Matrix sums, bool add, Ahead *ahead) {
    multiply_and_finish(a, b, sums, add, (Corner){0}, ahead);
}

/* multiply_block's part for the matrix unit. A task that multiplies is between unit_begin and
 * unit_end. */
void multiply_on_unit(Matrix a, Panels b, Matrix sums, bool add, Ahead *ahead);

INLINE Vec vec_dot(ElementType type, Vec a, Vec b, Vec sum) {
    return type == TYPE_F32    ? vec_accumulate(a, b, sum)
           : type == TYPE_BF16 ? vec_dot_bf16(a, b, sum)
           : type == TYPE_I16  ? vec_dot_shorts(a, b, sum)
                               : vec_dot_bytes(a, b, sum);
}

#ifdef MATRIX_UNIT
#define UNIT_DOT(type, sums, a, b)                                                                 \
    do {                                                                                           \
        if ((type) == TYPE_BF16)                                                                   \
            unit_dot_bf16(sums, a, b);                                                             \
        else                                                                                       \
            unit_dot_bytes(sums, a, b);                                                            \
    } while (0)
#else
INLINE void unit_begin(void) {}
INLINE void unit_end(void) {}
#endif

#endif

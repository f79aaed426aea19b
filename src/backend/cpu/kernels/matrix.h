/* The operands of a product, C = A B, and the layouts that make it fast.
 *
 * The unit is a 32-bit word: one fp32 number, or the two bf16 numbers that follow each other along
 * the sum. A is read in place, a word at a time. B is packed into panels. */
#ifndef PITH_BACKEND_CPU_MATRIX_H
#define PITH_BACKEND_CPU_MATRIX_H

#include "backend/cpu/team.h"
#include "backend/cpu/vector/vector.h"

#define pack_rows ISA_NAME(pack_rows)
#define pack_columns ISA_NAME(pack_columns)
#define matrix_transpose ISA_NAME(matrix_transpose)
#define matrix_convert ISA_NAME(matrix_convert)

enum { TILE_ROWS = 6, PANEL = TILE_VECTORS * LANES, WORD = 4, WORDS_PER_LINE = 16 };

/* Row by row; `stride` is in elements. */
typedef struct {
    void *data;
    ElementType type;
    int rows, columns;
    size_t stride;
} Matrix;

/* B, [depth, columns], as panels of PANEL columns; a panel is [steps, PANEL] words. Steps are
 * padded with zeros to a multiple of 16, which makes this one of oneDNN's layouts too. */
typedef struct {
    float *words;
    int steps;
} Panels;

INLINE int words_for(ElementType type, int elements) {
    return type == TYPE_BF16 ? CEIL_DIV(elements, 2) : elements;
}

INLINE void *matrix_at(Matrix matrix, int row, int column) {
    return (char *)matrix.data +
           ((size_t)row * matrix.stride + (size_t)column) * element_bytes(matrix.type);
}

INLINE Matrix matrix_part(Matrix matrix, Range rows, Range columns) {
    return (Matrix){matrix_at(matrix, rows.begin, columns.begin), matrix.type, range_size(rows),
                    range_size(columns), matrix.stride};
}

INLINE Matrix matrix_rows(Matrix matrix, Range rows) {
    return matrix_part(matrix, rows, (Range){0, matrix.columns});
}

INLINE Matrix matrix_columns(Matrix matrix, Range columns) {
    return matrix_part(matrix, (Range){0, matrix.rows}, columns);
}

/* A tensor's data or gradient, with a row for each token of each image. */
INLINE Matrix matrix_of(const Tensor *tensor, void *data, int images) {
    return (Matrix){data, tensor->type, images * tensor->tokens, tensor->width,
                    (size_t)tensor->width};
}

/* With room for whole tiles. Rows are an odd number of cache lines apart, so that a column does
 * not fall into a few sets of the cache. */
INLINE Matrix carve_matrix(Carver *carver, ElementType type, int rows, int columns) {
    size_t lines = (size_t)CEIL_DIV(words_for(type, columns), WORDS_PER_LINE) | 1;
    size_t row_bytes = lines * WORDS_PER_LINE * WORD;
    return (Matrix){carve(carver, (size_t)ROUND_UP(rows, TILE_ROWS) * row_bytes), type, rows,
                    columns, row_bytes / element_bytes(type)};
}

INLINE Panels carve_panels(Carver *carver, ElementType type, int depth, int columns) {
    int steps = ROUND_UP(words_for(type, depth), WORDS_PER_LINE);
    return (Panels){carve(carver, (size_t)steps * (size_t)ROUND_UP(columns, PANEL) * WORD), steps};
}

INLINE float *panels_at(Panels panels, int step, int column) {
    return panels.words + ((size_t)(column / PANEL) * (size_t)panels.steps + (size_t)step) * PANEL +
           column % PANEL;
}

/* Pack `from` as the part of B, or of B's transpose, that starts at this depth (a multiple of 32)
 * and column (a multiple of LANES). */
void pack_rows(Matrix from, Panels to, int depth, int column);
void pack_columns(Matrix from, Panels to, int depth, int column);

/* `to` is carved, and of the same type. */
void matrix_transpose(Matrix from, Matrix to);

/* Copies to another type. */
void matrix_convert(Matrix from, Matrix to);

#endif

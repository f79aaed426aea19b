/* The operands of a product, C = A B, and the layouts that make it fast.
 *
 * The unit is a 32-bit word: one fp32 number, or the two 16-bit numbers or four bytes that
 * follow each other along the sum. A is read in place, a word at a time. B is packed into panels.
 */
#ifndef PITH_BACKEND_CPU_MATRIX_H
#define PITH_BACKEND_CPU_MATRIX_H

#include "backend/cpu/team.h"
#include "backend/cpu/vector/vector.h"

#define pack_rows ISA_NAME(pack_rows)
#define pack_columns ISA_NAME(pack_columns)
#define matrix_transpose ISA_NAME(matrix_transpose)
#define matrix_convert ISA_NAME(matrix_convert)
#define matrix_pad ISA_NAME(matrix_pad)

/* Keeps rare code out of the loop that calls it. */
#define AT_AN_EDGE __attribute__((noinline)) static

enum { PANEL = TILE_VECTORS * LANES, WORD = 4, WORDS_PER_LINE = 16, LINE = WORDS_PER_LINE * WORD };

/* A product takes STRIP_ROWS of A at once. The matrix unit's registers are UNIT_SIDE words square.
 */
#ifdef MATRIX_UNIT
enum { HAS_MATRIX_UNIT = true, UNIT_SIDE = 16, STRIP_ROWS = 2 * UNIT_SIDE };
#else
enum { HAS_MATRIX_UNIT = false, UNIT_SIDE = 1, STRIP_ROWS = TILE_ROWS };
#endif

/* Row by row; `stride` is in elements. */
typedef struct {
    void *data;
    ElementType type;
    int rows, columns;
    size_t stride;
} Matrix;

/* B, [depth, columns], as panels of PANEL columns; a panel is [steps, PANEL] words. Steps are
 * padded with zeros to a multiple of WORDS_PER_LINE. */
typedef struct {
    float *words;
    int steps;
    float *starts; /* for bytes with NARROW_SUMS: like `words`, with a row for each NARROW_STEPS */
} Panels;

enum { NARROW_STEPS = 8 };

INLINE int words_for(ElementType type, int elements) {
    return CEIL_DIV(elements * (int)element_bytes(type), WORD);
}

/* A product reads A in whole tiles, of so many rows and columns. */
INLINE int tile_rows(ElementType type) {
    return HAS_MATRIX_UNIT && type != TYPE_F32 ? UNIT_SIDE : 1;
}

INLINE int tile_depth(ElementType type) {
    return type == TYPE_U8 ? LINE : type == TYPE_F32 ? 1 : 2 * UNIT_SIDE;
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
    size_t row_bytes = lines * LINE;
    return (Matrix){carve(carver, (size_t)ROUND_UP(rows, STRIP_ROWS) * row_bytes), type, rows,
                    columns, row_bytes / element_bytes(type)};
}

INLINE Panels carve_panels(Carver *carver, ElementType type, int depth, int columns) {
    int steps = ROUND_UP(words_for(type, depth), WORDS_PER_LINE);
    size_t bytes = (size_t)steps * (size_t)ROUND_UP(columns, PANEL) * WORD;
    Panels panels = {carve(carver, bytes), .steps = steps};
#ifdef NARROW_SUMS
    if (type == TYPE_U8)
        panels.starts = carve(carver, bytes / NARROW_STEPS);
#endif
    return panels;
}

INLINE float *panels_at(Panels panels, int step, int column) {
    return panels.words + ((size_t)(column / PANEL) * (size_t)panels.steps + (size_t)step) * PANEL +
           column % PANEL;
}

/* The part that begins at a multiple of WORDS_PER_LINE, and of PANEL. */
INLINE Panels panels_from(Panels panels, int step, int column) {
    float *words = panels_at(panels, step, column);
    return (Panels){words, panels.steps,
                    panels.starts ? panels.starts + (words - panels.words) / NARROW_STEPS : NULL};
}

/* Pack `from` as the part of B, or of B's transpose, that starts at this depth (whole lines) and
 * column (a multiple of LANES). Only pack_columns takes integers. */
void pack_rows(Matrix from, Panels to, int depth, int column);
void pack_columns(Matrix from, Panels to, int depth, int column);

/* For both, `to` is carved and of the same type, and its rows get zeros up to whole tiles. */
void matrix_transpose(Matrix from, Matrix to);
void matrix_pad(Matrix from, Matrix to);

/* Copies to another type. */
void matrix_convert(Matrix from, Matrix to);

#endif

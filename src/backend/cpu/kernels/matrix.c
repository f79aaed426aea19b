#include "backend/cpu/kernels/matrix.h"

/* Whole blocks skip the checks that edges need; `whole` and `type` are constants in each copy. */

AT_AN_EDGE Vec edge_of_row(const Matrix *from, int row, int column) {
    if (row >= from->rows)
        return vec_splat(0);
    return vec_get_some(matrix_at(*from, row, column), from->type, 0, from->columns - column);
}

/* The words of LANES columns, for a sum that runs down the rows. */
INLINE Vec words_down(Matrix from, ElementType type, bool whole, int step, int column) {
    from.type = type;
    if (type == TYPE_F32)
        return whole ? vec_load(matrix_at(from, step, column)) : edge_of_row(&from, step, column);
    if (whole)
        return (Vec)(vec_load_halves(matrix_at(from, 2 * step, column)) |
                     vec_load_halves(matrix_at(from, 2 * step + 1, column)) << 16);
    return (Vec)((Bits)edge_of_row(&from, 2 * step, column) >> 16 |
                 (Bits)edge_of_row(&from, 2 * step + 1, column));
}

AT_AN_EDGE Vec first_bytes(const char *at, size_t bytes) {
    char words[sizeof(Vec)] = {0};
    memcpy(words, at, bytes);
    return vec_load(words);
}

/* LANES words of one row, for a sum that runs along it. */
INLINE Vec words_along(Matrix from, bool whole, int row, int step) {
    const size_t size = element_bytes(from.type), bytes = (size_t)from.columns * size;
    const size_t offset = (size_t)step * WORD;
    if (!whole && (row >= from.rows || offset >= bytes))
        return vec_splat(0);
    const char *at = (char *)from.data + (size_t)row * from.stride * size + offset;
    return whole || offset + sizeof(Vec) <= bytes ? vec_load(at) : first_bytes(at, bytes - offset);
}

/* The words that have all their elements. */
INLINE int whole_words(ElementType type, int elements) {
    return elements * (int)element_bytes(type) / WORD;
}

/* Row after row, as the hardware expects memory to be read. */
INLINE void pack_whole_panels(Matrix from, ElementType type, int steps, int columns, float *to,
                              size_t panel_words) {
    for (int step = 0; step < steps; step++, to += PANEL) {
        float *at = to;
        for (int j = 0; j < columns; j += PANEL, at += panel_words) {
            UNROLL for (int v = 0; v < PANEL; v += LANES) {
                vec_store(at + v, words_down(from, type, true, step, j + v));
            }
        }
    }
}

void pack_rows(Matrix from, Panels to, int depth, int column) {
    const int first = words_for(from.type, depth), whole = whole_words(from.type, from.rows);
    const int columns = column % PANEL ? 0 : from.columns / PANEL * PANEL;
    const size_t panel_words = (size_t)to.steps * PANEL;
    float *start = panels_at(to, first, column);
    if (from.type == TYPE_F32)
        pack_whole_panels(from, TYPE_F32, whole, columns, start, panel_words);
    else
        pack_whole_panels(from, TYPE_BF16, whole, columns, start, panel_words);
    const int steps = ROUND_UP(words_for(from.type, from.rows), WORDS_PER_LINE);
    for (int j = 0; j < from.columns; j += LANES) {
        float *at = panels_at(to, first, column + j);
        for (int step = j < columns ? whole : 0; step < steps; step++)
            vec_store(
                at + (size_t)step * PANEL,
                words_down(from, from.type, step < whole && j + LANES <= from.columns, step, j));
    }
}

INLINE void pack_columns_block(Matrix from, bool whole, int row, int step, float *to) {
    Vec block[LANES];
    UNROLL for (int i = 0; i < LANES; i++) {
        block[i] = words_along(from, whole, row + i, step);
    }
    vec_transpose(block);
    UNROLL for (int i = 0; i < LANES; i++) {
        vec_store(to + i * PANEL, block[i]);
    }
}

void pack_columns(Matrix from, Panels to, int depth, int column) {
    int steps = ROUND_UP(words_for(from.type, from.columns), WORDS_PER_LINE);
    for (int row = 0; row < from.rows; row += LANES)
        for (int step = 0; step < steps; step += LANES) {
            float *at = panels_at(to, words_for(from.type, depth) + step, column + row);
            if (row + LANES <= from.rows && step + LANES <= whole_words(from.type, from.columns))
                pack_columns_block(from, true, row, step, at);
            else
                pack_columns_block(from, false, row, step, at);
        }
}

INLINE void transpose_block(Matrix from, ElementType type, bool whole, int step, int column,
                            Matrix to) {
    Vec block[LANES];
    UNROLL for (int i = 0; i < LANES; i++) {
        block[i] = words_down(from, type, whole, step + i, column);
    }
    vec_transpose(block);
    UNROLL for (int i = 0; i < LANES; i++) {
        if (whole || column + i < from.columns)
            vec_store((float *)matrix_at(to, column + i, 0) + step, block[i]);
    }
}

void matrix_transpose(Matrix from, Matrix to) {
    for (int step = 0; step < words_for(from.type, from.rows); step += LANES) {
        bool whole = step + LANES <= whole_words(from.type, from.rows);
        for (int j = 0; j < from.columns; j += LANES) {
            if (!whole || j + LANES > from.columns)
                transpose_block(from, from.type, false, step, j, to);
            else if (from.type == TYPE_F32)
                transpose_block(from, TYPE_F32, true, step, j, to);
            else
                transpose_block(from, TYPE_BF16, true, step, j, to);
        }
    }
}

void matrix_pad(Matrix from, Matrix to) {
    const int steps = words_for(from.type, ROUND_UP(from.columns, tile_depth(from.type)));
    const int whole = whole_words(from.type, from.columns) / LANES * LANES;
    for (int row = 0; row < ROUND_UP(from.rows, tile_rows(from.type)); row++) {
        float *at = matrix_at(to, row, 0);
        int step = 0;
        for (; row < from.rows && step < whole; step += LANES)
            vec_store(at + step, words_along(from, true, row, step));
        for (; step < steps; step += LANES)
            vec_store(at + step, words_along(from, false, row, step));
    }
}

void matrix_convert(Matrix from, Matrix to) {
    for (int row = 0; row < to.rows; row++) {
        const void *source = matrix_at(from, row, 0);
        void *target = matrix_at(to, row, 0);
        int j = 0;
        for (; from.type == TYPE_F32 && j + 2 * LANES <= to.columns; j += 2 * LANES)
            vec_set_two(target, to.type, (size_t)j, vec_load((const float *)source + j),
                        vec_load((const float *)source + j + LANES));
        for (; j < to.columns; j += LANES)
            vec_set_some(target, to.type, (size_t)j, to.columns - j,
                         vec_get_some(source, from.type, (size_t)j, to.columns - j));
    }
}

#include "backend/cpu/kernels/matrix.h"

/* Whole blocks skip the checks that edges need; `whole` and `type` are constants in each copy. */

INLINE Vec load_row(Matrix from, ElementType type, bool whole, int row, int column) {
    if (!whole && row >= from.rows)
        return vec_splat(0);
    return vec_get_some(from.data, type, (size_t)row * from.stride + (size_t)column,
                        whole ? LANES : from.columns - column);
}

/* The words of LANES columns, for a sum that runs down the rows. */
INLINE Vec words_down(Matrix from, ElementType type, bool whole, int step, int column) {
    if (type == TYPE_F32)
        return load_row(from, type, whole, step, column);
    return (Vec)((Bits)load_row(from, type, whole, 2 * step, column) >> 16 |
                 (Bits)load_row(from, type, whole, 2 * step + 1, column));
}

/* LANES words of one row, for a sum that runs along it. */
INLINE Vec words_along(Matrix from, bool whole, int row, int step) {
    size_t size = element_bytes(from.type);
    const char *at = (char *)from.data + (size_t)row * from.stride * size + (size_t)step * WORD;
    if (whole)
        return vec_load(at);
    char words[sizeof(Vec)] = {0};
    ptrdiff_t left = (ptrdiff_t)((size_t)from.columns * size) - (ptrdiff_t)step * WORD;
    if (row < from.rows && left > 0)
        memcpy(words, at, MIN((size_t)left, sizeof words));
    return vec_load(words);
}

/* The words that have all their elements. */
INLINE int whole_words(ElementType type, int elements) {
    return type == TYPE_BF16 ? elements / 2 : elements;
}

INLINE void pack_rows_block(Matrix from, ElementType type, bool whole, int step, int column,
                            float *to) {
    UNROLL for (int i = 0; i < LANES; i++) {
        vec_store(to + i * PANEL, words_down(from, type, whole, step + i, column));
    }
}

void pack_rows(Matrix from, Panels to, int depth, int column) {
    int steps = ROUND_UP(words_for(from.type, from.rows), WORDS_PER_LINE);
    for (int step = 0; step < steps; step += LANES) {
        bool whole = step + LANES <= whole_words(from.type, from.rows);
        for (int j = 0; j < from.columns; j += LANES) {
            float *at = panels_at(to, words_for(from.type, depth) + step, column + j);
            if (!whole || j + LANES > from.columns)
                pack_rows_block(from, from.type, false, step, j, at);
            else if (from.type == TYPE_F32)
                pack_rows_block(from, TYPE_F32, true, step, j, at);
            else
                pack_rows_block(from, TYPE_BF16, true, step, j, at);
        }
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

void matrix_convert(Matrix from, Matrix to) {
    for (int row = 0; row < to.rows; row++) {
        const void *source = matrix_at(from, row, 0);
        void *target = matrix_at(to, row, 0);
        for (int j = 0; j < to.columns; j += LANES)
            vec_set_some(target, to.type, (size_t)j, to.columns - j,
                         vec_get_some(source, from.type, (size_t)j, to.columns - j));
    }
}

/* A tile of TILE_ROWS by TILE_VECTORS sums stays in registers for the whole depth. Each step loads
 * one row of a panel, and broadcasts one word of each row of A. */
#include "backend/cpu/kernels/tile.h"

enum { STEPS_PER_LINE_AHEAD = 4 };

typedef struct {
    const char *rows[TILE_ROWS]; /* past A's end, its last row again */
    int depth;
    bool add;
    size_t sums_stride;
    const char *const *next_line, *const *end_line;
} Strip;

/* `bytes` is WORD, or half of it for the last element of an odd depth in bf16. */
INLINE void step_tile(ElementType type, int vectors, const char *const rows[TILE_ROWS],
                      const float *panel, size_t step, size_t bytes,
                      Vec tile[TILE_ROWS][TILE_VECTORS]) {
    Vec b[TILE_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        b[v] = vec_load(panel + step * PANEL + (size_t)v * LANES);
    }
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        float word = 0;
        memcpy(&word, rows[r] + step * WORD, bytes);
        Vec a = vec_splat(word);
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[r][v] = type == TYPE_BF16 ? vec_dot_bf16(a, b[v], tile[r][v])
                                           : vec_accumulate(a, b[v], tile[r][v]);
        }
    }
}

INLINE void multiply_tile(ElementType type, int vectors, Strip *strip, const float *panel,
                          float *sums) {
    Vec tile[TILE_ROWS][TILE_VECTORS];
    const char *rows[TILE_ROWS];
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        rows[r] = strip->rows[r];
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[r][v] = vec_splat(0);
        }
    }
    size_t steps = (size_t)(type == TYPE_BF16 ? strip->depth / 2 : strip->depth), step = 0;
    const char *const *line = strip->next_line, *const *end_line = strip->end_line;
    for (; step + STEPS_PER_LINE_AHEAD <= steps; step += STEPS_PER_LINE_AHEAD) {
        if (line != end_line)
            __builtin_prefetch(*line++, 0, 2);
        UNROLL for (size_t i = 0; i < STEPS_PER_LINE_AHEAD; i++) {
            step_tile(type, vectors, rows, panel, step + i, WORD, tile);
        }
    }
    strip->next_line = line;
    for (; step < steps; step++)
        step_tile(type, vectors, rows, panel, step, WORD, tile);
    if (type == TYPE_BF16 && strip->depth % 2)
        step_tile(type, vectors, rows, panel, step, WORD / 2, tile);

    const bool add = strip->add;
    const size_t stride = strip->sums_stride;
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            float *at = sums + (size_t)r * stride + (size_t)v * LANES;
            vec_store(at, add ? vec_load(at) + tile[r][v] : tile[r][v]);
        }
    }
}

INLINE void multiply_strip(ElementType type, Strip *strip, Panels b, float *sums, int columns) {
    int column = 0;
    for (; column + PANEL - LANES < columns; column += PANEL)
        multiply_tile(type, TILE_VECTORS, strip, panels_at(b, 0, column), sums + column);
    UNROLL for (int vectors = 1; vectors < TILE_VECTORS; vectors++) {
        if (column < columns && CEIL_DIV(columns - column, LANES) == vectors)
            multiply_tile(type, vectors, strip, panels_at(b, 0, column), sums + column);
    }
}

void multiply_block(Matrix a, Panels b, Matrix sums, bool add, const Ahead *ahead) {
    Strip strip = {.depth = a.columns, .add = add, .sums_stride = sums.stride};
    if (ahead) {
        strip.next_line = ahead->lines;
        strip.end_line = ahead->lines + ahead->count;
    }
    for (int row = 0; row < a.rows; row += TILE_ROWS) {
        for (int r = 0; r < TILE_ROWS; r++)
            strip.rows[r] = matrix_at(a, MIN(row + r, a.rows - 1), 0);
        if (a.type == TYPE_BF16)
            multiply_strip(TYPE_BF16, &strip, b, matrix_at(sums, row, 0), sums.columns);
        else
            multiply_strip(TYPE_F32, &strip, b, matrix_at(sums, row, 0), sums.columns);
    }
}

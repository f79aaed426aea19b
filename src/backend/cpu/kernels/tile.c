/* A tile of TILE_ROWS by TILE_VECTORS sums stays in registers for the whole depth. Each step loads
 * one row of a panel, and broadcasts one word of each row of A. */
#include "backend/cpu/kernels/tile.h"

enum { STEPS_PER_LINE_AHEAD = 4 };

typedef Vec Tile[TILE_ROWS][TILE_VECTORS];

typedef struct {
    const char *rows[TILE_ROWS]; /* past A's end, its last row again */
    size_t sums_stride, steps;
    bool add;
    const char *const *next_line, *const *end_line;
} Strip;

INLINE void step_tile(ElementType type, int vectors, const char *const rows[TILE_ROWS],
                      const float *panel, size_t step, Tile tile) {
    Vec b[TILE_VECTORS];
    UNROLL for (int v = 0; v < vectors; v++) {
        b[v] = vec_load(panel + step * PANEL + (size_t)v * LANES);
    }
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        float word;
        memcpy(&word, rows[r] + step * WORD, WORD);
        Vec a = vec_splat(word);
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[r][v] = vec_dot(type, a, b[v], tile[r][v]);
        }
    }
}

/* Takes the steps from `step` to `end`, from sums of `start` or of zero. */
INLINE void run_tile(ElementType type, int vectors, Strip *strip, const float *panel, size_t step,
                     size_t end, bool start_given, const float *start, Tile tile) {
    const char *rows[TILE_ROWS];
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        rows[r] = strip->rows[r];
        UNROLL for (int v = 0; v < vectors; v++) {
            tile[r][v] = start_given ? vec_load(start + v * LANES) : vec_splat(0);
        }
    }
    const char *const *line = strip->next_line, *const *end_line = strip->end_line;
    const size_t round = start_given ? NARROW_STEPS : STEPS_PER_LINE_AHEAD;
    for (size_t rounds = (end - step) / round; rounds > 0; rounds--, step += round) {
        UNROLL for (size_t i = 0; i < round; i++) {
            if (i % STEPS_PER_LINE_AHEAD == 0 && line != end_line)
                __builtin_prefetch(*line++, 0, 2);
            step_tile(type, vectors, rows, panel, step + i, tile);
        }
    }
    strip->next_line = line;
    for (; type != TYPE_U8 && step < end; step++)
        step_tile(type, vectors, rows, panel, step, tile);
}

INLINE void store_tile(ElementType type, int vectors, Tile tile, float *sums, size_t stride,
                       bool add) {
    UNROLL for (int r = 0; r < TILE_ROWS; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            float *at = sums + (size_t)r * stride + (size_t)v * LANES;
            Vec sum = tile[r][v];
#ifdef NARROW_SUMS
            sum = type == TYPE_U8 ? (Vec)vec_widen_sums(sum) : sum;
#endif
            if (add)
                sum = type == TYPE_U8 ? (Vec)((Bits)vec_load(at) + (Bits)sum) : vec_load(at) + sum;
            vec_store(at, sum);
        }
    }
}

INLINE void multiply_tile(ElementType type, int vectors, Strip *strip, Panels b, float *sums) {
    Tile tile;
    const size_t steps = strip->steps, stride = strip->sums_stride;
#ifdef NARROW_SUMS /* quantise.c says why these do not overflow */
    if (type == TYPE_U8) {
        for (size_t step = 0; step < steps; step += NARROW_STEPS) {
            const float *start = b.starts + step / NARROW_STEPS * PANEL;
            run_tile(type, vectors, strip, b.words, step, step + NARROW_STEPS, true, start, tile);
            if (step > 0 || strip->add)
                store_tile(type, vectors, tile, sums, stride, true);
            else
                store_tile(type, vectors, tile, sums, stride, false);
        }
        return;
    }
#endif
    run_tile(type, vectors, strip, b.words, 0, steps, false, NULL, tile);
    store_tile(type, vectors, tile, sums, stride, strip->add);
}

INLINE void multiply_strip(ElementType type, Strip *strip, Panels b, float *sums, int columns) {
    int column = 0;
    for (; column + PANEL - LANES < columns; column += PANEL)
        multiply_tile(type, TILE_VECTORS, strip, panels_from(b, 0, column), sums + column);
    UNROLL for (int vectors = 1; vectors < TILE_VECTORS; vectors++) {
        if (column < columns && CEIL_DIV(columns - column, LANES) == vectors)
            multiply_tile(type, vectors, strip, panels_from(b, 0, column), sums + column);
    }
}

/* Apart, or the compiler runs out of registers for their loops. */
#define STRIP_OF(name, type)                                                                       \
    __attribute__((noinline)) static void name(Strip *strip, Panels b, float *sums, int columns) { \
        multiply_strip(type, strip, b, sums, columns);                                             \
    }
STRIP_OF(multiply_f32, TYPE_F32)
STRIP_OF(multiply_bf16, TYPE_BF16)
STRIP_OF(multiply_bytes, TYPE_U8)

void multiply_block(Matrix a, Panels b, Matrix sums, bool add, Meanwhile *meanwhile) {
#ifdef MATRIX_UNIT
    if (a.type != TYPE_F32) {
        multiply_on_unit(a, b, sums, add, meanwhile);
        return;
    }
#endif
    Strip strip = {
        .sums_stride = sums.stride, .steps = (size_t)words_for(a.type, a.columns), .add = add};
    if (meanwhile) {
        strip.next_line = meanwhile->lines + meanwhile->next_line;
        strip.end_line = meanwhile->lines + meanwhile->line_count;
    }
    for (int row = 0; row < a.rows; row += TILE_ROWS) {
        for (int r = 0; r < TILE_ROWS; r++)
            strip.rows[r] = matrix_at(a, MIN(row + r, a.rows - 1), 0);
        if (HAS_MATRIX_UNIT || a.type == TYPE_F32)
            multiply_f32(&strip, b, matrix_at(sums, row, 0), sums.columns);
        else if (a.type == TYPE_BF16)
            multiply_bf16(&strip, b, matrix_at(sums, row, 0), sums.columns);
        else
            multiply_bytes(&strip, b, matrix_at(sums, row, 0), sums.columns);
    }
    if (meanwhile)
        meanwhile->next_line = (size_t)(strip.next_line - meanwhile->lines);
}

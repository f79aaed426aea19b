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

/* Row r, vector v. */
#define EACH_SUM(vectors)                                                                          \
    UNROLL for (int r = 0; r < TILE_ROWS; r++) UNROLL for (int v = 0; v < (vectors); v++)

/* Takes a constant number of steps, from `step`, whose row of the panel is `panel`. */
INLINE void take_steps(ElementType type, int vectors, Strip *strip, const float *panel, size_t step,
                       size_t count, Tile tile) {
    UNROLL for (size_t i = 0; i < count; i++) {
        if (i % STEPS_PER_LINE_AHEAD == 0 && strip->next_line != strip->end_line)
            __builtin_prefetch(*strip->next_line++, 0, 2);
        Vec b[TILE_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++) {
            b[v] = vec_load(panel + i * PANEL + (size_t)v * LANES);
        }
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            float word;
            memcpy(&word, strip->rows[r] + (step + i) * WORD, WORD);
            UNROLL for (int v = 0; v < vectors; v++) {
                tile[r][v] = vec_dot(type, vec_splat(word), b[v], tile[r][v]);
            }
        }
    }
}

INLINE void sum_tile(ElementType type, int vectors, Strip *strip, Panels b, Tile tile) {
    const float *panel = b.words;
    size_t step = 0;
#ifdef NARROW_SUMS /* quantise.c says why these do not overflow */
    for (const float *start = b.starts; type == TYPE_U8 && step < strip->steps;
         step += NARROW_STEPS, panel += NARROW_STEPS * PANEL, start += PANEL) {
        Tile narrow;
        __asm__("" : "+m"(*(Tile *)tile), "+r"(panel)); /* the registers are for the narrow sums */
        EACH_SUM(vectors) {
            narrow[r][v] = vec_load(start + v * LANES);
        }
        take_steps(type, vectors, strip, panel, step, NARROW_STEPS, narrow);
        EACH_SUM(vectors) {
            tile[r][v] = (Vec)((Bits)tile[r][v] + vec_widen_sums(narrow[r][v]));
        }
    }
    if (type == TYPE_U8)
        return;
#endif
    for (; step + STEPS_PER_LINE_AHEAD <= strip->steps;
         step += STEPS_PER_LINE_AHEAD, panel += STEPS_PER_LINE_AHEAD * PANEL)
        take_steps(type, vectors, strip, panel, step, STEPS_PER_LINE_AHEAD, tile);
    for (; step < strip->steps; step++, panel += PANEL)
        take_steps(type, vectors, strip, panel, step, 1, tile);
}

INLINE void multiply_tile(ElementType type, int vectors, Strip *strip, Panels b, float *sums) {
    Strip own = *strip; /* in registers */
    Tile tile;
    EACH_SUM(vectors) {
        tile[r][v] = vec_splat(0);
    }
    sum_tile(type, vectors, &own, b, tile);
    strip->next_line = own.next_line;
    EACH_SUM(vectors) {
        float *at = sums + (size_t)r * own.sums_stride + (size_t)v * LANES;
        Vec sum = tile[r][v];
        if (own.add)
            sum = type == TYPE_U8 ? (Vec)((Bits)vec_load(at) + (Bits)sum) : vec_load(at) + sum;
        vec_store(at, sum);
    }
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

void multiply_block(Matrix a, Panels b, Matrix sums, bool add, Ahead *ahead) {
#ifdef MATRIX_UNIT
    if (a.type != TYPE_F32) {
        multiply_on_unit(a, b, sums, add, ahead);
        return;
    }
#endif
    Strip strip = {
        .sums_stride = sums.stride, .steps = (size_t)words_for(a.type, a.columns), .add = add};
    strip.next_line = ahead->lines + ahead->next_line;
    strip.end_line = ahead->lines + ahead->line_count;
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
    ahead->next_line = (size_t)(strip.next_line - ahead->lines);
}

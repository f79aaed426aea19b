/* A tile of TILE_ROWS by TILE_VECTORS sums stays in registers for the whole depth. Each step loads
 * one row of a panel, and broadcasts one word of each row of A. */
#include "backend/cpu/kernels/tile.h"

#include "backend/cpu/kernels/finish.h"

enum { STEPS_PER_LINE_AHEAD = 4 };

typedef Vec Tile[TILE_ROWS][TILE_VECTORS];

typedef struct {
    const char *rows[TILE_ROWS]; /* past A's end, its last row again */
    size_t sums_stride, steps;
    bool add;
    const char *const *next_line, *const *end_line;
    Corner corner;    /* has no product if the sums are to stay */
    bool reuses_sums; /* every tile goes through the first one's memory */
} Strip;

/* Each copy of the loop has its own constants here. */
typedef struct {
    ElementType type;
    int rows, vectors;
} Shape;

/* Row r, vector v. */
#define EACH_SUM(rows, vectors)                                                                    \
    UNROLL for (int r = 0; r < (rows); r++) UNROLL for (int v = 0; v < (vectors); v++)

INLINE bool is_integer(ElementType type) {
    return type == TYPE_U8 || type == TYPE_I16;
}

INLINE Vec add_sums(ElementType type, Vec a, Vec b) {
    return is_integer(type) ? (Vec)((Bits)a + (Bits)b) : a + b;
}

/* A narrow tile has too few sums to hide the wait for each. Its odd steps go to the spare ones. */
INLINE int sets_of_sums(Shape shape) {
    return shape.type != TYPE_U8 && 2 * shape.vectors <= TILE_VECTORS ? 2 : 1;
}

INLINE void add_to_row(Shape shape, Vec a, const Vec *b, Vec *sums) {
#ifdef NARROW_SUMS /* with the products first, the additions less often take their ports */
    if (is_integer(shape.type)) {
        Vec pairs[TILE_VECTORS];
        UNROLL for (int v = 0; v < shape.vectors; v++) {
            pairs[v] = vec_multiply_pairs(shape.type, a, b[v]);
        }
        UNROLL for (int v = 0; v < shape.vectors; v++) {
            sums[v] = vec_add_pairs(shape.type, pairs[v], sums[v]);
        }
        return;
    }
#endif
    UNROLL for (int v = 0; v < shape.vectors; v++) {
        sums[v] = vec_dot(shape.type, a, b[v], sums[v]);
    }
}

/* Takes a constant number of steps, from `step`, whose row of the panel is `panel`. */
INLINE void take_steps(Shape shape, Strip *strip, const float *panel, size_t step, size_t count,
                       Tile tile) {
    UNROLL for (size_t i = 0; i < count; i++) {
        if (i % STEPS_PER_LINE_AHEAD == 0 && strip->next_line != strip->end_line)
            __builtin_prefetch(*strip->next_line++);
        Vec b[TILE_VECTORS];
        UNROLL for (int v = 0; v < shape.vectors; v++) {
            b[v] = vec_load(panel + i * PANEL + (size_t)v * LANES);
        }
        UNROLL for (int r = 0; r < shape.rows; r++) {
            float word;
            memcpy(&word, strip->rows[r] + (step + i) * WORD, WORD);
            add_to_row(shape, vec_splat(word), b,
                       tile[r] + (int)i % sets_of_sums(shape) * shape.vectors);
        }
    }
}

INLINE void store_tile(Shape shape, Tile tile, float *sums, size_t stride, bool add) {
    UNROLL for (int r = 0; r < shape.rows; r++, sums += stride) {
        __asm__ volatile("" : "+r"(sums)); /* or each row's address takes a register */
        UNROLL for (int v = 0; v < shape.vectors; v++) {
            Vec sum = tile[r][v];
            if (sets_of_sums(shape) == 2)
                sum = add_sums(shape.type, sum, tile[r][shape.vectors + v]);
            if (add)
                sum = add_sums(shape.type, sum, vec_load(sums + v * LANES));
            vec_store(sums + v * LANES, sum);
        }
    }
}

INLINE void sum_tile(Shape shape, Strip *strip, Panels b, float *sums) {
    const float *panel = b.words;
    size_t step = 0;
    Tile tile;
    EACH_SUM(shape.rows, shape.vectors * sets_of_sums(shape)) {
        tile[r][v] = vec_splat(0);
    }
#ifdef NARROW_SUMS /* they take all the registers; quantise.c says why they do not overflow */
    if (shape.type == TYPE_U8) {
        if (!strip->add)
            store_tile(shape, tile, sums, strip->sums_stride, false);
        for (const float *start = b.starts; step < strip->steps;
             step += NARROW_STEPS, panel += NARROW_STEPS * PANEL, start += PANEL) {
            __asm__("" : "+r"(panel));
            EACH_SUM(shape.rows, shape.vectors) {
                tile[r][v] = vec_load(start + v * LANES);
            }
            take_steps(shape, strip, panel, step, NARROW_STEPS, tile);
            EACH_SUM(shape.rows, shape.vectors) {
                tile[r][v] = (Vec)vec_widen_sums(tile[r][v]);
            }
            store_tile(shape, tile, sums, strip->sums_stride, true);
        }
        return;
    }
#endif
    for (; step + STEPS_PER_LINE_AHEAD <= strip->steps;
         step += STEPS_PER_LINE_AHEAD, panel += STEPS_PER_LINE_AHEAD * PANEL)
        take_steps(shape, strip, panel, step, STEPS_PER_LINE_AHEAD, tile);
    for (; step < strip->steps; step++, panel += PANEL)
        take_steps(shape, strip, panel, step, 1, tile);
    store_tile(shape, tile, sums, strip->sums_stride, strip->add);
}

/* The rows and columns are the output's. */
INLINE void multiply_strip(ElementType type, Strip *strip, Panels b, float *sums, Range rows,
                           Range columns) {
    const size_t panel_words = (size_t)b.steps * PANEL;
    for (; columns.begin < columns.end; columns.begin += PANEL) {
        const Range own = {columns.begin, MIN(columns.begin + PANEL, columns.end)};
        UNROLL for (int vectors = TILE_VECTORS; vectors > 0; vectors--) {
            if (CEIL_DIV(range_size(own), LANES) != vectors)
                continue;
            if (vectors == TILE_VECTORS && range_size(rows) <= TILE_ROWS / 2)
                sum_tile((Shape){type, TILE_ROWS / 2, vectors}, strip, b, sums);
            else
                sum_tile((Shape){type, TILE_ROWS, vectors}, strip, b, sums);
        }
        if (strip->corner.product)
            finish_tile(strip->corner.product, sums, strip->sums_stride, rows, own);
        sums += strip->reuses_sums ? 0 : PANEL;
        b.words += panel_words;
        if (type == TYPE_U8 && b.starts)
            b.starts += panel_words / NARROW_STEPS;
    }
}

INLINE void multiply_strips(ElementType type, const Matrix *a, Panels b, const Matrix *sums,
                            Strip strip, Ahead *ahead) {
    const size_t stride = a->stride * element_bytes(type);
    const char *first = a->data, *last = first + (size_t)(a->rows - 1) * stride;
    const Corner corner = strip.corner;
    float *to = sums->data;
    for (int row = 0; row < a->rows; row += TILE_ROWS) {
        UNROLL for (int r = 0; r < TILE_ROWS; r++) {
            strip.rows[r] = row + r < a->rows ? first + (size_t)(row + r) * stride : last;
        }
        multiply_strip(type, &strip, b, to,
                       (Range){corner.row + row, corner.row + MIN(row + TILE_ROWS, a->rows)},
                       (Range){corner.column, corner.column + sums->columns});
        to += strip.reuses_sums ? 0 : TILE_ROWS * strip.sums_stride;
    }
    ahead->next_line = (size_t)(strip.next_line - ahead->lines);
}

/* Apart, or the compiler runs out of registers for their loops. */
#define STRIPS_OF(name, type)                                                                      \
    __attribute__((noinline)) static void name(const Matrix *a, Panels b, const Matrix *sums,      \
                                               const Strip *strip, Ahead *ahead) {                 \
        multiply_strips(type, a, b, sums, *strip, ahead);                                          \
    }
STRIPS_OF(multiply_f32, TYPE_F32)
STRIPS_OF(multiply_bf16, TYPE_BF16)
STRIPS_OF(multiply_shorts, TYPE_I16)
STRIPS_OF(multiply_bytes, TYPE_U8)

void multiply_and_finish(Matrix a, Panels b, Matrix sums, bool add, Corner corner, Ahead *ahead) {
#ifdef MATRIX_UNIT
    if (a.type != TYPE_F32) {
        multiply_on_unit(a, b, sums, add, ahead);
        for (int j = 0; corner.product && j < sums.columns; j += PANEL)
            finish_tile(corner.product, matrix_at(sums, 0, j), sums.stride,
                        (Range){corner.row, corner.row + a.rows},
                        (Range){corner.column + j, corner.column + MIN(j + PANEL, sums.columns)});
        return;
    }
#endif
    const Strip strip = {.sums_stride = sums.stride,
                         .steps = (size_t)words_for(a.type, a.columns),
                         .add = add,
                         .next_line = ahead->lines + ahead->next_line,
                         .end_line = ahead->lines + ahead->line_count,
                         .corner = corner,
                         .reuses_sums = corner.product && !add};
    if (HAS_MATRIX_UNIT || a.type == TYPE_F32)
        multiply_f32(&a, b, &sums, &strip, ahead);
    else if (a.type == TYPE_BF16)
        multiply_bf16(&a, b, &sums, &strip, ahead);
    else if (a.type == TYPE_I16)
        multiply_shorts(&a, b, &sums, &strip, ahead);
    else
        multiply_bytes(&a, b, &sums, &strip, ahead);
}

#include "backend/cpu/kernels/finish.h"

#include "backend/cpu/vector/functions.h"

/* Each copy of the loop has its own constants here. */
typedef struct {
    Then then;
    ElementType type;
    bool quantised, keeps_slope;
    int vectors; /* of a row; a single one may be cut short */
} Kind;

typedef struct {
    const Product *product;
    const float *sums;
    size_t stride;
    Range rows, columns;
} Tile;

/* What stays in registers from row to row. */
typedef struct {
    Vec bias[TILE_VECTORS], scales[TILE_VECTORS], offsets[TILE_VECTORS];
    int count;
} Columns;

#define EACH_VECTOR(kind) UNROLL for (size_t v = 0; v < (size_t)(kind).vectors; v++)

INLINE Vec get(Kind kind, const Columns *c, const void *row, ElementType type, size_t v) {
    return vec_get_some(row, type, v * LANES, kind.vectors > 1 ? LANES : c->count);
}

INLINE void set(Kind kind, const Columns *c, void *row, const Vec *values) {
    _Static_assert(TILE_VECTORS % 2 == 0, "a panel is stored in pairs of vectors");
    if (kind.vectors == 1)
        vec_set_some(row, kind.type, 0, c->count, values[0]);
    UNROLL for (int v = 0; v + 1 < kind.vectors; v += 2) {
        vec_set_two(row, kind.type, (size_t)v * LANES, values[v], values[v + 1]);
    }
}

INLINE Columns columns_of(Kind kind, const Product *product, Range columns) {
    Columns c = {.count = range_size(columns)};
    EACH_VECTOR(kind) {
        const size_t j = (size_t)columns.begin + v * LANES;
        if (product->bias)
            c.bias[v] = get(kind, &c, product->bias + columns.begin, TYPE_F32, v);
        if (kind.quantised)
            c.scales[v] = vec_load(product->b_scales.scales + j);
        if (kind.quantised && WIDE_OFFSET)
            c.offsets[v] = vec_load(product->b_scales.offsets + j);
    }
    return c;
}

INLINE Vec biased(Kind kind, const Columns *c, size_t v, Vec sums, float scale) {
    if (!kind.quantised)
        return sums + c->bias[v];
    const Vec whole = __builtin_convertvector((Ints)((Bits)sums + (Bits)c->offsets[v]), Vec);
    return vec_fma(whole, c->scales[v] * scale, c->bias[v]);
}

INLINE void finish_rows(Kind kind, Tile tile) {
    const Product *product = tile.product;
    const Columns c = columns_of(kind, product, tile.columns);
    const bool has_slopes = kind.keeps_slope || kind.then == THEN_TIMES_SLOPE;
    const bool rough = kind.quantised || kind.type == TYPE_BF16;
    const float *a_scales = product->a_scales;
    Matrix outs = product->out, slopes = product->slope;
    outs.type = slopes.type = kind.type;
    for (int row = tile.rows.begin; row < tile.rows.end; row++, tile.sums += tile.stride) {
        void *out = matrix_at(outs, row, tile.columns.begin);
        void *slope = has_slopes ? matrix_at(slopes, row, tile.columns.begin) : NULL;
        Vec values[TILE_VECTORS], derivatives[TILE_VECTORS];
        EACH_VECTOR(kind) {
            Vec value = biased(kind, &c, v, vec_load(tile.sums + v * LANES),
                               kind.quantised ? a_scales[row] : 1);
            if (kind.then == THEN_GELU && !rough)
                value = vec_gelu(value, &derivatives[v]);
            else if (kind.then == THEN_TIMES_SLOPE)
                value *= get(kind, &c, slope, kind.type, v);
            else if (kind.then == THEN_ADD)
                value += get(kind, &c, out, kind.type, v);
            values[v] = value;
        }
        if (kind.then == THEN_GELU && rough)
            vec_rough_gelus(kind.vectors, values, derivatives);
        set(kind, &c, out, values);
        if (kind.keeps_slope)
            set(kind, &c, slope, derivatives);
    }
}

/* Bytes are for forward passes alone. */
INLINE void finish_typed(ElementType type, bool quantised, int vectors, Tile tile) {
    const Then then = tile.product->then;
    if (then == THEN_STORE)
        finish_rows((Kind){THEN_STORE, type, quantised, false, vectors}, tile);
    else if (then == THEN_GELU && !tile.product->slope.data)
        finish_rows((Kind){THEN_GELU, type, quantised, false, vectors}, tile);
    else if (then == THEN_GELU)
        finish_rows((Kind){THEN_GELU, type, quantised, true, vectors}, tile);
    else if (then == THEN_TIMES_SLOPE && !quantised)
        finish_rows((Kind){THEN_TIMES_SLOPE, type, false, false, vectors}, tile);
    else if (!quantised)
        finish_rows((Kind){THEN_ADD, type, false, false, vectors}, tile);
}

INLINE void finish_vectors(int vectors, Tile tile) {
    const bool quantised = tile.product->a.type == TYPE_U8;
    if (tile.product->out.type == TYPE_BF16 && quantised)
        finish_typed(TYPE_BF16, true, vectors, tile);
    else if (tile.product->out.type == TYPE_BF16)
        finish_typed(TYPE_BF16, false, vectors, tile);
    else if (quantised)
        finish_typed(TYPE_F32, true, vectors, tile);
    else
        finish_typed(TYPE_F32, false, vectors, tile);
}

AT_AN_EDGE void finish_part_of_panel(const Product *product, const float *sums, size_t stride,
                                     Range rows, Range columns) {
    for (; columns.begin < columns.end; columns.begin += LANES, sums += LANES)
        finish_vectors(1, (Tile){product, sums, stride, rows, columns});
}

void finish_tile(const Product *product, const float *sums, size_t stride, Range rows,
                 Range columns) {
    if (range_size(columns) == PANEL)
        finish_vectors(TILE_VECTORS, (Tile){product, sums, stride, rows, columns});
    else
        finish_part_of_panel(product, sums, stride, rows, columns);
}

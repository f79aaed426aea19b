#include "backend/cpu/kernels/finish.h"

#include "backend/cpu/vector/functions.h"

/* Each copy of the loop has its own constants here. */
typedef struct {
    Then then;
    ElementType type;
    bool quantised, keeps_slope;
} Kind;

typedef struct {
    const float *sums, *bias;
    char *out, *slopes;
    const float *column_scales;
    const int32_t *column_offsets;
    float scale;
} Row;

INLINE Vec dequantised(Row row, size_t j) {
    Ints sums = (Ints)vec_load(row.sums + j);
    if (WIDE_OFFSET)
        sums = (Ints)((Bits)sums + (Bits)vec_load(row.column_offsets + j));
    return __builtin_convertvector(sums, Vec) * row.scale * vec_load(row.column_scales + j);
}

INLINE void finish_vector(Kind kind, Row row, size_t j, int left) {
    Vec value = kind.quantised ? dequantised(row, j) : vec_load(row.sums + j), slope;
    if (row.bias)
        value += vec_get_some(row.bias, TYPE_F32, j, left);
    if (kind.then == THEN_GELU) {
        bool rough = kind.quantised || kind.type == TYPE_BF16;
        value = rough ? vec_rough_gelu(value, &slope) : vec_gelu(value, &slope);
        if (kind.keeps_slope)
            vec_set_some(row.slopes, kind.type, j, left, slope);
    } else if (kind.then == THEN_TIMES_SLOPE) {
        value *= vec_get_some(row.slopes, kind.type, j, left);
    } else if (kind.then == THEN_ADD) {
        value += vec_get_some(row.out, kind.type, j, left);
    }
    vec_set_some(row.out, kind.type, j, left, value);
}

INLINE void finish_as(Kind kind, const Unfinished *u, int rows) {
    const Product *product = u->product;
    const size_t count = (size_t)range_size(u->columns), whole = count - count % LANES;
    const size_t size = element_bytes(kind.type), first = (size_t)u->rows.begin;
    const size_t column = (size_t)u->columns.begin, sums_stride = u->sums.stride;
    const size_t out_stride = product->out.stride, slope_stride = product->slope.stride;
    const bool has_slopes = kind.keeps_slope || kind.then == THEN_TIMES_SLOPE;
    Row row = {.sums = u->sums.data, .bias = product->bias ? product->bias + column : NULL};
    row.out = (char *)product->out.data + (first * out_stride + column) * size;
    if (has_slopes)
        row.slopes = (char *)product->slope.data + (first * slope_stride + column) * size;
    if (kind.quantised) {
        row.column_scales = product->b_scales.scales + column;
        row.column_offsets = product->b_scales.offsets + column;
    }
    for (size_t i = 0; i < (size_t)rows; i++) {
        if (kind.quantised)
            row.scale = product->a_scales[first + i];
        if (HAS_MATRIX_UNIT && count == PANEL) {
            finish_vector(kind, row, 0, LANES);
            finish_vector(kind, row, LANES, LANES);
        } else {
            for (size_t j = 0; j < whole; j += LANES)
                finish_vector(kind, row, j, LANES);
            if (whole < count)
                finish_vector(kind, row, whole, (int)(count - whole));
        }
        row.sums += sums_stride;
        row.out += out_stride * size;
        if (has_slopes)
            row.slopes += slope_stride * size;
    }
}

/* Bytes are for forward passes alone. */
INLINE void finish_typed(ElementType type, bool quantised, const Unfinished *u, int rows) {
    const Then then = u->product->then;
    if (then == THEN_STORE)
        finish_as((Kind){THEN_STORE, type, quantised, false}, u, rows);
    else if (then == THEN_GELU && !u->product->slope.data)
        finish_as((Kind){THEN_GELU, type, quantised, false}, u, rows);
    else if (then == THEN_GELU)
        finish_as((Kind){THEN_GELU, type, quantised, true}, u, rows);
    else if (then == THEN_TIMES_SLOPE && !quantised)
        finish_as((Kind){THEN_TIMES_SLOPE, type, false, false}, u, rows);
    else if (!quantised)
        finish_as((Kind){THEN_ADD, type, false, false}, u, rows);
}

void finish_rows(Unfinished *unfinished, int count) {
    count = MIN(count, range_size(unfinished->rows));
    if (count <= 0)
        return;
    const Product *product = unfinished->product;
    const bool quantised = product->a.type == TYPE_U8;
    if (product->out.type == TYPE_BF16 && quantised)
        finish_typed(TYPE_BF16, true, unfinished, count);
    else if (product->out.type == TYPE_BF16)
        finish_typed(TYPE_BF16, false, unfinished, count);
    else if (quantised)
        finish_typed(TYPE_F32, true, unfinished, count);
    else
        finish_typed(TYPE_F32, false, unfinished, count);
    unfinished->rows.begin += count;
    unfinished->sums.data =
        (float *)unfinished->sums.data + (size_t)count * unfinished->sums.stride;
}

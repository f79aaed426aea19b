/* Attention's softmax, down the keys for a vector of queries at once. */
#ifndef PITH_BACKEND_CPU_SOFTMAX_H
#define PITH_BACKEND_CPU_SOFTMAX_H

#include <float.h>

#include "backend/cpu/kernels/attention.h"
#include "backend/cpu/vector/functions.h"

/* The products of a panel of queries with every key. Its rows have no gaps, as a panel's. */
INLINE Matrix carve_products(Carver *carver, int keys) {
    size_t bytes = (size_t)ROUND_UP(ROUND_UP(keys, WORDS_PER_LINE), STRIP_ROWS) * PANEL * WORD;
    return (Matrix){carve(carver, bytes), TYPE_F32, keys, PANEL, PANEL};
}

/* A panel to be made of such products, in their place if it can be. */
INLINE Panels carve_weights(Carver *carver, ElementType type, Matrix products) {
    return type == TYPE_F32 ? (Panels){products.data, .steps = products.rows}
                            : carve_panels(carver, type, products.rows, PANEL);
}

/* Stores the weights of an even key and of the next. */
INLINE void store_weights(float *column, ElementType type, size_t key, Vec first, Vec second) {
    if (type == TYPE_BF16) {
        vec_store(column + key / 2 * PANEL, vec_pair_bf16(first, second));
    } else {
        vec_store(column + key * PANEL, first);
        vec_store(column + (key + 1) * PANEL, second);
    }
}

INLINE void pad_weights(Panels weights, ElementType type, int keys) {
    const int end = words_for(type, ROUND_UP(keys, tile_depth(type)));
    for (int i = words_for(type, keys) * PANEL; i < end * PANEL; i += LANES)
        vec_store(weights.words + i, vec_splat(0));
}

/* One vector of queries, against the keys of their group. */
typedef struct {
    float *logits; /* PANEL apart */
    size_t keys;
    const uint32_t *lanes; /* may be NULL, as may the bias */
    const float *bias;
    Vec absent;
    Vec scale, shift; /* the weight of a logit is 2^(logit * scale + shift) */
} Column;

INLINE Vec where_joined(const Column *column, size_t key, Vec joined, Vec absent) {
    return column->lanes ? vec_choose(column->lanes[key], joined, absent) : joined;
}

/* CP-ViT's Eq. 2 and Eq. 3 differ only in `absent`. */
INLINE Vec make_logit(const Column *column, size_t key) {
    float *at = column->logits + key * PANEL;
    Vec logit = where_joined(column, key, vec_load(at), column->absent);
    if (column->bias)
        logit += column->bias[key];
    if (column->lanes || column->bias)
        vec_store(at, logit);
    return logit;
}

INLINE Vec largest_logit(const Column *column) {
    enum { CHAINS = 4 };
    const Vec least = vec_splat(-FLT_MAX); /* spare lanes may be joined to nothing */
    Vec tops[CHAINS] = {least, least, least, least};
    size_t key = 0;
    for (; key + CHAINS <= column->keys; key += CHAINS) {
        UNROLL for (size_t i = 0; i < CHAINS; i++) {
            tops[i] = vec_max(tops[i], make_logit(column, key + i));
        }
    }
    for (; key < column->keys; key++)
        tops[0] = vec_max(tops[0], make_logit(column, key));
    return vec_max(vec_max(tops[0], tops[1]), vec_max(tops[2], tops[3]));
}

/* Turns the products of the group's queries from `query` on into logits, and pads them to a pair.
 */
INLINE Column column_of(const Plan *plan, const Group *group, const Keys *keys, int query,
                        float *products) {
    const size_t vector = (size_t)(query - group->queries.begin) / LANES;
    Column column = {.logits = products,
                     .keys = (size_t)keys->count,
                     .absent = vec_splat(plan->op->mask.multiplies ? 0 : -INFINITY),
                     .scale = vec_splat((float)M_LOG2E / sqrtf((float)keys->k.columns))};
    Vec top;
    if (group->lanes || keys->bias) {
        column.lanes = group->lanes ? group->lanes + vector * plan->groups.lanes_stride : NULL;
        column.bias = keys->bias;
        top = largest_logit(&column);
    } else {
        top = largest_logit(&column); /* a copy of the loop that checks for neither */
    }
    column.shift = -top * column.scale;
    if (column.keys % 2)
        vec_store(products + column.keys * PANEL, vec_splat(-INFINITY));
    return column;
}

/* Not yet divided by the sum. */
INLINE Vec weight_at(const Column *column, ElementType type, size_t key) {
    Vec power = vec_fma(vec_load(column->logits + key * PANEL), column->scale, column->shift);
    return type == TYPE_F32 ? vec_exp2(power) : vec_rough_exp2(power);
}

#endif

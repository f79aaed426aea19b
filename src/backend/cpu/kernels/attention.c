/* Masked attention, one head of one image at a time. Queries go a few at a time, so the T by T
 * matrix never leaves the cache. The backward pass computes it again, and so saves nothing.
 * Logits are in powers of two. */
#include <assert.h>

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/tile.h"
#include "backend/cpu/vector/functions.h"

enum { FORWARD_QUERIES = 4 * TILE_ROWS, BACKWARD_QUERIES = 16 * TILE_ROWS };

/* One head's columns of the operation's tensors, or of their gradients. */
typedef struct {
    Matrix q, k, v, out;
} Head;

typedef struct {
    float *key_bias; /* minus infinity past the last key */
    Panels keys_transposed;
    Matrix logits, weights, rows; /* `rows` is fp32 [queries, head width] */

    Panels values; /* forward only */

    Panels values_transposed, keys, queries, d_outs; /* backward only, as are those below */
    Matrix d_weights, d_logits, transposed, d_keys, d_values;
    size_t bytes;
} Scratch;

static Scratch lay_out(const Op *op, bool backward, Carver carver) {
    ElementType type = op->in[0]->type;
    int tokens = op->in[0]->tokens, width = op->out[0]->width / op->heads;
    int queries = backward ? BACKWARD_QUERIES : FORWARD_QUERIES;
    Scratch s = {0};
    s.key_bias = carve(&carver, (size_t)ROUND_UP(tokens, LANES) * sizeof(float));
    s.keys_transposed = carve_panels(&carver, type, width, tokens);
    s.logits = carve_matrix(&carver, TYPE_F32, queries, tokens);
    s.weights = type == TYPE_F32 ? s.logits : carve_matrix(&carver, type, queries, tokens);
    s.rows = carve_matrix(&carver, TYPE_F32, queries, width);
    if (backward) {
        s.values_transposed = carve_panels(&carver, type, width, tokens);
        s.keys = carve_panels(&carver, type, tokens, width);
        s.queries = carve_panels(&carver, type, queries, width);
        s.d_outs = carve_panels(&carver, type, queries, width);
        s.d_weights = carve_matrix(&carver, TYPE_F32, queries, tokens);
        s.d_logits = type == TYPE_F32 ? s.d_weights : carve_matrix(&carver, type, queries, tokens);
        s.transposed = carve_matrix(&carver, type, tokens, queries);
        s.d_keys = carve_matrix(&carver, TYPE_F32, tokens, width);
        s.d_values = carve_matrix(&carver, TYPE_F32, tokens, width);
    } else {
        s.values = carve_panels(&carver, type, tokens, width);
    }
    s.bytes = carver.used;
    return s;
}

static Scratch scratch_of(const Op *op, bool backward, int part) {
    assert(op->scratch); /* or lay_out would only measure */
    size_t each = lay_out(op, backward, (Carver){0}).bytes;
    return lay_out(op, backward, (Carver){op->scratch, (size_t)part * each});
}

static OpMemory attention_memory(const Backend *backend, const Op *op, int images) {
    size_t each = lay_out(op, op->backward, (Carver){0}).bytes;
    return (OpMemory){.scratch = (size_t)cpu_of(backend)->parts * each};
}

/* `index` counts heads through all images. */
static Head head_of(const Op *op, void *qkv, void *out, int index) {
    int image = index / op->heads, all = op->out[0]->width, width = all / op->heads;
    int tokens = op->in[0]->tokens, queries = op->out[0]->tokens, at = index % op->heads * width;
    Matrix in = matrix_of(op->in[0], qkv, image + 1);
    Range rows = {image * tokens, (image + 1) * tokens};
    return (Head){
        matrix_part(in, rows, (Range){at, at + width}),
        matrix_part(in, rows, (Range){all + at, all + at + width}),
        matrix_part(in, rows, (Range){2 * all + at, 2 * all + at + width}),
        matrix_part(matrix_of(op->out[0], out, image + 1),
                    (Range){image * queries, (image + 1) * queries}, (Range){at, at + width}),
    };
}

static void prepare_keys(const Op *op, const Scratch *s, Head head, int index) {
    const Tensor *bias = op->in[ATTENTION_IN_KEY_BIAS];
    int tokens = head.k.rows;
    const float *given = bias ? (float *)bias->data + index / op->heads * (size_t)tokens : NULL;
    for (int key = 0; key < ROUND_UP(tokens, LANES); key++)
        s->key_bias[key] = key >= tokens ? -INFINITY : given ? given[key] * (float)M_LOG2E : 0;
    pack_columns(head.k, s->keys_transposed, 0, 0);
}

/* What turns one query's products with the keys into its logits. */
typedef struct {
    const uint32_t *joined; /* its row of the mask, or NULL */
    const float *key_bias;
    Vec scale, absent;
} Query;

INLINE Query query_of(const Op *op, const Scratch *s, int query) {
    const uint32_t *bits = op->mask.bits;
    return (Query){bits ? bits + (size_t)query * (size_t)mask_words(s->logits.columns) : NULL,
                   s->key_bias, vec_splat((float)M_LOG2E / sqrtf((float)s->rows.columns)),
                   vec_splat(op->mask.multiplies ? 0 : -INFINITY)};
}

INLINE Vec where_joined(Query query, unsigned key, Vec joined, Vec absent) {
    return query.joined ? vec_choose(query.joined[key / 32] >> key % 32, joined, absent) : joined;
}

/* CP-ViT's Eq. 2 and Eq. 3 differ only in `absent`. */
INLINE Vec logits_at(Query query, const float *products, int key) {
    Vec joined = where_joined(query, (unsigned)key, vec_load(products + key), query.absent);
    return vec_fma(joined, query.scale, vec_load(query.key_bias + key));
}

/* Leaves the weights unnormalised, and returns their sum. */
INLINE float softmax_row(Query query, float *logits, void *weights, ElementType type, int tokens) {
    Vec top = vec_splat(-INFINITY), sum = vec_splat(0);
    for (int key = 0; key < tokens; key += LANES) {
        Vec logit = logits_at(query, logits, key);
        vec_store(logits + key, logit);
        top = vec_max(top, logit);
    }
    const float shift = vec_largest(top);
    for (int key = 0; key < tokens; key += LANES) {
        Vec weight = vec_exp2(vec_load(logits + key) - shift);
        vec_set(weights, type, (size_t)key, weight);
        sum += weight;
    }
    return vec_sum(sum);
}

static void attend(const Op *op, const Scratch *s, Head head, Range queries) {
    int count = range_size(queries);
    float sums[FORWARD_QUERIES];
    multiply_block(matrix_rows(head.q, queries), s->keys_transposed, s->logits, false, NULL);
    for (int i = 0; i < count; i++)
        sums[i] = softmax_row(query_of(op, s, queries.begin + i), matrix_at(s->logits, i, 0),
                              matrix_at(s->weights, i, 0), head.q.type, head.k.rows);
    multiply_block(matrix_rows(s->weights, (Range){0, count}), s->values, s->rows, false, NULL);
    for (int i = 0; i < count; i++) {
        const float *row = matrix_at(s->rows, i, 0), inverse = 1 / sums[i];
        void *out = matrix_at(head.out, queries.begin + i, 0);
        for (int j = 0; j < head.out.columns; j += LANES)
            vec_set(out, head.out.type, (size_t)j, vec_load(row + j) * inverse);
    }
}

/* Threads share out the groups of queries, not the heads, so one image can fill many. */
static void attention_forward(Backend *backend, const Op *op, int images) {
    int parts = cpu_of(backend)->parts, queries = op->out[0]->tokens;
    int groups = CEIL_DIV(queries, FORWARD_QUERIES);
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        Scratch s = scratch_of(op, false, part);
        Range own = share_of(images * op->heads * groups, 1, part, parts);
        for (int task = own.begin; task < own.end; task++) {
            int index = task / groups, group = task % groups;
            Head head = head_of(op, op->in[0]->data, op->out[0]->data, index);
            if (group == 0 || task == own.begin) {
                prepare_keys(op, &s, head, index);
                pack_rows(head.v, s.values, 0, 0);
            }
            attend(op, &s, head, share_of(queries, TILE_ROWS, group, groups));
        }
    }
}

/* The mean of d_weights is taken here, not as d_out . out, whose rounding to bf16 would swamp the
 * gradient of a sharp row. */
INLINE void softmax_row_backward(Query query, const Scratch *s, int i) {
    float *logits = matrix_at(s->logits, i, 0), *d_weights = matrix_at(s->d_weights, i, 0);
    void *weights = matrix_at(s->weights, i, 0), *d_logits = matrix_at(s->d_logits, i, 0);
    const ElementType type = s->weights.type;
    const int tokens = s->logits.columns;
    const float inverse = 1 / softmax_row(query, logits, logits, TYPE_F32, tokens);
    Vec weighted = vec_splat(0);
    for (int key = 0; key < tokens; key += LANES)
        weighted = vec_fma(vec_load(logits + key), vec_load(d_weights + key), weighted);
    const float mean = vec_sum(weighted) * inverse;
    const Vec scale = query.scale * (float)M_LN2;
    for (int key = 0; key < tokens; key += LANES) {
        Vec weight = vec_load(logits + key) * inverse;
        Vec d_logit = weight * (vec_load(d_weights + key) - mean) * scale;
        vec_set(weights, type, (size_t)key, weight);
        vec_set(d_logits, type, (size_t)key,
                where_joined(query, (unsigned)key, d_logit, vec_splat(0)));
    }
}

/* sums += left' right, over a group of queries. */
static void add_outer(const Scratch *s, Matrix left, Matrix right, Panels packed, Matrix sums,
                      bool add) {
    Matrix transposed = matrix_columns(s->transposed, (Range){0, right.rows});
    matrix_transpose(matrix_rows(left, (Range){0, right.rows}), transposed);
    pack_rows(right, packed, 0, 0);
    multiply_block(transposed, packed, sums, add, NULL);
}

static void attend_backward(const Op *op, const Scratch *s, Head head, Head grad, Range queries) {
    Matrix q = matrix_rows(head.q, queries), d_out = matrix_rows(grad.out, queries);
    multiply_block(q, s->keys_transposed, s->logits, false, NULL);
    multiply_block(d_out, s->values_transposed, s->d_weights, false, NULL);
    for (int query = queries.begin; query < queries.end; query++)
        softmax_row_backward(query_of(op, s, query), s, query - queries.begin);
    multiply_block(matrix_rows(s->d_logits, (Range){0, q.rows}), s->keys, s->rows, false, NULL);
    matrix_convert(s->rows, matrix_rows(grad.q, queries));
    add_outer(s, s->weights, d_out, s->d_outs, s->d_values, queries.begin > 0);
    add_outer(s, s->d_logits, q, s->queries, s->d_keys, queries.begin > 0);
}

static void head_backward(const Op *op, const Scratch *s, int index) {
    Head head = head_of(op, op->in[0]->data, op->out[0]->data, index);
    Head grad = head_of(op, op->in[0]->grad, op->out[0]->grad, index);
    prepare_keys(op, s, head, index);
    pack_columns(head.v, s->values_transposed, 0, 0);
    pack_rows(head.k, s->keys, 0, 0);
    int queries = head.out.rows, groups = CEIL_DIV(queries, BACKWARD_QUERIES);
    for (int group = 0; group < groups; group++)
        attend_backward(op, s, head, grad, share_of(queries, TILE_ROWS, group, groups));
    for (int row = queries; row < grad.q.rows; row++)
        memset(matrix_at(grad.q, row, 0), 0, (size_t)grad.q.columns * element_bytes(grad.q.type));
    matrix_convert(s->d_keys, grad.k);
    matrix_convert(s->d_values, grad.v);
}

static void attention_backward(Backend *backend, const Op *op, int images) {
    int parts = cpu_of(backend)->parts;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        Scratch s = scratch_of(op, true, part);
        Range own = share_of(images * op->heads, 1, part, parts);
        for (int index = own.begin; index < own.end; index++)
            head_backward(op, &s, index);
    }
}

const Kernels attention_kernels = {attention_forward, attention_backward, attention_memory};

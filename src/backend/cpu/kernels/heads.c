/* Moving a head's keys, values and results to and from the layouts that attention works in. */
#include "backend/cpu/kernels/attention.h"

#include <math.h>

#include "backend/cpu/kernels/shorts.h"

Head head_of(const Plan *plan, void *qkv, void *out, int index) {
    const Op *op = plan->op;
    index = MIN(index, plan->heads - 1);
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

void look_past_panel(Ahead *ahead, const Head *head, const Head *next, Range queries) {
    const int count = head->out.rows, begin = queries.end % count;
    const Head *owner = begin > 0 ? head : next;
    const Range after = {begin, MIN(begin + PANEL, count)};
    look_ahead(ahead, matrix_rows(owner->q, after));
    look_ahead(ahead, matrix_rows(owner->out, after));
    look_ahead(ahead, matrix_rows(next->k, queries));
    look_ahead(ahead, matrix_rows(next->v, queries));
}

/* Runs are copied in whole vectors, so rows have a line to spare. */
Keys keys_carve(Carver *carver, const Op *op, ElementType type, bool backward) {
    const int tokens = op->in[0]->tokens, width = op->out[0]->width / op->heads;
    const int roomy = tokens + LINE / (int)element_bytes(type);
    Keys keys = {.count = tokens, .k = carve_matrix(carver, type, tokens, width)};
    if (backward)
        keys.v = carve_matrix(carver, type, tokens, width);
    keys.transposed = matrix_columns(carve_matrix(carver, type, width, roomy), (Range){0, tokens});
    if (op->in[ATTENTION_IN_KEY_BIAS])
        keys.bias = carve(carver, (size_t)tokens * sizeof(float) + LINE);
    if (type == TYPE_I16)
        keys.pairs = carve_matrix(carver, TYPE_F32, CEIL_DIV(tokens, 2), width);
    return keys;
}

void keys_load(const Op *op, Head head, int index, Keys *all) {
    if (all->k.type == TYPE_I16) {
        all->key_unit = round_rows(head.k, all->k);
        all->value_unit = round_transposed(head.v, all->pairs, all->transposed);
    } else {
        matrix_pad(head.k, all->k);
        if (all->v.data)
            matrix_pad(head.v, all->v);
        matrix_transpose(all->v.data ? all->k : head.v, all->transposed);
    }
    if (!all->bias)
        return;
    const Tensor *bias = op->in[ATTENTION_IN_KEY_BIAS];
    const float *given = (float *)bias->data + tensor_count(bias, index / op->heads);
    const float unit = sqrtf((float)head.k.columns);
    for (int key = 0; key < all->count; key++)
        all->bias[key] = given[key] * unit;
}

/* Copies the runs of elements of this size, end to end, in each of some rows. Up to a vector past
 * each run is copied with it, and then overwritten. */
INLINE void gather_runs(const Group *group, size_t size, const char *from, char *to, size_t rows,
                        size_t stride) {
    for (const Range *run = group->runs; run < group->runs + group->run_count; run++) {
        const char *source = from + (size_t)run->begin * size;
        const size_t bytes = (size_t)range_size(*run) * size;
        for (size_t at = 0; at < bytes; at += sizeof(Vec)) {
            UNROLL for (size_t row = 0; row < rows; row++) {
                vec_store(to + at + row * stride, vec_load(source + at + row * stride));
            }
        }
        to += bytes;
    }
}

static Matrix gather_rows(const Group *group, Matrix from, Matrix to) {
    const size_t size = element_bytes(from.type), stride = from.stride * size;
    const size_t bytes = ROUND_UP((size_t)from.columns * size, LINE);
    char *target = to.data;
    for (const Range *run = group->runs; run < group->runs + group->run_count; run++) {
        const char *source = matrix_at(from, run->begin, 0);
        for (int key = run->begin; key < run->end; key++, source += stride, target += stride)
            for (size_t at = 0; at < bytes; at += LINE) {
                UNROLL for (size_t i = 0; i < LINE; i += sizeof(Vec)) {
                    vec_store(target + at + i, vec_load(source + at + i));
                }
            }
    }
    /* Keys are taken in pairs. */
    if (group->keys % 2)
        memset(target, 0, bytes);
    return matrix_rows(to, (Range){0, group->keys});
}

static Matrix gather_columns(const Group *group, Matrix from, Matrix to) {
    enum { ROWS = 8 };
    const size_t size = element_bytes(from.type);
    for (int row = 0; row < from.rows; row += ROWS)
        gather_runs(group, size, matrix_at(from, row, 0), matrix_at(to, row, 0), ROWS,
                    from.stride * size);
    for (int row = 0; tile_depth(from.type) > 1 && row < from.rows; row++)
        vec_store(matrix_at(to, row, group->keys), vec_splat(0));
    return matrix_columns(to, (Range){0, group->keys});
}

Keys keys_of_group(const Keys *all, const Group *group, const Keys *spare) {
    if (!group->runs)
        return *all;
    Keys some = *all;
    some.count = group->keys;
    some.k = gather_rows(group, all->k, spare->k);
    some.bias = spare->bias;
    if (all->v.data)
        some.v = gather_rows(group, all->v, spare->v);
    some.transposed = gather_columns(group, all->transposed, spare->transposed);
    if (all->bias)
        gather_runs(group, sizeof(float), (char *)all->bias, (char *)some.bias, 1, 0);
    return some;
}

/* LANES of the columns of `from`, from row `first`, become up to a vector of each row of `to`. */
INLINE void store_block(const float *from, size_t stride, Vec factors, ElementType type, int words,
                        char *to, size_t to_stride, int rows) {
    Vec block[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        if (i >= (size_t)words)
            block[i] = vec_splat(0);
        else if (type == TYPE_BF16)
            block[i] = vec_pair_bf16(vec_load(from + 2 * i * stride) * factors,
                                     vec_load(from + (2 * i + 1) * stride) * factors);
        else
            block[i] = vec_load(from + i * stride) * factors;
    }
    vec_transpose(block);
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const Vec row = block[i];
        if (i < (size_t)rows)
            memcpy(to + i * to_stride, &row, (size_t)words * WORD);
    }
}

void store_transposed(Matrix from, const float *factors, Matrix to) {
    const size_t size = element_bytes(to.type), to_stride = to.stride * size;
    const int along = (int)(sizeof(Vec) / size);
    for (int row = 0; row < to.rows; row += LANES)
        for (int column = 0; column < to.columns; column += along) {
            const float *source = matrix_at(from, column, row);
            const Vec own = factors ? vec_load(factors + row) : vec_splat(1);
            char *target = matrix_at(to, row, column);
            const int rows = to.rows - row;
            if (to.type == TYPE_F32)
                store_block(source, from.stride, own, TYPE_F32, LANES, target, to_stride, rows);
            else if (2 * LANES <= WIDTH_MULTIPLE || column + along <= to.columns)
                store_block(source, from.stride, own, TYPE_BF16, LANES, target, to_stride, rows);
            else
                store_block(source, from.stride, own, TYPE_BF16, LANES / 2, target, to_stride,
                            rows);
        }
}

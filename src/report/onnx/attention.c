/* Attention over a graph, and ranking the patches by it. */
#include <math.h>

#include "report/onnx/translation.h"

Value attention_part(const Translation *t, const Op *op, AttentionPart part, int tokens) {
    const Tensor *qkv = op->in[ATTENTION_IN_QKV];
    const int width = qkv->width / 3, first = (int)part * width;
    Value rows = value_of(t, qkv);
    if (tokens < qkv->tokens)
        rows = slice(t->onnx, rows, 1, 0, tokens);
    return reshape(t->onnx, slice(t->onnx, rows, 2, first, first + width),
                   INTS(0, tokens, op->heads, width / op->heads));
}

/* [queries, T], for the logits to be multiplied by (Eq. 3) or to have added (Eq. 2). The file holds
 * a byte for each pair, and a runtime turns those into numbers once. */
static Value mask_of(Translation *t, const Op *op, int queries) {
    if (t->mask_bits == op->mask.bits && t->mask_queries == queries)
        return t->mask;
    Onnx *onnx = t->onnx;
    const int tokens = op->in[ATTENTION_IN_QKV]->tokens;
    uint8_t *pairs = onnx_allocate(onnx, (size_t)queries, (size_t)tokens);
    for (int query = 0; pairs && query < queries; query++)
        for (int key = 0; key < tokens; key++)
            pairs[(size_t)query * tokens + key] = mask_joins(op->mask.bits, tokens, query, key);
    Value joined = onnx_constant(onnx, NULL, ONNX_BOOL, INTS(queries, tokens), pairs);
    t->mask_bits = op->mask.bits;
    t->mask_queries = queries;
    t->mask = op->mask.multiplies
                  ? cast(onnx, joined, ONNX_FLOAT)
                  : NODE(onnx, "Where", {joined, real(onnx, 0), real(onnx, -INFINITY)});
    return t->mask;
}

/* [N, heads, queries, T] */
static Value probabilities(Translation *t, const Op *op, int queries) {
    Onnx *onnx = t->onnx;
    const Tensor *qkv = op->in[ATTENTION_IN_QKV];
    const int head_width = qkv->width / 3 / op->heads;
    Value q = transpose(onnx, attention_part(t, op, PART_QUERIES, queries), INTS(0, 2, 1, 3));
    Value k = transpose(onnx, attention_part(t, op, PART_KEYS, qkv->tokens), INTS(0, 2, 3, 1));
    Value logits = NODE(onnx, "MatMul", {q, k});
    logits = multiply(onnx, logits, real(onnx, 1 / sqrtf((float)head_width)));
    if (op->mask.bits)
        logits = (op->mask.multiplies ? multiply : add)(onnx, logits, mask_of(t, op, queries));
    Value key_bias = value_of(t, op->in[ATTENTION_IN_KEY_BIAS]);
    if (key_bias)
        logits = add(onnx, logits, with_axes(onnx, key_bias, INTS(1, 2)));
    return NODE(onnx, "Softmax", {logits}, {WHOLE("axis", -1)});
}

Value translate_attention(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    const Tensor *out = op->out[0];
    Value weights = probabilities(t, op, out->tokens);
    Value v = attention_part(t, op, PART_VALUES, op->in[ATTENTION_IN_QKV]->tokens);
    Value heads = NODE(onnx, "MatMul", {weights, transpose(onnx, v, INTS(0, 2, 1, 3))});
    return reshape(onnx, transpose(onnx, heads, INTS(0, 2, 1, 3)),
                   INTS(0, out->tokens, out->width));
}

Value translate_class_attention(Translation *t, const Op *op) {
    Value mean = NODE(t->onnx, "ReduceMean", {probabilities(t, op, 1)},
                      {LIST("axes", 1, 2), WHOLE("keepdims", 0)});
    return slice(t->onnx, mean, 1, 1, op->in[ATTENTION_IN_QKV]->tokens);
}

/* TopK puts the earlier of equals first, as rank_descending does. */
Value translate_rank(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    Value patches;
    NODE(onnx, "TopK", {value_of(t, op->in[0]), list(onnx, INTS(op->in[0]->tokens))},
         .second = &patches);
    Value class_token = for_each_image(t, list(onnx, INTS(0)), 1);
    return join(onnx, class_token, add(onnx, patches, whole(onnx, 1)), 1);
}

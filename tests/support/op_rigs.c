/* Turns a case into a rig. */
#include <math.h>

#include "base/numbers.h"
#include "ops/reference.h"
#include "support/convnet_rigs.h"
#include "support/op_cases.h"

static Tensor shape(ElementType type, int tokens, int width, bool has_grad) {
    return (Tensor){.type = type, .tokens = tokens, .width = width, .has_grad = has_grad};
}

static ElementType activations(const Rig *rig, const OpCase *c) {
    return c->flags & ALWAYS_F32 ? TYPE_F32 : rig->backend->activations;
}

static Tensor *inner(Rig *rig, ElementType type, int tokens, int width) {
    return rig_inner(rig, "inner tensor", shape(type, tokens, width, true));
}

static Tensor *main_input(Rig *rig, const OpCase *c, ElementType type, int width) {
    Tensor *in =
        rig_input(rig, "input", shape(type, c->tokens, width, !(c->flags & NO_INPUT_GRAD)));
    if (c->flags & HUGE_VALUES) /* a norm's danger is a large mean; the others', a large range */
        rig_fill(rig, in->data, c->kind == OP_NORM ? 300 : 0, c->kind == OP_NORM ? 1 : 30);
    if (c->flags & TIES) {
        const float values[] = {0.5F, 2, 2, -0.0F, 0, -1, INFINITY, -INFINITY, NAN};
        const RigBuffer *buffer = rig_find(rig, in->data);
        for (size_t i = 0; i < buffer->count; i++)
            ((float *)buffer->start)[i] =
                values[random_below(&rig->random, c->kind == OP_RANK ? 9 : 6)];
    }
    return in;
}

static void add_linear(Rig *rig, Tensor *in, Tensor *out) {
    Op op = {.kind = OP_LINEAR, .in = {in}, .out = {out}};
    op.parameters[LINEAR_WEIGHT] = rig_matrix(rig, "weight", out->width, in->width, in->type);
    op.parameters[LINEAR_BIAS] = rig_parameter(rig, "bias", 1, out->width);
    rig_add(rig, op);
}

static void add_mlp(Rig *rig, Tensor *in, Tensor *out, int hidden) {
    Op op = {.kind = OP_MLP, .in = {in}, .out = {out}};
    op.parameters[MLP_UP_WEIGHT] = rig_matrix(rig, "up weight", hidden, in->width, in->type);
    op.parameters[MLP_UP_BIAS] = rig_parameter(rig, "up bias", 1, hidden);
    op.parameters[MLP_DOWN_WEIGHT] = rig_matrix(rig, "down weight", in->width, hidden, in->type);
    op.parameters[MLP_DOWN_BIAS] = rig_parameter(rig, "down bias", 1, in->width);
    rig_add(rig, op);
}

static void add_embed(Rig *rig, const OpCase *c, Tensor *in, Tensor *stream) {
    Op op = {.kind = OP_EMBED, .in = {in}, .out = {stream}};
    if (c->flags & IMPORTANCE)
        op.out[EMBED_OUT_IMPORTANCE] =
            rig_output(rig, "importance", shape(TYPE_F32, in->tokens, 1, false));
    op.parameters[EMBED_CLASS_TOKEN] = rig_parameter(rig, "class token", 1, in->width);
    op.parameters[EMBED_POSITIONS] = rig_parameter(rig, "positions", stream->tokens, in->width);
    rig_add(rig, op);
}

static void add_norm(Rig *rig, const OpCase *c, Op op) {
    const int width = op.in[NORM_IN_STREAM]->width;
    op.kind = OP_NORM;
    op.epsilon = 1e-3F; /* large enough for its loss to show */
    op.parameters[NORM_WEIGHT] = rig_parameter(rig, "norm weight", 1, width);
    op.parameters[NORM_BIAS] = rig_parameter(rig, "norm bias", 1, width);
    if (c->flags & LAYER_SCALE && op.in[NORM_IN_BRANCH])
        op.parameters[NORM_LAYER_SCALE] = rig_parameter(rig, "layer scale", 1, width);
    rig_add(rig, op);
}

/* The first token is a node of its own, and is joined to all. */
static bool nodes_joined(int query, int key) {
    enum { NODE_TOKENS = 27 };
    const int from = CEIL_DIV(query, NODE_TOKENS), to = CEIL_DIV(key, NODE_TOKENS);
    return from == 0 || to == 0 || from == to || (3 * from + to) % 5 == 0;
}

/* Not symmetric, to catch a mask read the wrong way round. The last token has no neighbours. */
static Mask random_mask(Rig *rig, const OpCase *c, int tokens) {
    if (!(c->flags & (EXCLUDING | MULTIPLYING)))
        return (Mask){0};
    const size_t words = (size_t)tokens * mask_words(tokens);
    const RigBuffer *buffer = rig_buffer(rig, "mask", TYPE_I32, words, words * sizeof(uint32_t));
    uint32_t *bits = memset(buffer->start, 0, buffer->bytes);
    for (int query = 0; query < tokens; query++)
        for (int key = 0; key < tokens; key++) {
            bool empty = c->flags & BLOCKS && (query / 70 + key / 70) % 2 == 1;
            bool drawn = random_uniform(&rig->random) < 0.4;
            bool joined =
                query == key || (drawn && !empty && query < tokens - 1 && key < tokens - 1);
            if (c->flags & NODES ? nodes_joined(query, key) : joined)
                bits[query * mask_words(tokens) + key / 32] |= 1U << key % 32;
        }
    return (Mask){.bits = buffer->device, .multiplies = c->flags & MULTIPLYING};
}

static Tensor *key_bias(Rig *rig, const OpCase *c, int tokens) {
    return c->flags & KEY_BIAS ? rig_input(rig, "key bias", shape(TYPE_F32, tokens, 1, false))
                               : NULL;
}

static void add_attention(Rig *rig, const OpCase *c, Tensor *qkv, Tensor *out) {
    Op op = {.kind = OP_ATTENTION, .in = {qkv}, .out = {out}, .heads = c->size};
    op.mask = random_mask(rig, c, qkv->tokens);
    op.in[ATTENTION_IN_KEY_BIAS] = key_bias(rig, c, qkv->tokens);
    rig_add(rig, op);
}

/* For each image, `count` different numbers below `bound`. */
static Tensor *indices(Rig *rig, const char *name, int count, int bound) {
    Tensor *tensor = rig_input(rig, name, shape(TYPE_I32, count, 1, false));
    int32_t *start = rig_find(rig, tensor->data)->start;
    int *order = arena_allocate(&rig->arena, bound, sizeof *order);
    for (int image = 0; image < rig->images; image++) {
        random_permutation(&rig->random, order, bound);
        memcpy(start + image * count, order, count * sizeof *order);
    }
    return tensor;
}

static void patches_case(Rig *rig, const OpCase *c) {
    const int patches = (c->tokens / c->size) * (c->width / c->size);
    Op op = {.kind = OP_PATCHES,
             .patch = c->size,
             .mean = {0.485F, 0.456F, 0.406F},
             .deviation = {0.2F, 0.3F, 0.4F}};
    op.in[0] = rig_input(rig, "pixels", shape(TYPE_U8, c->tokens, 3 * c->width, false));
    op.out[0] = rig_output(rig, "patches",
                           shape(activations(rig, c), patches, 3 * c->size * c->size, false));
    rig_add(rig, op);
}

static void product_case(Rig *rig, const OpCase *c) {
    Tensor *in = main_input(rig, c, activations(rig, c), c->width);
    const int outputs = c->kind == OP_MLP ? c->width : c->size;
    Tensor *out = rig_output(rig, "output", shape(in->type, c->tokens, outputs, true));
    if (c->kind == OP_MLP)
        add_mlp(rig, in, out, c->size);
    else
        add_linear(rig, in, out);
}

static void embed_case(Rig *rig, const OpCase *c) {
    Tensor *in = main_input(rig, c, activations(rig, c), c->width);
    add_embed(rig, c, in,
              rig_output(rig, "stream", shape(TYPE_F32, c->tokens + 1, c->width, true)));
}

static void norm_case(Rig *rig, const OpCase *c) {
    Op op = {.in = {main_input(rig, c, TYPE_F32, c->width)}};
    if (c->flags & BRANCH)
        op.in[NORM_IN_BRANCH] =
            rig_input(rig, "branch", shape(rig->backend->activations, c->tokens, c->width, true));
    op.out[NORM_OUT_SUM] =
        rig_output(rig, "sum", shape(TYPE_F32, c->tokens, c->width, !(c->flags & NO_SUM_GRAD)));
    op.out[NORM_OUT_NORMED] =
        rig_output(rig, "normed", shape(activations(rig, c), c->tokens, c->width, true));
    add_norm(rig, c, op);
}

static void attention_case(Rig *rig, const OpCase *c) {
    const int width = c->width * c->size, queries = c->queries ? c->queries : c->tokens;
    Tensor *in = main_input(rig, c, activations(rig, c), c->flags & PROJECTED ? 16 : 3 * width);
    Tensor *qkv = in;
    if (c->flags & PROJECTED)
        add_linear(rig, in, qkv = inner(rig, in->type, c->tokens, 3 * width));
    add_attention(rig, c, qkv, rig_output(rig, "output", shape(qkv->type, queries, width, true)));
}

static void class_attention_case(Rig *rig, const OpCase *c) {
    Tensor *qkv = main_input(rig, c, activations(rig, c), 3 * c->width * c->size);
    Tensor *out = rig_output(rig, "output", shape(TYPE_F32, c->tokens - 1, 1, false));
    rig_add(rig, (Op){.kind = OP_CLASS_ATTENTION,
                      .in = {qkv, key_bias(rig, c, c->tokens)},
                      .out = {out},
                      .heads = c->size});
}

static void rank_case(Rig *rig, const OpCase *c) {
    Tensor *scores = main_input(rig, c, TYPE_F32, 1);
    Tensor *out = rig_output(rig, "order", shape(TYPE_I32, c->tokens + 1, 1, false));
    rig_add(rig, (Op){.kind = OP_RANK, .in = {scores}, .out = {out}});
}

static void gather_case(Rig *rig, const OpCase *c) {
    Op op = {.kind = OP_GATHER, .in = {main_input(rig, c, activations(rig, c), c->width)}};
    if (c->flags & INDEXED)
        op.in[GATHER_IN_INDEX] = indices(rig, "index", c->size, c->tokens);
    op.out[0] = rig_output(rig, "output", shape(op.in[0]->type, c->size, c->width, true));
    rig_add(rig, op);
}

static Tensor *token_sizes(Rig *rig, const OpCase *c) {
    if (!(c->flags & FOLDED))
        return NULL;
    Tensor *sizes = rig_input(rig, "sizes", shape(TYPE_F32, c->tokens, 1, false));
    const RigBuffer *buffer = rig_find(rig, sizes->data);
    for (size_t i = 0; i < buffer->count; i++)
        ((float *)buffer->start)[i] = 1 + (float)random_below(&rig->random, 5);
    return sizes;
}

static void deal_case(Rig *rig, const OpCase *c) {
    Op op = {.kind = OP_DEAL, .heads = c->size, .core = (c->queries - 1) / 4};
    Tensor *qkv = op.in[DEAL_IN_QKV] = rig_input(
        rig, "input", shape(activations(rig, c), c->tokens, 3 * c->width * c->size, false));
    const RigBuffer *values = rig_find(rig, qkv->data);
    if (c->flags & TIES) /* the first image is all zeros, and the rest all NaN */
        memset(memset(values->start, 0xFF, values->bytes), 0, tensor_bytes(qkv, 1));
    op.in[DEAL_IN_ORDER] = indices(rig, "order", c->tokens, c->tokens);
    op.in[DEAL_IN_SIZES] = token_sizes(rig, c);
    op.out[DEAL_OUT_NODES] = rig_output(rig, "nodes", shape(TYPE_I32, c->tokens, 1, false));
    op.out[DEAL_OUT_SHARES] = rig_output(rig, "shares", shape(TYPE_F32, c->tokens, 1, false));
    op.out[DEAL_OUT_SIZES] = rig_output(rig, "node sizes", shape(TYPE_F32, c->queries, 1, false));
    op.out[DEAL_OUT_KEY_BIAS] = rig_output(rig, "key bias", shape(TYPE_F32, c->queries, 1, false));
    rig_add(rig, op);
}

static void fold_case(Rig *rig, const OpCase *c) {
    Op op = {.kind = OP_FOLD, .in = {main_input(rig, c, activations(rig, c), c->width)}};
    op.in[FOLD_IN_NODES] = indices(rig, "nodes", c->tokens, c->tokens);
    const RigBuffer *buffer = rig_find(rig, op.in[FOLD_IN_NODES]->data);
    int32_t *nodes = buffer->start;
    for (size_t i = 0; i < buffer->count; i++)
        nodes[i] = nodes[i] < c->size ? nodes[i] : (int32_t)random_below(&rig->random, c->size);
    op.in[FOLD_IN_SHARES] = rig_input(rig, "shares", shape(TYPE_F32, c->tokens, 1, false));
    op.out[0] = rig_output(rig, "output", shape(op.in[0]->type, c->size, c->width, true));
    rig_add(rig, op);
}

static void pool_case(Rig *rig, const OpCase *c) {
    Op op = {.kind = OP_POOL, .in = {main_input(rig, c, activations(rig, c), c->width)}};
    op.in[POOL_IN_SIZES] = token_sizes(rig, c);
    const int width = c->flags & WITH_CLASS ? 2 * c->width : c->width;
    op.out[0] = rig_output(rig, "output", shape(op.in[0]->type, 1, width, true));
    rig_add(rig, op);
}

static void objective_case(Rig *rig, const OpCase *c) {
    Op op = {.kind = c->kind, .smoothing = c->flags & SMOOTHED ? 0.1F : 0};
    op.in[OBJECTIVE_IN_LOGITS] = main_input(rig, c, TYPE_F32, c->width);
    op.in[OBJECTIVE_IN_LABEL] = c->flags & UNLABELLED /* its poison is negative */
                                    ? rig_input(rig, "label", shape(TYPE_I32, 1, 1, false))
                                    : indices(rig, "label", 1, c->width);
    if (c->kind == OP_CROSS_ENTROPY)
        op.in[OBJECTIVE_IN_WEIGHT] = rig_input(rig, "weight", shape(TYPE_F32, 1, 1, false));
    op.out[0] = rig_output(rig, "objective", shape(TYPE_F32, 1, 1, false));
    rig_add(rig, op);
}

/* Adds `branch` to the stream, and returns the normed sum. */
static Tensor *join(Rig *rig, const OpCase *c, Tensor **stream, Tensor *branch) {
    Tensor *sum = inner(rig, TYPE_F32, (*stream)->tokens, (*stream)->width);
    Tensor *normed = inner(rig, activations(rig, c), sum->tokens, sum->width);
    add_norm(rig, c, (Op){.in = {*stream, branch}, .out = {sum, normed}});
    *stream = sum;
    return normed;
}

/* Returns the branch that is still to be added to the stream. */
static Tensor *add_block(Rig *rig, const OpCase *c, Tensor **stream, Tensor *branch, int queries) {
    const ElementType type = activations(rig, c);
    const int tokens = (*stream)->tokens, width = (*stream)->width;
    Tensor *qkv = inner(rig, type, tokens, 3 * width), *mixed = inner(rig, type, queries, width);
    Tensor *projected = inner(rig, type, queries, width), *out = inner(rig, type, queries, width);
    add_linear(rig, join(rig, c, stream, branch), qkv);
    add_attention(rig, c, qkv, mixed);
    add_linear(rig, mixed, projected);
    if (queries < tokens) {
        Tensor *kept = inner(rig, TYPE_F32, queries, width);
        rig_add(rig, (Op){.kind = OP_GATHER, .in = {*stream}, .out = {kept}});
        *stream = kept;
    }
    add_mlp(rig, join(rig, c, stream, projected), out, 2 * width);
    return out;
}

static void network_case(Rig *rig, const OpCase *c) {
    const int width = c->width * c->size;
    Tensor *embedded = inner(rig, activations(rig, c), c->tokens, width);
    Tensor *stream = inner(rig, TYPE_F32, c->tokens + 1, width);
    add_linear(rig, main_input(rig, c, embedded->type, 48), embedded);
    add_embed(rig, c, embedded, stream);
    Tensor *branch = add_block(rig, c, &stream, NULL, c->tokens + 1);
    branch = add_block(rig, c, &stream, branch, 1);
    Tensor *sum = rig_inner(rig, "last sum", shape(TYPE_F32, 1, width, false));
    Tensor *features = inner(rig, TYPE_F32, 1, width);
    add_norm(rig, c, (Op){.in = {stream, branch}, .out = {sum, features}});
    add_linear(rig, features, rig_output(rig, "logits", shape(TYPE_F32, 1, 10, true)));
}

Rig *op_case_rig(const OpCase *c, Backend *backend) {
    static void (*const builders[])(Rig *, const OpCase *) = {
        [OP_PATCHES] = patches_case,
        [OP_LINEAR] = product_case,
        [OP_MLP] = product_case,
        [OP_EMBED] = embed_case,
        [OP_NORM] = norm_case,
        [OP_ATTENTION] = attention_case,
        [OP_CLASS_ATTENTION] = class_attention_case,
        [OP_RANK] = rank_case,
        [OP_GATHER] = gather_case,
        [OP_DEAL] = deal_case,
        [OP_FOLD] = fold_case,
        [OP_POOL] = pool_case,
        [OP_PIXELS] = pixels_case,
        [OP_CONVOLUTION] = convolution_case,
        [OP_RELU] = relu_case,
        [OP_DROPOUT] = dropout_case,
        [OP_CROSS_ENTROPY] = objective_case,
        [OP_CLASS_LOGIT] = objective_case,
        [OP_NETWORK] = network_case,
    };
    const bool has_backward = reference_ops[c->kind == OP_NETWORK ? OP_LINEAR : c->kind].backward &&
                              !(c->flags & FORWARD_ONLY);
    Rig *rig = rig_new(backend, c->images, c->images + 2 * (c->images % 2), has_backward,
                       !(c->flags & FROZEN));
    builders[c->kind](rig, c);
    return rig;
}

/* Redistribution is a permutation: once positions are added, attention does not care about the
 * order of tokens. So patches are gathered into the order of their nodes, and one constant mask
 * serves every image. */
#include "model/vit.h"

#include <stdio.h>

#include "model/builder.h"
#include "model/evidence.h"
#include "model/mask.h"

enum { OPS_PER_BLOCK = 6, OPS_PER_FOLD = 5, OTHER_OPS = 12 };

static Tensor *gather(Builder *b, Tensor *rows, Tensor *index, int tokens) {
    return add(b,
               (Op){OP_GATHER, {rows, index}, .out = {inner(b, rows->type, tokens, rows->width)}});
}

static Tensor *like_stream(Builder *b, ElementType type) {
    return inner(b, type, b->stream->tokens, b->stream->width);
}

static Tensor *norm(Builder *b, const char *name, Tensor *normed) {
    b->stream =
        add(b, (Op){OP_NORM,
                    {b->stream, b->branch},
                    {like_stream(b, TYPE_F32), normed},
                    {parameter(b, name, ".weight"), parameter(b, name, ".bias"), b->layer_scale},
                    .epsilon = b->model->shape.norm_epsilon});
    return normed;
}

static void embed(Builder *b) {
    const Model *model = b->model;
    Routine *routine = b->routine;
    int patches = model_patches(model), side = model->shape.patch, width = model->shape.width;
    Tensor *cut = read_pixels(b, OP_PATCHES, inner(b, b->act, patches, 3 * side * side));
    Tensor *embedded = linear(b, "patch_embed.proj", cut, inner(b, b->act, patches, width));

    if (b->options->gradients == GRADIENTS_OF_INPUTS)
        routine->importance = result(b, patches, 1);
    b->stream =
        add(b, (Op){OP_EMBED,
                    {embedded},
                    {inner(b, TYPE_F32, patches + 1, width), routine->importance},
                    .parameters = {parameter(b, "cls_token", ""), parameter(b, "pos_embed", "")}});
    if (b->options->mask && model->wiring.assign != PITH_ASSIGN_ATTENTION) {
        routine->order = input(b, TYPE_I32, patches + 1, 1);
        b->stream = gather(b, b->stream, routine->order, patches + 1);
    }
}

static Tensor *rank_by_class_attention(Builder *b, Tensor *qkv) {
    Tensor *attention = add(b, (Op){OP_CLASS_ATTENTION,
                                    {qkv, b->key_bias},
                                    {inner(b, TYPE_F32, qkv->tokens - 1, 1)},
                                    .heads = b->model->shape.heads});
    return add(b,
               (Op){OP_RANK,
                    {attention},
                    .out = {program_tensor(b->program, TENSOR_RESULT, TYPE_I32, qkv->tokens, 1)}});
}

/* The projection that follows is linear, so attention's output can be folded before it. */
static Tensor *fold(Builder *b, Tensor *qkv, Tensor *attended) {
    const Fold *plan = &b->model->folding.folds[b->folds];
    const int tokens = qkv->tokens, nodes = 1 + plan->core + plan->periphery;
    Tensor *order = rank_by_class_attention(b, qkv), *sizes = b->sizes;
    Tensor *shares = inner(b, TYPE_F32, tokens, 1);
    Tensor *node_of = b->routine->nodes[b->folds++] =
        program_tensor(b->program, TENSOR_RESULT, TYPE_I32, tokens, 1);
    b->sizes = inner(b, TYPE_F32, nodes, 1);
    b->key_bias = inner(b, TYPE_F32, nodes, 1);
    add(b, (Op){OP_DEAL,
                {qkv, order, sizes},
                {node_of, shares, b->sizes, b->key_bias},
                .heads = b->model->shape.heads,
                .core = plan->core});
    b->stream = add(b, (Op){OP_FOLD,
                            {b->stream, node_of, shares},
                            .out = {inner(b, TYPE_F32, nodes, attended->width)}});
    return add(b, (Op){OP_FOLD, {attended, node_of, shares}, .out = {like_stream(b, b->act)}});
}

static void attention(Builder *b, int block) {
    const VitShape *shape = &b->model->shape;
    const Wiring *wiring = &b->model->wiring;
    const Folding *folding = &b->model->folding;
    int tokens = b->stream->tokens;
    /* Where the head reads only the class token, the last block need not update the others. */
    int queries = block == shape->depth - 1 && shape->pooling == POOLING_CLASS ? 1 : tokens;

    Tensor *normed = norm(b, "norm1", like_stream(b, b->act));
    bool is_kept = b->options->explains && block >= first_block_of_evidence(b->model);
    Tensor *qkv = linear(b, "attn.qkv", normed,
                         program_tensor(b->program, is_kept ? TENSOR_RESULT : TENSOR_INNER, b->act,
                                        tokens, 3 * shape->width));
    b->routine->qkv[block] = is_kept ? qkv : NULL;
    const uint32_t *mask = mask_of_block(b->model, b->options->mask, block);
    Tensor *attended = add(b, (Op){OP_ATTENTION,
                                   {qkv, b->key_bias},
                                   {inner(b, b->act, queries, shape->width)},
                                   .heads = shape->heads,
                                   .mask = {mask, mask && wiring->mask == PITH_MASK_MULTIPLY}});

    if (queries < tokens) {
        b->stream = gather(b, b->stream, NULL, queries);
    } else if (b->folds < folding->count && block == folding->folds[b->folds].block) {
        attended = fold(b, qkv, attended);
    } else if (!folding->count && wiring->assign == PITH_ASSIGN_ATTENTION &&
               block == wiring->dense_blocks - 1) {
        Tensor *order = b->routine->ranked = rank_by_class_attention(b, qkv);
        b->stream = gather(b, b->stream, order, tokens);
        attended = gather(b, attended, order, tokens);
    }
    b->branch = linear(b, "attn.proj", attended, like_stream(b, b->act));
    b->layer_scale = parameter(b, "ls1", ".gamma");
}

static void mlp(Builder *b) {
    Tensor *normed = norm(b, "norm2", like_stream(b, b->act));
    b->branch = add(
        b,
        (Op){OP_MLP,
             {normed},
             {like_stream(b, b->act)},
             .parameters = {parameter(b, "mlp.fc1", ".weight"), parameter(b, "mlp.fc1", ".bias"),
                            parameter(b, "mlp.fc2", ".weight"), parameter(b, "mlp.fc2", ".bias")}});
    b->layer_scale = parameter(b, "ls2", ".gamma");
}

static Tensor *pool(Builder *b, Tensor *rows, Tensor *pooled) {
    return add(b, (Op){OP_POOL, {rows, b->sizes}, .out = {pooled}});
}

static Tensor *features(Builder *b) {
    const int width = b->model->shape.width;
    Tensor *out = result(b, 1, model_features(b->model));
    if (b->model->shape.pooling == POOLING_CLASS_AND_MEAN)
        return pool(b, norm(b, "norm", like_stream(b, TYPE_F32)), out);
    if (b->model->shape.pooling == POOLING_MEAN) {
        b->stream = pool(b, b->stream, inner(b, TYPE_F32, 1, width));
        b->branch = pool(b, b->branch, inner(b, b->act, 1, width));
    }
    return norm(b, "norm", out);
}

void vit_build(Builder *b) {
    embed(b);
    for (int block = 0; block < b->model->shape.depth; block++) {
        snprintf(b->prefix, sizeof b->prefix, "blocks.%d.", block);
        attention(b, block);
        mlp(b);
    }
    b->prefix[0] = '\0';
    b->routine->features = features(b);
}

int vit_count_ops(const Model *model) {
    return OPS_PER_BLOCK * model->shape.depth + OPS_PER_FOLD * model->folding.count + OTHER_OPS;
}

#include "model/mask.h"

#include "graph/measure.h"
#include "model/wiring.h"
#include "ops/op.h"

/* Tokens are in the order of their rank only once they have been folded. */
static bool is_masked(const Model *model, int block) {
    return is_wired(model) && block >= model->wiring.dense_blocks &&
           (!is_folded(model) || block > model->folding.folds[0].block);
}

static bool starts_mask(const Model *model, int block) {
    return is_masked(model, block) && (block == 0 || !is_masked(model, block - 1) ||
                                       tokens_at(model, block) != tokens_at(model, block - 1));
}

static size_t words_at(const Model *model, int block) {
    const int tokens = tokens_at(model, block);
    return (size_t)tokens * (size_t)mask_words(tokens);
}

/* Of the masks up to and with this block's. */
static size_t words_through(const Model *model, int block) {
    size_t words = 0;
    for (; block >= 0; block--)
        words += starts_mask(model, block) ? words_at(model, block) : 0;
    return words;
}

const uint32_t *mask_of_block(const Model *model, const uint32_t *bits, int block) {
    if (!bits || !is_masked(model, block))
        return NULL;
    return bits + words_through(model, block) - words_at(model, block);
}

static pith_status deal_patches(Arena *arena, const Graph *graph, int patches, int *node_of_patch) {
    int *sizes;
    TRY_NEW(arena, sizes, graph->nodes);
    TRY(graph_deal_patches(graph, patches, sizes));
    for (int node = 0; node < graph->nodes; node++)
        for (int i = 0; i < sizes[node]; i++)
            *node_of_patch++ = node;
    return PITH_OK;
}

static pith_status fill(Arena *arena, const Graph *graph, int tokens, uint32_t *bits, double *ones,
                        int *core_patches) {
    int *node_of_patch;
    TRY_NEW(arena, node_of_patch, tokens - 1);
    TRY(deal_patches(arena, graph, tokens - 1, node_of_patch));
    *ones = *core_patches = 0;
    for (int query = 0; query < tokens; query++, bits += mask_words(tokens))
        for (int key = 0; key < tokens; key++)
            if (query == 0 || key == 0 ||
                graph_joined(graph, node_of_patch[query - 1], node_of_patch[key - 1])) {
                bits[key / 32] |= 1U << key % 32;
                ++*ones;
            }
    for (int patch = 0; patch < tokens - 1; patch++)
        *core_patches += node_of_patch[patch] < graph->core;
    return PITH_OK;
}

pith_status wiring_mask(Arena *arena, const Model *model, TokenMask *mask) {
    const int depth = model->shape.depth, all = model_patches(model) + 1;
    const size_t words = words_through(model, depth - 1);
    *mask = (TokenMask){.bytes = words * sizeof *mask->bits};
    if (words)
        TRY_NEW(arena, mask->bits, words);
    double pairs = 0, total = 0;
    int blocks = 0;
    for (int block = 0; block < depth; block++) {
        const int tokens = tokens_at(model, block);
        if (starts_mask(model, block))
            TRY(fill(arena, &model->wiring.graph, tokens,
                     (uint32_t *)mask_of_block(model, mask->bits, block), &pairs,
                     &mask->core_patches));
        if (is_masked(model, block) || tokens < all) {
            total += is_masked(model, block) ? pairs : (double)tokens * tokens;
            blocks++;
        }
    }
    mask->connection_ratio = blocks ? total / blocks / all / all : 1;
    if (is_folded(model))
        mask->core_patches = model->folding.folds[0].core;
    return PITH_OK;
}

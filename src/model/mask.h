/* From a core-periphery graph to the mask over a model's tokens (CP-ViT, section 3.2).
 *
 * The class token is token 0. The others follow in the order of their rank, and fill the graph's
 * nodes from node 0: the core first, and in each group the nodes of highest degree first. */
#ifndef PITH_MODEL_MASK_H
#define PITH_MODEL_MASK_H

#include "model/model.h"

typedef struct {
    uint32_t *bits; /* as Mask.bits, once for each number of tokens; NULL without a graph */
    size_t bytes;
    int core_patches; /* of the graph or, with folds, of the first; else 0 */
    /* The share of all pairs of patches that attend, over the blocks that are masked or folded. */
    double connection_ratio;
} TokenMask;

pith_status wiring_mask(Arena *arena, const Model *model, TokenMask *mask);

/* A block's own part of `bits`; NULL if it has no mask. */
const uint32_t *mask_of_block(const Model *model, const uint32_t *bits, int block);

#endif

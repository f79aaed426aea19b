/* From a core-periphery graph to the mask over a model's tokens (CP-ViT, section 3.2).
 *
 * The class token is token 0. Patches follow in the order of their rank, and fill the graph's nodes
 * from node 0: the core first, and in each group the nodes of highest degree first. */
#ifndef PITH_MODEL_WIRING_H
#define PITH_MODEL_WIRING_H

#include "model/model.h"

/* Rewires the model as the options ask, and leaves what they do not name as it is. Nodes and core
 * of 0 mean the default graph, which always fits. */
pith_status wiring_apply(Model *model, const pith_wiring_options *options, uint64_t seed);

static inline bool is_wired(const Model *model) {
    return model->wiring.graph.nodes > 0;
}

static inline bool assigns_by(const Model *model, pith_assign assign) {
    return is_wired(model) && model->wiring.assign == assign;
}

typedef struct {
    uint32_t *bits; /* as Mask.bits; NULL for a dense model */
    size_t bytes;
    int core_patches;
    double connection_ratio; /* the share of ones */
} TokenMask;

pith_status wiring_mask(Arena *arena, const Model *model, TokenMask *mask);

#endif

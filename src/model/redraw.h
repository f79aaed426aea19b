/* Drawing one layer's weights: around 0, or by Hcore-Init. docs/hcore.md has the formulas. */
#ifndef PITH_MODEL_REDRAW_H
#define PITH_MODEL_REDRAW_H

#include "base/arena.h"
#include "graph/hypercore.h"
#include "pith/hcore.h"

/* The side of the plane of outputs that a filter is slid over, where the real one is unknown. The
 * mean core number hardly depends on it. */
enum { ASSUMED_PLANE = 8 };

enum { MAX_REDRAWN_SIDE = 64 };

#define OUTSIDE_THE_SCOPE "outside the scope"

/* Weights of [outputs, inputs, height, width]; a dense layer's last two are 1. */
typedef struct {
    const char *name;
    float *values;
    int outputs, inputs, height, width;
    int down, across; /* the filters' output positions; 0 where their windows do not overlap */
} LayerWeights;

static inline bool layer_slides(const LayerWeights *layer) {
    return layer->down > 0 && layer->height * layer->width > 1;
}

static inline int layer_fan_in(const LayerWeights *layer) {
    return layer->inputs * layer->height * layer->width;
}

static inline bool layer_in_scope(const LayerWeights *layer, pith_scope scope) {
    return scope == PITH_SCOPE_ALL || (scope == PITH_SCOPE_CONVOLUTIONS) == layer_slides(layer);
}

/* A layer has one hypergraph of each sign or, if it slides, one for each filter. */
size_t layer_hypergraphs(const LayerWeights *layer);
SignedWeights layer_hypergraph(const LayerWeights *layer, size_t index, float sign);

/* Normal weights around 0, with a variance of 2 / fan_in or of 2 / (fan_in + fan_out). */
void layer_draw_he(const LayerWeights *layer, uint64_t seed);
void layer_draw_glorot(const LayerWeights *layer, uint64_t seed);

/* Replaces finite weights, whatever the scope. The core numbers in `result` are in `arena`. */
pith_status layer_redraw(Arena *arena, const LayerWeights *layer,
                         const pith_redraw_options *options, uint64_t seed, pith_redrawn *result);

#endif

/* Drawing a whole model's layers: its convolutions and dense layers, the head among them. Each
 * layer that is drawn gets biases of zero. Norms and embeddings stay as they are. */
#ifndef PITH_MODEL_INITIALISE_H
#define PITH_MODEL_INITIALISE_H

#include "model/model.h"
#include "model/redraw.h"

/* `draw` is layer_draw_he or layer_draw_glorot. */
void model_draw_layers(Model *model, void (*draw)(const LayerWeights *, uint64_t), uint64_t seed);

typedef struct {
    pith_redrawn *layers;
    int count;
} RedrawnLayers;

/* Hcore-Init, for the layers in scope. What it found of each is in `arena`. */
pith_status model_redraw(Arena *arena, Model *model, const pith_redraw_options *options,
                         uint64_t seed, RedrawnLayers *redrawn);

#endif

/* The vision transformer, written once, as a program. */
#ifndef PITH_MODEL_VIT_H
#define PITH_MODEL_VIT_H

#include "model/model.h"
#include "program/program.h"

typedef struct {
    /* NONE: the program ends in the logits. OF_INPUTS: in one class's logit, and gives the patches'
     * importance. OF_WEIGHTS: in the loss. */
    Gradients gradients;
    const uint32_t *mask; /* from wiring_mask, in the back end's memory; NULL for none */
    float smoothing;      /* of the loss's labels */
} VitOptions;

/* Of the tokens that enter a fold: the class token's attention to each, and the node it joins. */
typedef struct {
    Tensor *attention, *nodes;
} VitFold;

/* The tensors that this program lacks are NULL. */
typedef struct {
    Program program;

    Tensor *pixels;
    Tensor *order; /* the tokens in the order of their nodes, unless attention ranks them */
    Tensor *labels, *loss_weights;

    Tensor *features, *logits, *losses;
    Tensor *class_attention, *importance; /* for each patch */
    VitFold folds[MAX_DEPTH];
} Vit;

/* Builds and derives the program; planning it is left to the caller, as is freeing it. */
pith_status vit_build(const Model *model, const Parameters *parameters, const VitOptions *options,
                      Vit *vit);

#endif

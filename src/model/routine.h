/* A model as a program, with the tensors through which it is used. */
#ifndef PITH_MODEL_ROUTINE_H
#define PITH_MODEL_ROUTINE_H

#include "model/model.h"
#include "program/program.h"

typedef struct {
    /* NONE: the program ends in the logits. OF_INPUTS: in one class's logit, and gives the patches'
     * importance. OF_WEIGHTS: in the loss. */
    Gradients gradients;
    const uint32_t *mask; /* from wiring_mask, in the back end's memory; NULL for none */
    float smoothing;      /* of the loss's labels */
} RoutineOptions;

/* Of the tokens that enter a fold: the class token's attention to each, and the node it joins. */
typedef struct {
    Tensor *attention, *nodes;
} FoldTensors;

/* The tensors that this program lacks are NULL. */
typedef struct {
    Program program;

    Tensor *pixels;
    Tensor *order; /* the tokens in the order of their nodes, unless attention ranks them */
    Tensor *labels, *loss_weights, *dropout_keys;

    Tensor *features, *logits, *losses;
    Tensor *class_attention, *importance; /* for each patch */
    FoldTensors folds[MAX_DEPTH];
} Routine;

/* Builds and derives the program; planning it is left to the caller, as is freeing it. */
pith_status routine_build(const Model *model, const Parameters *parameters,
                          const RoutineOptions *options, Routine *routine);

#endif

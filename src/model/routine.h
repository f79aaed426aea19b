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
    bool explains;        /* keep what model/evidence.h reads */
} RoutineOptions;

/* The tensors that this program lacks are NULL. */
typedef struct {
    Program program;

    Tensor *pixels;
    Tensor *order; /* the tokens in the order of their nodes, unless attention ranks them */
    Tensor *labels, *loss_weights, *dropout_keys;

    Tensor *features, *logits, *losses;
    Tensor *importance;       /* of each patch, by Eq. 4 */
    Tensor *ranked;           /* the order that attention gave the tokens, without folds */
    Tensor *nodes[MAX_DEPTH]; /* for each fold, the node that each of its tokens joins */
    Tensor *qkv[MAX_DEPTH];   /* of each block that gives evidence */
} Routine;

/* Builds and derives the program; planning it is left to the caller, as is freeing it. */
pith_status routine_build(const Model *model, const Parameters *parameters,
                          const RoutineOptions *options, Routine *routine);

#endif

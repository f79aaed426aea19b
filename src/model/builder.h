/* The words in which a family writes its network. */
#ifndef PITH_MODEL_BUILDER_H
#define PITH_MODEL_BUILDER_H

#include <stdio.h>

#include "model/routine.h"

typedef struct Builder {
    const Model *model;
    const Parameters *parameters;
    const RoutineOptions *options;
    Routine *routine;
    Program *program;
    ElementType act;
    char prefix[24]; /* of the names of this block's weights */

    /* A ViT's. Each norm adds the branch before it to the residual stream. */
    Tensor *stream, *branch;
    Parameter *layer_scale;

    int folds;                /* so far */
    Tensor *sizes, *key_bias; /* of the tokens, once they are folded */
} Builder;

static inline Parameter *parameter(const Builder *b, const char *layer, const char *part) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", b->prefix, layer, part);
    return parameters_find(b->parameters, name);
}

static inline Tensor *inner(Builder *b, ElementType type, int tokens, int width) {
    return program_tensor(b->program, TENSOR_INNER, type, tokens, width);
}

static inline Tensor *input(Builder *b, ElementType type, int tokens, int width) {
    return program_tensor(b->program, TENSOR_INPUT, type, tokens, width);
}

static inline Tensor *result(Builder *b, int tokens, int width) {
    return program_tensor(b->program, TENSOR_RESULT, TYPE_F32, tokens, width);
}

static inline Tensor *add(Builder *b, Op op) {
    program_add(b->program, op);
    return op.out[0];
}

static inline Tensor *linear(Builder *b, const char *name, Tensor *x, Tensor *y) {
    return add(b, (Op){OP_LINEAR,
                       {x},
                       {y},
                       .parameters = {parameter(b, name, ".weight"), parameter(b, name, ".bias")}});
}

/* `kind` is OP_PATCHES or OP_PIXELS. */
static inline Tensor *read_pixels(Builder *b, OpKind kind, Tensor *normalised) {
    const Model *model = b->model;
    b->routine->pixels = input(b, TYPE_U8, model->fit.height, 3 * model->fit.width);
    Op op = {kind, {b->routine->pixels}, {normalised}, .patch = model->shape.patch};
    memcpy(op.mean, model->mean, sizeof op.mean);
    memcpy(op.deviation, model->deviation, sizeof op.deviation);
    return add(b, op);
}

#endif

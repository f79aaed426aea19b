/* What each family of checkpoints calls a weight. */
#ifndef PITH_MODEL_TENSOR_NAMES_H
#define PITH_MODEL_TENSOR_NAMES_H

#include "model/source.h"

/* One file's way of naming. */
typedef struct {
    Family family;
    const char *backbone; /* the prefix of all but the head */
    bool renamed;         /* transformers: version 5's names. timm: the last norm is fc_norm */
} Naming;

/* The tensors that make up a weight, in the order of its rows: one, or q, k and v. */
typedef struct {
    int count;
    char names[3][128];
} TensorNames;

Naming naming_of(const Safetensors *file, Family family);
TensorNames naming_tensors(const Naming *naming, const Weight *weight);

/* Whether the tensor belongs to a part that has no say in the class token's features. */
bool naming_is_spare(const Naming *naming, const char *tensor, bool head_too);

#endif

/* Which weights a ViT has, and making one that has learnt nothing yet. */
#ifndef PITH_MODEL_ARCHITECTURE_H
#define PITH_MODEL_ARCHITECTURE_H

#include "model/model.h"

/* A dense ViT without a head, with random weights as timm draws them. `arch` is "vit-t16",
 * "vit-s16" or "vit-b16". A height or width of 0 is 224. On failure the model is empty. */
pith_status model_create(const char *arch, int height, int width, uint64_t seed, Model *model);

/* The same for any shape. */
pith_status model_from_shape(const VitShape *shape, int height, int width, uint64_t seed,
                             Model *model);

/* Gives the model a head of zeros for these classes; NULL `names` numbers them from 0. The weights
 * move, so do this before anything points at them. A failure leaves the model as it was. */
pith_status model_replace_head(Model *model, const char *const *names, int classes);

/* For those who fill a model themselves. */

/* PITH_UNSUPPORTED, naming `source`, for a shape outside the limits. */
pith_status architecture_check_shape(const VitShape *shape, const char *source);

/* Checks the model's shape and input size, then gives it weights of zero for those and for its
 * number of classes. `origin` must be set. */
pith_status architecture_allocate(Model *model);

/* Sets `classes` and copies their names. Where `names` or one of them is NULL, the index serves. */
pith_status architecture_name_classes(Model *model, const char *const *names, int classes);

#endif

/* The families of networks, and making one that has learnt nothing yet. */
#ifndef PITH_MODEL_ARCHITECTURE_H
#define PITH_MODEL_ARCHITECTURE_H

#include "model/model.h"
#include "model/source.h"

/* A network without a head, with random weights. `arch` is a name that --arch takes. A height or
 * width of 0 is that architecture's usual one. On failure the model is empty. */
pith_status model_create(const char *arch, int height, int width, uint64_t seed, Model *model);

/* The same for a ViT of any shape. */
pith_status model_from_shape(const VitShape *shape, int height, int width, uint64_t seed,
                             Model *model);

/* Gives the model a head of zeros for these classes; NULL `names` numbers them from 0. The weights
 * move, so do this before anything points at them. A failure leaves the model as it was. */
pith_status model_replace_head(Model *model, const char *const *names, int classes);

/* For those who fill a model themselves. */

/* As model_create. `described` has a kind, its shape, its usual size and an origin. */
pith_status model_create_as(Model described, int height, int width, uint64_t seed, Model *model);

/* Checks the model's shape and input size, then gives it weights of zero for those and for its
 * number of classes. `origin` must be set. */
pith_status architecture_allocate(Model *model);

/* Sets `classes` and copies their names. Where `names` or one of them is NULL, the index serves. */
pith_status architecture_name_classes(Model *model, const char *const *names, int classes);

/* For the families. */

/* A run of declarations that keeps its first failure. */
typedef struct {
    Weights *weights;
    char prefix[24];
    int layer;
    pith_status status;
} Declarer;

typedef struct {
    int rank, axes[4];
} Axes;

void declare(Declarer *to, const char *module, const char *leaf, WeightRole role, Axes shape);

/* A module's weight, and a bias for each of its outputs. */
void declare_module(Declarer *to, const char *module, WeightRole role, Axes shape);

/* PITH_UNSUPPORTED, naming `source`, unless `value` is a multiple of `multiple`, up to `most`. */
pith_status check_extent(const char *source, const char *what, int value, int multiple, int most);

struct Builder;

/* All that differs between families. The head, the loss, preprocessing and files are common. */
typedef struct {
    const char *name; /* in config.json */

    /* Sets the shape and the usual size, and `*is_known`, if `arch` is one of this family's. */
    pith_status (*read_name)(const char *arch, Model *model, bool *is_known);
    pith_status (*check_shape)(const Model *model, const char *source);
    pith_status (*check_size)(const Model *model);

    /* The weights before the head. It leaves `to->layer` at the head's. */
    void (*declare)(Declarer *to, const Model *model);
    pith_status (*draw)(Model *model, uint64_t seed);

    /* The operations from the pixels to the features, and a bound on their number. */
    void (*build)(struct Builder *builder);
    int (*count_ops)(const Model *model);
    int least_images; /* that should run at once, where an image is very little work */

    /* Its own keys of config.json: a new object, or NULL. Reading has the preprocessing already. */
    json_t *(*write_config)(const Model *model);
    pith_status (*read_config)(const Source *source, json_t *config, Model *model);
} Architecture;

const Architecture *architecture_of(const Model *model);

#endif

/* A network as it is stored: all that prediction needs, and no device. */
#ifndef PITH_MODEL_MODEL_H
#define PITH_MODEL_MODEL_H

#include "graph/graph.h"
#include "io/fit.h"
#include "pith/options.h"
#include "program/weights.h"

/* Limits, far above the models in use. */
enum {
    MAX_PATCHES = 16384,
    MAX_DEPTH = 64,
    MAX_WIDTH = 4096,
    MAX_HEAD_WIDTH = 128,
    MAX_CLASSES = 100000,
};

/* What the head reads. */
typedef enum {
    POOLING_CLASS,
    POOLING_MEAN,           /* of the patches, before the last norm: timm's "avg" */
    POOLING_CLASS_AND_MEAN, /* side by side, after it: DINOv2's classifier */
} Pooling;

typedef struct {
    int patch; /* its side, in pixels */
    int width, depth, heads;
    int hidden; /* the MLP's width */
    float norm_epsilon;
    bool layer_scale;
    bool antialiased_positions; /* resized as timm does it, not as transformers does */
    Pooling pooling;
} VitShape;

/* How attention is wired. A graph without nodes is the dense ViT, and then the rest is unused. */
typedef struct {
    Graph graph;        /* as graph_by_degree orders it, so ranked patches fill it from node 0 */
    pith_mask mask;     /* never DEFAULT */
    pith_assign assign; /* never DEFAULT */
    int dense_blocks;   /* the first blocks, which have no mask; attention ranks in the last one */
    int *order;         /* PITH_ASSIGN_SHARED: each patch's index, most important first */
} Wiring;

/* After a block's attention, this many tokens stay as they are, and the rest become that many. */
typedef struct {
    int block, core, periphery;
} Fold;

typedef struct {
    int count;
    Fold folds[MAX_DEPTH]; /* in order of depth, each to fewer tokens than the last */
} Folding;

enum { MAX_CONVOLUTIONS = 4, MAX_DENSE_LAYERS = 8 };

/* Convolutions with pooling and tanh, then dense layers with ReLU. An MLP has no convolutions. */
typedef struct {
    int channels; /* of the input: 3, or 1 for grey */
    int filter;   /* its side, in pixels */
    int convolutions, filters[MAX_CONVOLUTIONS];
    int dense_layers, widths[MAX_DENSE_LAYERS]; /* before the head */
    float dropout;                              /* of what the first dense layer reads */
} ConvnetShape;

/* What differs between the two is in their Architecture. */
typedef enum { MODEL_VIT, MODEL_CONVNET, MODEL_KINDS } ModelKind;

/* `Model model = {0};` is empty, and safe to free. */
typedef struct {
    Arena arena; /* owns all but the weights */
    ModelKind kind;
    VitShape shape;       /* all zero in a convnet, which has no patches, wiring or folding */
    ConvnetShape convnet; /* all zero in a ViT */
    Fit fit;              /* has the input's size */
    float mean[3], deviation[3]; /* of pixels that run from 0 to 1 */
    int classes;                 /* 0: no head */
    const char **class_names;
    Wiring wiring;
    Folding folding;
    const char *origin; /* the checkpoint or architecture that it began as */
    Weights weights;
} Model;

static inline bool has_patches(const Model *model) {
    return model->shape.patch > 0;
}

static inline int model_grid_rows(const Model *model) {
    return has_patches(model) ? model->fit.height / model->shape.patch : 0;
}

static inline int model_grid_columns(const Model *model) {
    return has_patches(model) ? model->fit.width / model->shape.patch : 0;
}

static inline int model_patches(const Model *model) {
    return model_grid_rows(model) * model_grid_columns(model);
}

/* The width of what the head reads. */
static inline int model_features(const Model *model) {
    if (model->kind == MODEL_CONVNET)
        return model->convnet.widths[model->convnet.dense_layers - 1];
    return model->shape.width * (model->shape.pooling == POOLING_CLASS_AND_MEAN ? 2 : 1);
}

void model_free(Model *model);

#endif

#include "model/architecture.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "ops/op.h"

enum { MAX_PATCH_SIDE = 64, MAX_HIDDEN = 8 * MAX_WIDTH };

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

static void declare(Declarer *to, const char *module, const char *leaf, WeightRole role,
                    Axes shape) {
    Weight weight = {.role = role, .layer = to->layer, .rank = shape.rank};
    memcpy(weight.shape, shape.axes, sizeof weight.shape);
    snprintf(weight.name, sizeof weight.name, "%s%s%s", to->prefix, module, leaf);
    if (to->status == PITH_OK)
        to->status = weights_declare(to->weights, weight);
}

/* A module's weight, and a bias for each of its outputs. */
static void declare_module(Declarer *to, const char *module, WeightRole role, Axes shape) {
    declare(to, module, ".weight", role, shape);
    declare(to, module, ".bias", WEIGHT_BIAS, (Axes){1, {shape.axes[0]}});
}

static void declare_block(Declarer *to, const VitShape *shape) {
    const int width = shape->width;
    const Axes vector = {1, {width}};
    declare_module(to, "norm1", WEIGHT_GAIN, vector);
    declare_module(to, "attn.qkv", WEIGHT_MATRIX, (Axes){2, {3 * width, width}});
    declare_module(to, "attn.proj", WEIGHT_MATRIX, (Axes){2, {width, width}});
    if (shape->layer_scale)
        declare(to, "ls1", ".gamma", WEIGHT_GAIN, vector);
    declare_module(to, "norm2", WEIGHT_GAIN, vector);
    declare_module(to, "mlp.fc1", WEIGHT_MATRIX, (Axes){2, {shape->hidden, width}});
    declare_module(to, "mlp.fc2", WEIGHT_MATRIX, (Axes){2, {width, shape->hidden}});
    if (shape->layer_scale)
        declare(to, "ls2", ".gamma", WEIGHT_GAIN, vector);
}

/* The head comes last, so that the others' offsets do not depend on it. */
static pith_status allocate_weights(const Model *model, int classes, int features,
                                    Weights *weights) {
    const VitShape *shape = &model->shape;
    const int width = shape->width;
    Declarer to = {.weights = weights};
    declare(&to, "cls_token", "", WEIGHT_EMBEDDING, (Axes){3, {1, 1, width}});
    declare(&to, "pos_embed", "", WEIGHT_EMBEDDING,
            (Axes){3, {1, model_patches(model) + 1, width}});
    declare_module(&to, "patch_embed.proj", WEIGHT_MATRIX,
                   (Axes){4, {width, 3, shape->patch, shape->patch}});
    for (to.layer = 1; to.layer <= shape->depth; to.layer++) {
        snprintf(to.prefix, sizeof to.prefix, "blocks.%d.", to.layer - 1);
        declare_block(&to, shape);
    }
    to.prefix[0] = '\0';
    declare_module(&to, "norm", WEIGHT_GAIN, (Axes){1, {width}});
    if (classes)
        declare_module(&to, "head", WEIGHT_HEAD, (Axes){2, {classes, features}});
    TRY(to.status);
    return weights_allocate(weights);
}

static pith_status check_extent(const char *source, const char *what, int value, int multiple,
                                int most) {
    if (value < multiple || value > most)
        return FAIL(PITH_UNSUPPORTED, "%s: its %s is %d, and Pith runs %d to %d; use another model",
                    source, what, value, multiple, most);
    if (value % multiple)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its %s is %d, and Pith runs multiples of %d; use another model", source,
                    what, value, multiple);
    return PITH_OK;
}

pith_status architecture_check_shape(const VitShape *shape, const char *source) {
    TRY(check_extent(source, "patch size", shape->patch, 1, MAX_PATCH_SIDE));
    TRY(check_extent(source, "depth", shape->depth, 1, MAX_DEPTH));
    TRY(check_extent(source, "width", shape->width, WIDTH_MULTIPLE, MAX_WIDTH));
    TRY(check_extent(source, "MLP's width", shape->hidden, WIDTH_MULTIPLE, MAX_HIDDEN));
    if (shape->heads < 1 || shape->width % shape->heads)
        return FAIL(PITH_UNSUPPORTED, "%s: %d heads do not divide a width of %d; use another model",
                    source, shape->heads, shape->width);
    if (!(shape->norm_epsilon > 0 && shape->norm_epsilon < 1))
        return FAIL(PITH_UNSUPPORTED, "%s: its LayerNorm's epsilon, %g, is not between 0 and 1",
                    source, shape->norm_epsilon);
    return check_extent(source, "heads' width", shape->width / shape->heads, WIDTH_MULTIPLE,
                        MAX_HEAD_WIDTH);
}

static pith_status check_side(int side, int patch) {
    if (side < patch)
        return FAIL(PITH_BAD_OPTION, "--size %d: less than one patch of this model; use %d or more",
                    side, patch);
    const int below = side - side % patch;
    if (below != side)
        return FAIL(PITH_BAD_OPTION,
                    "--size %d: not a multiple of this model's %d-pixel patches; use %d or %lld",
                    side, patch, below, (long long)below + patch);
    return PITH_OK;
}

static pith_status check_size(const Model *model) {
    TRY(check_side(model->fit.height, model->shape.patch));
    TRY(check_side(model->fit.width, model->shape.patch));
    const long long patches = (long long)model_grid_rows(model) * model_grid_columns(model);
    if (patches > MAX_PATCHES)
        return FAIL(PITH_BAD_OPTION,
                    "--size %dx%d: that is %lld patches, and the limit is %d; use a smaller size",
                    model->fit.height, model->fit.width, patches, MAX_PATCHES);
    return PITH_OK;
}

pith_status architecture_allocate(Model *model) {
    TRY(architecture_check_shape(&model->shape, model->origin));
    TRY(check_size(model));
    return allocate_weights(model, model->classes, model_features(model), &model->weights);
}

static pith_status check_classes(const Model *model, int classes) {
    if (classes < 0 || classes > MAX_CLASSES)
        return FAIL(PITH_BAD_INPUT, "%s: a head for %d classes is past the limit of %d",
                    model->origin, classes, MAX_CLASSES);
    return PITH_OK;
}

pith_status architecture_name_classes(Model *model, const char *const *names, int classes) {
    TRY(check_classes(model, classes));
    const char **copies;
    TRY_NEW(&model->arena, copies, classes);
    for (int i = 0; i < classes; i++)
        TRY_SET(copies[i], names && names[i] ? arena_format(&model->arena, "%s", names[i])
                                             : arena_format(&model->arena, "%d", i));
    model->class_names = copies;
    model->classes = classes;
    return PITH_OK;
}

pith_status model_replace_head(Model *model, const char *const *names, int classes) {
    TRY(check_classes(model, classes));
    Weights weights = {0};
    pith_status status = allocate_weights(model, classes, model->shape.width, &weights);
    if (status == PITH_OK)
        status = architecture_name_classes(model, names, classes);
    if (status != PITH_OK) {
        weights_free(&weights);
        return status;
    }
    const Weight *head = weights_find(&weights, "head.weight");
    memcpy(weights.values, model->weights.values,
           (head ? head->offset : weights.floats) * sizeof(float));
    weights_free(&model->weights);
    model->weights = weights;
    if (model->shape.pooling == POOLING_CLASS_AND_MEAN) /* which is slower, and timm lacks */
        model->shape.pooling = POOLING_CLASS;
    return PITH_OK;
}

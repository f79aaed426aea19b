#include "model/architecture.h"

#include <stdio.h>
#include <string.h>

#include "model/convnet.h"
#include "model/vit.h"

const Architecture *architecture_of(const Model *model) {
    static const Architecture vit = {
        "vit",
        .read_name = vit_read_name,
        .check_shape = vit_check_shape,
        .check_size = vit_check_size,
        .declare = vit_declare,
        .draw = vit_draw,
        .count_ops = vit_count_ops,
        .build = vit_build,
        .write_config = vit_write_config,
        .read_config = vit_read_config,
    };
    static const Architecture convnet = {
        "convnet",
        .read_name = convnet_read_name,
        .check_shape = convnet_check_shape,
        .check_size = convnet_check_size,
        .declare = convnet_declare,
        .draw = convnet_draw,
        .count_ops = convnet_count_ops,
        .build = convnet_build,
        .write_config = convnet_write_config,
        .read_config = convnet_read_config,
        .least_images = 256,
    };
    return model->kind == MODEL_CONVNET ? &convnet : &vit;
}

void declare(Declarer *to, const char *module, const char *leaf, WeightRole role, Axes shape) {
    Weight weight = {.role = role, .layer = to->layer, .rank = shape.rank};
    memcpy(weight.shape, shape.axes, sizeof weight.shape);
    snprintf(weight.name, sizeof weight.name, "%s%s%s", to->prefix, module, leaf);
    if (to->status == PITH_OK)
        to->status = weights_declare(to->weights, weight);
}

void declare_module(Declarer *to, const char *module, WeightRole role, Axes shape) {
    declare(to, module, ".weight", role, shape);
    declare(to, module, ".bias", WEIGHT_BIAS, (Axes){1, {shape.axes[0]}});
}

/* The head comes last, so that the others' offsets do not depend on it. */
static pith_status allocate_weights(const Model *model, int classes, Weights *weights) {
    Declarer to = {.weights = weights};
    architecture_of(model)->declare(&to, model);
    if (classes)
        declare_module(&to, "head", WEIGHT_FP32_MATRIX,
                       (Axes){2, {classes, model_features(model)}});
    TRY(to.status);
    return weights_allocate(weights);
}

pith_status check_extent(const char *source, const char *what, int value, int multiple, int most) {
    if (value < multiple || value > most)
        return FAIL(PITH_UNSUPPORTED, "%s: its %s is %d, and Pith runs %d to %d; use another model",
                    source, what, value, multiple, most);
    if (value % multiple)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its %s is %d, and Pith runs multiples of %d; use another model", source,
                    what, value, multiple);
    return PITH_OK;
}

pith_status architecture_allocate(Model *model) {
    TRY(architecture_of(model)->check_shape(model, model->origin));
    TRY(architecture_of(model)->check_size(model));
    return allocate_weights(model, model->classes, &model->weights);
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
    Model after = *model;
    if (after.shape.pooling == POOLING_CLASS_AND_MEAN) /* which is slower, and timm lacks */
        after.shape.pooling = POOLING_CLASS;
    Weights weights = {0};
    pith_status status = allocate_weights(&after, classes, &weights);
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
    model->shape = after.shape;
    return PITH_OK;
}

pith_status model_create_as(Model described, int height, int width, uint64_t seed, Model *model) {
    *model = described;
    model->fit = (Fit){.height = height ? height : described.fit.height,
                       .width = width ? width : described.fit.width,
                       .filter = FILTER_BICUBIC,
                       .mode = FIT_SQUASH,
                       .crop_share = 1};
    for (int channel = 0; channel < 3; channel++)
        model->mean[channel] = model->deviation[channel] = 0.5F;
    model->origin = arena_format(&model->arena, "%s", described.origin);
    pith_status status = model->origin ? architecture_allocate(model) : PITH_NO_MEMORY;
    if (status == PITH_OK)
        status = architecture_of(model)->draw(model, seed);
    if (status != PITH_OK)
        model_free(model);
    return status;
}

pith_status model_create(const char *arch, int height, int width, uint64_t seed, Model *model) {
    *model = (Model){0};
    for (ModelKind kind = 0; kind < MODEL_KINDS; kind++) {
        Model described = {.kind = kind, .origin = arch};
        bool is_known = false;
        TRY(architecture_of(&described)->read_name(arch, &described, &is_known));
        if (is_known)
            return model_create_as(described, height, width, seed, model);
    }
    return FAIL(PITH_BAD_OPTION,
                "--arch %s: no such architecture; use vit-t16, vit-s16, vit-b16, lenet, "
                "lenet-mnist or mlp",
                arch);
}

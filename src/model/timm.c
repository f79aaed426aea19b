/* timm's configuration. It gives an architecture's name and changes to its arguments; the rest is
 * in timm's source (models/vision_transformer.py and deit.py), and so in the tables here. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/centre_crop.h"
#include "model/source.h"

enum { IMAGENET_CLASSES = 1000 };

static const struct {
    const char *name;
    int width, depth, heads;
} SIZES[] = {
    {"tiny", 192, 12, 3},  {"small", 384, 12, 6},   {"medium", 512, 12, 8},
    {"base", 768, 12, 12}, {"large", 1024, 24, 16}, {"huge", 1280, 32, 16},
};

/* Arguments that are read below, or that do not change a trained network's answers. */
static const char *const KNOWN_ARGUMENTS[] = {
    "img_size",       "patch_size",      "embed_dim",        "depth",
    "num_heads",      "mlp_ratio",       "init_values",      "qkv_bias",
    "no_embed_class", "global_pool",     "fc_norm",          "num_classes",
    "drop_rate",      "pos_drop_rate",   "patch_drop_rate",  "proj_drop_rate",
    "attn_drop_rate", "drop_path_rate",  "weight_init",      "fix_init",
    "use_naflex",     "dynamic_img_pad", "dynamic_img_size", "pool_include_prefix",
};

/* Arguments that are accepted at these values only. */
static const char PLAIN_ARGUMENTS[] =
    "{\"in_chans\": 3, \"class_token\": true, \"reg_tokens\": 0, \"pos_embed\": \"learn\","
    " \"pre_norm\": false, \"final_norm\": true, \"qk_norm\": false, \"proj_bias\": true,"
    " \"scale_attn_norm\": false, \"scale_mlp_norm\": false, \"act_layer\": \"gelu\","
    " \"norm_layer\": \"layernorm\"}";

static bool is_among(const char *text, const char *const *list, size_t count) {
    while (count > 0 && strcmp(text, list[count - 1]) != 0)
        count--;
    return count > 0;
}

/* Takes only names such as vit_small_patch16_224, since any further word means another network. */
static bool read_name(const char *name, VitShape *shape, Layout *layout) {
    static const char *const families[] = {"vit", "deit", "deit3"};
    static const char *const endings[] = {"224", "384", "dinov2"};
    char family[8], size[8], patch[3], ending[8];
    if (sscanf(name, "%7[^_]_%7[^_]_patch%2[0-9]_%7s", family, size, patch, ending) != 4 ||
        !is_among(family, families, COUNT_OF(families)) ||
        !is_among(ending, endings, COUNT_OF(endings)))
        return false;
    layout->no_class_position = strcmp(family, "deit3") == 0;
    for (size_t i = 0; i < COUNT_OF(SIZES); i++)
        if (strcmp(size, SIZES[i].name) == 0) {
            *shape = (VitShape){
                .patch = (int)strtol(patch, NULL, 10),
                .width = SIZES[i].width,
                .depth = SIZES[i].depth,
                .heads = SIZES[i].heads,
                .norm_epsilon = 1e-6F,
                .layer_scale = layout->no_class_position || strcmp(ending, "dinov2") == 0,
                .antialiased_positions = true,
            };
            return true;
        }
    return false;
}

static pith_status check_arguments(const Source *source, json_t *arguments) {
    json_t *plain, *value;
    TRY(json_parse(PLAIN_ARGUMENTS, strlen(PLAIN_ARGUMENTS), 0, &plain, NULL));
    pith_status status = PITH_OK;
    const char *key;
    json_object_foreach(arguments, key, value) {
        if (status == PITH_OK && !json_is_null(value) &&
            !is_among(key, KNOWN_ARGUMENTS, COUNT_OF(KNOWN_ARGUMENTS)) &&
            !json_equal(value, json_object_get(plain, key)))
            status = source_refuse(source, key, value);
    }
    json_decref(plain);
    return status;
}

static pith_status read_arguments(const Source *source, json_t *arguments, VitShape *shape,
                                  Layout *layout) {
    TRY(check_arguments(source, arguments));
    TRY(source_size(source, arguments, "img_size", &layout->height, &layout->width));
    TRY(source_side(source, arguments, "patch_size", &shape->patch));
    TRY(source_integer(source, arguments, "embed_dim", &shape->width));
    TRY(source_integer(source, arguments, "depth", &shape->depth));
    TRY(source_integer(source, arguments, "num_heads", &shape->heads));
    shape->hidden = source_hidden_width(shape->width, json_number_at(arguments, "mlp_ratio", 4));
    const json_t *scale = json_object_get(arguments, "init_values");
    if (scale)
        shape->layer_scale = json_number_value(scale) != 0;
    const json_t *no_position = json_object_get(arguments, "no_embed_class");
    if (no_position)
        layout->no_class_position = json_is_true(no_position);
    layout->no_qkv_bias = json_is_false(json_object_get(arguments, "qkv_bias"));
    return PITH_OK;
}

static pith_status read_input_size(const Source *source, json_t *pretrained, Layout *layout) {
    json_t *size = json_object_get(pretrained, "input_size");
    int channels;
    if (json_unpack(size, "[iii!]", &channels, &layout->height, &layout->width) != 0 ||
        channels != 3 || layout->height < 1 || layout->width < 1)
        return source_refuse(source, "input_size", size);
    return PITH_OK;
}

/* The defaults are those of timm.data.resolve_data_config. */
static pith_status read_preprocessing(const Source *source, const json_t *pretrained,
                                      Model *model) {
    const char *filter = json_text_at(pretrained, "interpolation", "bicubic");
    const char *mode = json_text_at(pretrained, "crop_mode", "center");
    Fit *fit = &model->fit;
    fit->filter = strcmp(filter, "bilinear") == 0 ? FILTER_BILINEAR : FILTER_BICUBIC;
    if (fit->filter == FILTER_BICUBIC && strcmp(filter, "bicubic") != 0)
        source_notice_fit(source, "another filter", "bicubic");
    fit->crop_share = json_number_at(pretrained, "crop_pct", 0.875);
    fit->mode = strcmp(mode, "squash") == 0 && fit->crop_share == 1 ? FIT_SQUASH : FIT_CROP_TIMM;
    if (fit->mode == FIT_CROP_TIMM && strcmp(mode, "center") != 0)
        source_notice_fit(source, "squashing or padding before its crop", "a plain centre crop");
    memcpy(model->mean, (float[])IMAGENET_MEAN, sizeof model->mean);
    memcpy(model->deviation, (float[])IMAGENET_DEVIATION, sizeof model->deviation);
    TRY(source_channels(source, pretrained, "mean", model->mean));
    return source_channels(source, pretrained, "std", model->deviation);
}

static pith_status read_head(const Source *source, const json_t *config, const json_t *pretrained,
                             Model *model, Layout *layout) {
    const json_t *arguments = json_object_get(config, "model_args");
    const char *pool =
        json_text_at(arguments, "global_pool", json_text_at(config, "global_pool", "token"));
    if (strcmp(pool, "avg") == 0 && !json_is_false(json_object_get(arguments, "fc_norm")) &&
        !json_is_true(json_object_get(arguments, "pool_include_prefix")))
        model->shape.pooling = POOLING_MEAN;
    else
        layout->unknown_pooling = strcmp(pool, "token") != 0;
    if (layout->unknown_pooling)
        return PITH_OK;
    int classes = IMAGENET_CLASSES;
    TRY(source_integer(source, pretrained, "num_classes", &classes));
    TRY(source_integer(source, config, "num_classes", &classes));
    TRY(source_integer(source, arguments, "num_classes", &classes));
    const json_t *names = json_object_get(config, "label_names");
    if (!names)
        names = json_object_get(pretrained, "label_names");
    if (!names)
        names = json_object_get(pretrained, "labels");
    layout->unnamed_imagenet_classes = !names && classes == IMAGENET_CLASSES; /* as timm guesses */
    return source_name_classes(names, classes, model);
}

pith_status timm_describe(const Source *source, const json_t *config, Model *model,
                          Layout *layout) {
    json_t *pretrained = json_object_get(config, "pretrained_cfg");
    if (!pretrained) /* older files have its keys at the top */
        pretrained = (json_t *)config;
    if (!read_name(json_text_at(config, "architecture", ""), &model->shape, layout))
        return source_refuse(source, "architecture", json_object_get(config, "architecture"));
    TRY(read_input_size(source, pretrained, layout));
    TRY(read_arguments(source, json_object_get(config, "model_args"), &model->shape, layout));
    model->fit.height = layout->height;
    model->fit.width = layout->width;
    TRY(read_preprocessing(source, pretrained, model));
    return read_head(source, config, pretrained, model, layout);
}

static json_t *arguments_of(const Model *model) {
    const VitShape *shape = &model->shape;
    double ratio = (double)shape->hidden / shape->width;
    if (source_hidden_width(shape->width, ratio) < shape->hidden)
        ratio = nextafter(ratio, INFINITY);
    return json_pack("{s:[ii], s:i, s:i, s:i, s:i, s:f, s:o*, s:s*}", "img_size", model->fit.height,
                     model->fit.width, "patch_size", shape->patch, "embed_dim", shape->width,
                     "depth", shape->depth, "num_heads", shape->heads, "mlp_ratio", ratio,
                     "init_values", shape->layer_scale ? json_real(1) : NULL, "global_pool",
                     shape->pooling == POOLING_MEAN ? "avg" : NULL);
}

static json_t *pretrained_of(const Model *model) {
    const Fit *fit = &model->fit;
    const float *mean = model->mean, *deviation = model->deviation;
    const bool squash = !crops_centre(fit);
    return json_pack("{s:[iii], s:b, s:s, s:f, s:s, s:[fff], s:[fff], s:s, s:s}", "input_size", 3,
                     fit->height, fit->width, "fixed_input_size", true, "interpolation",
                     fit->filter == FILTER_BILINEAR ? "bilinear" : "bicubic", "crop_pct",
                     squash ? 1 : fit->crop_share, "crop_mode", squash ? "squash" : "center",
                     "mean", mean[0], mean[1], mean[2], "std", deviation[0], deviation[1],
                     deviation[2], "first_conv", "patch_embed.proj", "classifier", "head");
}

json_t *timm_keys(const Model *model) {
    /* The arguments override all that the name implies, so its size is only for the reader. */
    const int width = model->shape.width;
    const char *size = width <= 192 ? "tiny" : width <= 384 ? "small" : "base";
    /* timm knows no "cp_vit_", and so cannot run a masked or folded model as a plain one. */
    const Pooling pooling = model->shape.pooling;
    const bool is_plain =
        !model->wiring.graph.nodes && !model->folding.count && pooling != POOLING_CLASS_AND_MEAN;
    json_t *name = json_sprintf("%svit_%s_patch16_224", is_plain ? "" : "cp_", size);
    return json_pack("{s:o, s:i, s:i, s:s, s:o, s:o}", "architecture", name, "num_classes",
                     model->classes, "num_features", width, "global_pool",
                     pooling == POOLING_MEAN ? "avg" : "token", "model_args", arguments_of(model),
                     "pretrained_cfg", pretrained_of(model));
}

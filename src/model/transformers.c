/* The configurations of transformers' ViT and DINOv2, and of their image processors. A file may
 * leave out what has its default value, so the defaults here are the library's. */
#include <string.h>

#include "base/numbers.h"
#include "model/source.h"

enum { PILLOW_BILINEAR = 2, PILLOW_BICUBIC = 3, USUAL_SIZE = 224 };

typedef struct {
    const char *name; /* how the names of its classes begin */
    int resample;
    int size;
    bool keeps_shape; /* a single number is the shortest edge's size, not both sides' */
    bool crops;
    float mean[3], deviation[3];
} Processor;

static const Processor VIT = {
    "ViT", PILLOW_BILINEAR, 224, false, false, {0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
static const Processor DEIT = {
    "DeiT", PILLOW_BICUBIC, 256, false, true, {0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
static const Processor BIT = {"Bit",
                              PILLOW_BICUBIC,
                              224,
                              true,
                              true,
                              {0.48145466F, 0.4578275F, 0.40821073F},
                              {0.26862954F, 0.26130258F, 0.27577711F}};
/* Not a class's defaults, but the settings that DINOv2 was published with. */
static const Processor DINOV2 = {"Bit",         PILLOW_BICUBIC,    256, true, true,
                                 IMAGENET_MEAN, IMAGENET_DEVIATION};

static bool flag_at(const json_t *object, const char *key, bool fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

static pith_status choose_processor(const Source *source, const json_t *settings,
                                    const Layout *layout, Processor *processor) {
    const bool dinov2 = layout->family == FAMILY_TRANSFORMERS_DINOV2;
    if (!settings) {
        *processor = dinov2 ? DINOV2 : VIT;
        monitor_notice(source->monitor,
                       "%s: it has no preprocessor_config.json, so images are "
                       "prepared as for the published %s",
                       source->name, dinov2 ? "DINOv2" : "ViT");
        return PITH_OK;
    }
    const char *type = json_text_at(
        settings, "image_processor_type",
        json_text_at(settings, "feature_extractor_type", dinov2 ? BIT.name : VIT.name));
    const Processor *const known[] = {&VIT, &DEIT, &BIT};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncmp(type, known[i]->name, strlen(known[i]->name)) == 0) {
            *processor = *known[i];
            return PITH_OK;
        }
    return FAIL(PITH_UNSUPPORTED,
                "%s: Pith does not know its image processor, %s; save a "
                "ViTImageProcessor or BitImageProcessor with it",
                source->name, type);
}

/* On entry `fit` has the size of the stored positions. */
static pith_status read_geometry(const Source *source, const json_t *settings,
                                 const Processor *processor, Fit *fit) {
    if (!flag_at(settings, "do_resize", settings || processor->crops))
        return PITH_OK;
    const json_t *size = json_object_get(settings, "size");
    const bool keeps_shape = json_is_object(size)
                                 ? json_is_number(json_object_get(size, "shortest_edge"))
                                 : processor->keeps_shape && !json_is_array(size);
    int height = processor->size, width = processor->size;
    if (keeps_shape && json_is_object(size))
        TRY(source_size(source, size, "shortest_edge", &height, &width));
    else
        TRY(source_size(source, settings, "size", &height, &width));

    fit->height = height;
    fit->width = width;
    const bool crops = flag_at(settings, "do_center_crop", processor->crops);
    if (crops) {
        fit->height = fit->width = USUAL_SIZE;
        TRY(source_size(source, settings, "crop_size", &fit->height, &fit->width));
    }
    if (!keeps_shape && fit->height == height && fit->width == width)
        return PITH_OK;
    fit->mode = FIT_CROP_TRANSFORMERS;
    fit->crop_share = (double)MIN(fit->height, fit->width) / MIN(height, width);
    if (!keeps_shape || !crops)
        source_notice_fit(source, crops ? "squashing before its crop" : "no crop",
                          "a plain centre crop");
    return PITH_OK;
}

/* Pith always divides by 255, so another factor moves into the mean and deviation. */
static pith_status read_colours(const Source *source, const json_t *settings, Processor processor,
                                Model *model) {
    TRY(source_channels(source, settings, "image_mean", processor.mean));
    TRY(source_channels(source, settings, "image_std", processor.deviation));
    const bool normalises = flag_at(settings, "do_normalize", true);
    const double white = flag_at(settings, "do_rescale", true)
                             ? 255 * json_number_at(settings, "rescale_factor", 1 / 255.0)
                             : 255;
    for (int channel = 0; channel < 3; channel++) {
        model->mean[channel] = (float)((normalises ? processor.mean[channel] : 0) / white);
        model->deviation[channel] =
            (float)((normalises ? processor.deviation[channel] : 1) / white);
    }
    return PITH_OK;
}

/* `settings` is NULL for a checkpoint without a processor. */
static pith_status read_processor(const Source *source, const json_t *settings,
                                  const Layout *layout, Model *model) {
    Processor processor;
    TRY(choose_processor(source, settings, layout, &processor));
    TRY(source_integer(source, settings, "resample", &processor.resample));
    if (processor.resample != PILLOW_BILINEAR && processor.resample != PILLOW_BICUBIC)
        source_notice_fit(source, "another filter", "bicubic");
    model->fit = (Fit){
        .height = layout->height,
        .width = layout->width,
        .filter = processor.resample == PILLOW_BILINEAR ? FILTER_BILINEAR : FILTER_BICUBIC,
        .mode = FIT_SQUASH,
        .crop_share = 1,
    };
    TRY(read_geometry(source, settings, &processor, &model->fit));
    return read_colours(source, settings, processor, model);
}

static pith_status read_preprocessing(const Source *source, const Layout *layout, Model *model) {
    Path path;
    json_t *settings = NULL;
    TRY(source_find(source, "preprocessor_config.json", &path));
    if (*path.text)
        TRY(json_read(path.text, &settings));
    const pith_status status = read_processor(source, settings, layout, model);
    json_decref(settings);
    return status;
}

static pith_status read_shape(const Source *source, const json_t *config, bool dinov2,
                              VitShape *shape) {
    *shape = (VitShape){
        .patch = dinov2 ? 14 : 16,
        .width = 768,
        .depth = 12,
        .heads = 12,
        .hidden = 3072,
        .norm_epsilon = (float)json_number_at(config, "layer_norm_eps", dinov2 ? 1e-6 : 1e-12),
        .layer_scale = dinov2,
    };
    TRY(source_side(source, config, "patch_size", &shape->patch));
    TRY(source_integer(source, config, "hidden_size", &shape->width));
    TRY(source_integer(source, config, "num_hidden_layers", &shape->depth));
    TRY(source_integer(source, config, "num_attention_heads", &shape->heads));
    if (!dinov2)
        return source_integer(source, config, "intermediate_size", &shape->hidden);
    shape->hidden = source_hidden_width(shape->width, json_number_at(config, "mlp_ratio", 4));
    return PITH_OK;
}

static pith_status check_plain(const Source *source, const json_t *config) {
    const char *type = json_text_at(config, "model_type", "");
    const char *odd = NULL;
    if (strcmp(type, "vit") != 0 && strcmp(type, "dinov2") != 0)
        odd = "model_type";
    else if (strcmp(json_text_at(config, "hidden_act", "gelu"), "gelu") != 0)
        odd = "hidden_act";
    else if (json_number_at(config, "num_channels", 3) != 3)
        odd = "num_channels";
    else if (flag_at(config, "use_swiglu_ffn", false))
        odd = "use_swiglu_ffn";
    return odd ? source_refuse(source, odd, json_object_get(config, odd)) : PITH_OK;
}

static pith_status read_head(const Source *source, const json_t *config, Model *model,
                             Layout *layout) {
    const char *class =
        json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    if (!class || !strstr(class, "ForImageClassification"))
        return PITH_OK;
    if (layout->family == FAMILY_TRANSFORMERS_DINOV2)
        model->shape.pooling = POOLING_CLASS_AND_MEAN;
    const json_t *names = json_object_get(config, "id2label");
    int classes = json_is_object(names) ? (int)json_object_size(names) : 2;
    TRY(source_integer(source, config, "num_labels", &classes));
    return source_name_classes(names, classes, model);
}

pith_status transformers_describe(const Source *source, const json_t *config, Model *model,
                                  Layout *layout) {
    TRY(check_plain(source, config));
    const bool dinov2 = strcmp(json_text_at(config, "model_type", ""), "dinov2") == 0;
    *layout = (Layout){.family = dinov2 ? FAMILY_TRANSFORMERS_DINOV2 : FAMILY_TRANSFORMERS_VIT,
                       .height = USUAL_SIZE,
                       .width = USUAL_SIZE,
                       .no_qkv_bias = !flag_at(config, "qkv_bias", true)};
    TRY(source_size(source, config, "image_size", &layout->height, &layout->width));
    TRY(read_shape(source, config, dinov2, &model->shape));
    TRY(read_head(source, config, model, layout));
    return read_preprocessing(source, layout, model);
}

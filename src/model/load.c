/* Loading reads the configuration first, so that a model that Pith cannot run, or a wrong size, is
 * refused before its weights are downloaded. */
#include <math.h>
#include <string.h>

#include "base/rank.h"
#include "io/centre_crop.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "model/config.h"
#include "model/folding.h"
#include "model/resample.h"

typedef struct {
    Arena scratch;
    Source source;
    HubModel hub;
    json_t *config;
    Safetensors file;
    Layout layout;
    bool leaves_matrices;
} Loader;

static pith_status open_source(Loader *loader) {
    const char *name = loader->source.name;
    if (is_folder(name))
        return PITH_OK;
    if (is_file(name))
        return FAIL(PITH_BAD_INPUT,
                    "%s: a file, not a model; give the folder that holds " CONFIG_FILE
                    " and " WEIGHTS_FILE,
                    name);
    if (!hub_is_name(name))
        return FAIL(PITH_BAD_INPUT,
                    "%s: no such folder; give a model's folder, or a Hugging Face "
                    "name as OWNER/NAME",
                    name);
    loader->source.hub = &loader->hub;
    return hub_open(name, loader->source.monitor, &loader->hub);
}

static pith_status read_config(Loader *loader) {
    const Source *source = &loader->source;
    Path path;
    TRY(source_find(source, CONFIG_FILE, &path));
    if (*path.text)
        return json_read(path.text, &loader->config);
    if (source->hub)
        return FAIL(PITH_BAD_INPUT,
                    "%s: no such folder, and no such model on the hub (HTTP 404); "
                    "check the name",
                    source->name);
    return FAIL(PITH_BAD_INPUT,
                "%s: not a model's folder, as it has no " CONFIG_FILE
                "; give one that Pith, timm or transformers saved",
                source->name);
}

static pith_status open_weights(Loader *loader) {
    if (loader->file.header)
        return PITH_OK;
    Path path;
    TRY(source_find(&loader->source, WEIGHTS_FILE, &path));
    if (!*path.text)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it has no " WEIGHTS_FILE ", and Pith never runs a pickle "
                    "such as pytorch_model.bin; save the weights as one safetensors file",
                    loader->source.name);
    return safetensors_open(path.text, &loader->file);
}

/* See CONFIG_COPY_KEY. */
static pith_status replace_stale_config(Loader *loader) {
    const char *copy = json_text_at(loader->file.metadata, CONFIG_COPY_KEY, NULL);
    const char *stamp = json_text_at(loader->config, CONFIG_STAMP_KEY, NULL);
    if (!copy || !stamp || strcmp(stamp, config_stamp(copy).text) == 0)
        return PITH_OK;
    json_decref(loader->config);
    TRY(json_parse(copy, strlen(copy), 0, &loader->config, NULL));
    if (!loader->config)
        return FAIL(PITH_BAD_INPUT, "%s: its metadata is damaged; restore the file",
                    loader->file.path);
    monitor_notice(loader->source.monitor,
                   "%s: " CONFIG_FILE " is from another save than the "
                   "weights, so the configuration stored with them is used",
                   loader->source.name);
    return PITH_OK;
}

static pith_status describe(Loader *loader, Model *model) {
    const Source *source = &loader->source;
    if (json_object_get(loader->config, "format_version")) {
        TRY(config_check_version(source, loader->config));
        TRY(open_weights(loader));
        TRY(replace_stale_config(loader));
        return config_describe(source, loader->config, model, &loader->layout);
    }
    if (json_object_get(loader->config, "architecture"))
        return timm_describe(source, loader->config, model, &loader->layout);
    return transformers_describe(source, loader->config, model, &loader->layout);
}

static pith_status check_description(const Loader *loader, const Model *model) {
    const char *name = loader->source.name;
    TRY(architecture_of(model)->check_shape(model, name));
    if (loader->layout.height < model->shape.patch || loader->layout.width < model->shape.patch)
        return FAIL(PITH_BAD_INPUT, "%s: its image size is less than a patch; correct it", name);
    const int patch = model->shape.patch; /* the stored size is used even under another --size */
    if (patch > 0 &&
        (int64_t)(loader->layout.height / patch) * (loader->layout.width / patch) > MAX_PATCHES)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its image size is past the limit of %d patches; use another model", name,
                    MAX_PATCHES);
    if (centre_crop_check(&model->fit) != PITH_OK)
        return FAIL(PITH_UNSUPPORTED, "%s: %s", name, pith_error_message());
    for (int channel = 0; channel < 3; channel++)
        if (!isfinite(model->mean[channel]) || !isnormal(model->deviation[channel]))
            return FAIL(PITH_BAD_INPUT,
                        "%s: its mean or std cannot normalise pixels; correct its "
                        "configuration",
                        name);
    return PITH_OK;
}

/* Treats the ranks as a picture of importance, and resizes that. */
static pith_status resample_order(Loader *loader, Model *model) {
    Grid from = {.rows = loader->layout.height / model->shape.patch,
                 .columns = loader->layout.width / model->shape.patch};
    Grid to = {.rows = model_grid_rows(model), .columns = model_grid_columns(model)};
    TRY_NEW(&loader->scratch, from.values, from.rows * from.columns);
    TRY_NEW(&loader->scratch, to.values, model_patches(model));
    for (int rank = 0; rank < from.rows * from.columns; rank++)
        from.values[model->wiring.order[rank]] = (float)-rank;
    TRY(grid_resample(from, to, 1, true));
    TRY_NEW(&model->arena, model->wiring.order, model_patches(model));
    rank_descending(to.values, model_patches(model), model->wiring.order);
    return PITH_OK;
}

static pith_status load(Loader *loader, int height, int width, Model *model) {
    const Source *source = &loader->source;
    TRY_SET(model->origin, arena_format(&model->arena, "%s", source->name));
    TRY(open_source(loader));
    TRY(read_config(loader));
    TRY(describe(loader, model));
    TRY(check_description(loader, model));
    const Model stored = *model;
    if (height)
        model->fit.height = height;
    if (width)
        model->fit.width = width;
    if (!has_patches(model) &&
        (model->fit.height != stored.fit.height || model->fit.width != stored.fit.width))
        return FAIL(PITH_BAD_OPTION,
                    "--size: the dense layers of %s fit %dx%d pixels only; leave it out",
                    source->name, stored.fit.height, stored.fit.width);
    TRY(architecture_allocate(model));
    if (is_folded(model))
        folding_resize(model, model_patches(&stored));
    TRY(open_weights(loader));
    TRY(source_read_weights(&loader->file, &loader->layout, loader->leaves_matrices, model));
    if (loader->leaves_matrices && loader->layout.unnamed_imagenet_classes)
        monitor_notice(source->monitor,
                       "%s: it names no classes, so answers are indices, from 0, most likely of "
                       "ImageNet-1k; for names, use google/vit-base-patch16-224, or list them as "
                       "\"label_names\" in " CONFIG_FILE,
                       source->name);
    if (loader->layout.unknown_pooling)
        monitor_notice(source->monitor,
                       "%s: Pith does not pool patches as it does; "
                       "its head is left out, and the rest can be fine-tuned",
                       source->name);
    return model->wiring.order ? resample_order(loader, model) : PITH_OK;
}

static pith_status load_or_free(Loader loader, int height, int width, Model *model) {
    *model = (Model){0};
    const pith_status status = load(&loader, height, width, model);
    safetensors_close(&loader.file);
    json_decref(loader.config);
    arena_free(&loader.scratch);
    if (status != PITH_OK)
        model_free(model);
    return status;
}

pith_status model_load(const char *name_or_folder, int height, int width,
                       const pith_monitor *monitor, Model *model) {
    const Loader loader = {.source = {name_or_folder, .monitor = monitor}};
    return load_or_free(loader, height, width, model);
}

pith_status model_load_to_run(const char *name_or_folder, int height, int width,
                              const pith_monitor *monitor, Model *model) {
    const Loader loader = {.source = {name_or_folder, .monitor = monitor}, .leaves_matrices = true};
    return load_or_free(loader, height, width, model);
}

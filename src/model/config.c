#include "model/config.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "model/architecture.h"

static const char *const FILTERS[] = {[FILTER_BILINEAR] = "bilinear", [FILTER_BICUBIC] = "bicubic"};
static const char *const FITS[] = {[FIT_SQUASH] = "squash",
                                   [FIT_CROP_TIMM] = "crop_timm",
                                   [FIT_CROP_TRANSFORMERS] = "crop_transformers",
                                   [FIT_FOREGROUND] = "foreground"};

static json_t *write_preprocessing(const Model *model) {
    const Fit *fit = &model->fit;
    const float *mean = model->mean, *deviation = model->deviation;
    return json_pack("{s:i, s:i, s:s, s:s, s:f, s:[fff], s:[fff]}", "height", fit->height, "width",
                     fit->width, "filter", FILTERS[fit->filter], "fit", FITS[fit->mode],
                     "crop_share", fit->crop_share, "mean", mean[0], mean[1], mean[2], "std",
                     deviation[0], deviation[1], deviation[2]);
}

json_t *config_from_model(const Model *model) {
    json_t *names = json_array();
    for (int i = 0; i < model->classes; i++)
        names = json_push(names, json_from_text(model->class_names[i]));
    const Architecture *architecture = architecture_of(model);
    json_t *config =
        json_pack("{s:i, s:s, s:o, s:o, s:o}", "format_version", FORMAT_VERSION, "family",
                  architecture->name, "origin", json_from_text(model->origin), "preprocessing",
                  write_preprocessing(model), "label_names", names);
    if (json_object_update_new(config, architecture->write_config(model)) != 0) {
        json_decref(config);
        return NULL;
    }
    return config;
}

pith_status config_damaged(const Source *source, const char *key, const char *cause) {
    return FAIL(PITH_BAD_INPUT, "%s: \"%s\" in " CONFIG_FILE " is damaged (%s); restore the file",
                source->name, key, cause);
}

pith_status config_not_unpacked(const Source *source, const char *key, const json_error_t *error) {
    if (json_error_code(error) == json_error_out_of_memory)
        return FAIL_NO_MEMORY_FOR(source->name);
    return config_damaged(source, key, error->text);
}

int config_word_at(const json_t *object, const char *key, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i] && strcmp(json_text_at(object, key, ""), words[i]) == 0)
            return (int)i;
    return -1;
}

static pith_status read_preprocessing(const Source *source, json_t *object, Model *model) {
    Fit *fit = &model->fit;
    json_error_t error;
    json_t *present;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:F, s:o, s:o}", "height", &fit->height,
                       "width", &fit->width, "crop_share", &fit->crop_share, "mean", &present,
                       "std", &present) != 0)
        return config_not_unpacked(source, "preprocessing", &error);
    const int filter = config_word_at(object, "filter", FILTERS, COUNT_OF(FILTERS));
    const int mode = config_word_at(object, "fit", FITS, COUNT_OF(FITS));
    if (filter < 0 || mode < 0)
        return config_damaged(source, "preprocessing", "an unknown filter or fit");
    fit->filter = (Filter)filter;
    fit->mode = (FitMode)mode;
    TRY(source_channels(source, object, "mean", model->mean));
    return source_channels(source, object, "std", model->deviation);
}

pith_status config_check_version(const Source *source, const json_t *config) {
    const json_int_t version = json_integer_value(json_object_get(config, "format_version"));
    if (version > FORMAT_VERSION)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its format_version is %lld, and this Pith reads %d; use a newer Pith",
                    source->name, (long long)version, FORMAT_VERSION);
    return version < 1 ? config_damaged(source, "format_version", "not a number from 1") : PITH_OK;
}

pith_status config_describe(const Source *source, json_t *config, Model *model, Layout *layout) {
    TRY(config_check_version(source, config));
    TRY_SET(model->origin,
            arena_format(&model->arena, "%s", json_text_at(config, "origin", source->name)));
    TRY(read_preprocessing(source, json_object_get(config, "preprocessing"), model));
    *layout = (Layout){.height = model->fit.height, .width = model->fit.width};
    const json_t *names = json_object_get(config, "label_names");
    TRY(source_name_classes(names, (int)json_array_size(names), model));
    for (model->kind = 0; model->kind < MODEL_KINDS; model->kind++)
        if (strcmp(json_text_at(config, "family", ""), architecture_of(model)->name) == 0)
            return architecture_of(model)->read_config(source, config, model);
    return config_damaged(source, "family", "an unknown one");
}

Stamp config_stamp(const char *copy) {
    Stamp stamp;
    snprintf(stamp.text, sizeof stamp.text, "%016" PRIx64, XXH3_64bits(copy, strlen(copy)));
    return stamp;
}

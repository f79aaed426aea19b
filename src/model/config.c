#include "model/config.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "model/architecture.h"
#include "model/folding.h"

static const char *const FILTERS[] = {[FILTER_BILINEAR] = "bilinear", [FILTER_BICUBIC] = "bicubic"};
static const char *const FITS[] = {[FIT_SQUASH] = "squash",
                                   [FIT_CROP_TIMM] = "crop_timm",
                                   [FIT_CROP_TRANSFORMERS] = "crop_transformers",
                                   [FIT_FOREGROUND] = "foreground"};
static const char *const POOLINGS[] = {[POOLING_CLASS] = "class",
                                       [POOLING_MEAN] = "mean",
                                       [POOLING_CLASS_AND_MEAN] = "class_and_mean"};
static const char *const MASKS[] = {
    [PITH_MASK_EXCLUDE] = "exclude", [PITH_MASK_MULTIPLY] = "multiply"};
static const char *const ASSIGNS[] = {[PITH_ASSIGN_SHARED] = "shared",
                                      [PITH_ASSIGN_GRADIENT] = "gradient",
                                      [PITH_ASSIGN_ATTENTION] = "attention"};

static json_t *write_shape(const VitShape *shape) {
    return json_pack("{s:i, s:i, s:i, s:i, s:i, s:f, s:b, s:b, s:s}", "patch", shape->patch,
                     "width", shape->width, "depth", shape->depth, "heads", shape->heads, "hidden",
                     shape->hidden, "norm_epsilon", shape->norm_epsilon, "layer_scale",
                     shape->layer_scale, "antialiased_positions", shape->antialiased_positions,
                     "pooling", POOLINGS[shape->pooling]);
}

static json_t *write_preprocessing(const Model *model) {
    const Fit *fit = &model->fit;
    const float *mean = model->mean, *deviation = model->deviation;
    return json_pack("{s:i, s:i, s:s, s:s, s:f, s:[fff], s:[fff]}", "height", fit->height, "width",
                     fit->width, "filter", FILTERS[fit->filter], "fit", FITS[fit->mode],
                     "crop_share", fit->crop_share, "mean", mean[0], mean[1], mean[2], "std",
                     deviation[0], deviation[1], deviation[2]);
}

static json_t *write_wiring(const Model *model) {
    const Wiring *wiring = &model->wiring;
    const Graph *graph = &wiring->graph;
    if (!graph->nodes)
        return json_null();
    json_t *edges = json_array(), *order = json_array();
    for (int node = 0; node < graph->nodes; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            if (node < graph->neighbours[at])
                edges = json_push(edges, json_pack("[ii]", node, graph->neighbours[at]));
    for (int i = 0; wiring->assign == PITH_ASSIGN_SHARED && i < model_patches(model); i++)
        order = json_push(order, json_integer(wiring->order[i]));
    return json_pack("{s:s, s:s, s:i, s:i, s:i, s:o, s:o}", "mask", MASKS[wiring->mask], "assign",
                     ASSIGNS[wiring->assign], "dense_blocks", wiring->dense_blocks, "nodes",
                     graph->nodes, "core", graph->core, "order", order, "edges", edges);
}

static json_t *write_folds(const Model *model) {
    Arena scratch = {0};
    json_t *folds =
        is_folded(model) ? json_string(folding_text(&scratch, &model->folding)) : json_null();
    arena_free(&scratch);
    return folds;
}

json_t *config_from_model(const Model *model) {
    json_t *names = json_array();
    for (int i = 0; i < model->classes; i++)
        names = json_push(names, json_from_text(model->class_names[i]));
    json_t *config =
        json_pack("{s:i, s:o, s:o, s:o, s:o}", "format_version", FORMAT_VERSION, "origin",
                  json_from_text(model->origin), "shape", write_shape(&model->shape),
                  "preprocessing", write_preprocessing(model), "label_names", names);
    if (json_object_update_new(config, timm_keys(model)) != 0 ||
        json_object_set_new(config, "wiring", write_wiring(model)) != 0 ||
        json_object_set_new(config, "folds", write_folds(model)) != 0) {
        json_decref(config);
        return NULL;
    }
    return config;
}

static pith_status damaged(const Source *source, const char *key, const char *cause) {
    return FAIL(PITH_BAD_INPUT, "%s: \"%s\" in " CONFIG_FILE " is damaged (%s); restore the file",
                source->name, key, cause);
}

/* The index of an object's member among `words`, or -1. */
static int word_at(const json_t *object, const char *key, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i] && strcmp(json_text_at(object, key, ""), words[i]) == 0)
            return (int)i;
    return -1;
}

static pith_status read_shape(const Source *source, json_t *object, VitShape *shape) {
    json_error_t error;
    double epsilon;
    int layer_scale, antialiased;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:i, s:i, s:i, s:F, s:b, s:b}", "patch",
                       &shape->patch, "width", &shape->width, "depth", &shape->depth, "heads",
                       &shape->heads, "hidden", &shape->hidden, "norm_epsilon", &epsilon,
                       "layer_scale", &layer_scale, "antialiased_positions", &antialiased) != 0)
        return damaged(source, "shape", error.text);
    const int pooling = word_at(object, "pooling", POOLINGS, COUNT_OF(POOLINGS));
    if (pooling < 0)
        return damaged(source, "shape", "an unknown pooling");
    shape->pooling = (Pooling)pooling;
    shape->norm_epsilon = (float)epsilon;
    shape->layer_scale = layer_scale;
    shape->antialiased_positions = antialiased;
    return PITH_OK;
}

static pith_status read_preprocessing(const Source *source, json_t *object, Model *model) {
    Fit *fit = &model->fit;
    json_error_t error;
    json_t *present;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:F, s:o, s:o}", "height", &fit->height,
                       "width", &fit->width, "crop_share", &fit->crop_share, "mean", &present,
                       "std", &present) != 0)
        return damaged(source, "preprocessing", error.text);
    const int filter = word_at(object, "filter", FILTERS, COUNT_OF(FILTERS));
    const int mode = word_at(object, "fit", FITS, COUNT_OF(FITS));
    if (filter < 0 || mode < 0)
        return damaged(source, "preprocessing", "an unknown filter or fit");
    fit->filter = (Filter)filter;
    fit->mode = (FitMode)mode;
    TRY(source_channels(source, object, "mean", model->mean));
    return source_channels(source, object, "std", model->deviation);
}

static pith_status read_graph(const Source *source, json_t *object, Arena *scratch, Model *model) {
    json_error_t error;
    int nodes, core;
    json_t *list;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:o}", "nodes", &nodes, "core", &core,
                       "edges", &list) != 0)
        return damaged(source, "wiring", error.text);
    if (nodes < 1 || nodes > MAX_PATCHES || core < 0 || core > nodes || !json_is_array(list))
        return damaged(source, "wiring", "its nodes, core or edges are impossible");
    const size_t count = json_array_size(list);
    Edge *edges;
    TRY_NEW(scratch, edges, count);
    for (size_t i = 0; i < count; i++)
        if (json_unpack(json_array_get(list, i), "[ii!]", &edges[i].from, &edges[i].to) != 0)
            return damaged(source, "edges", "one is not a pair of nodes");
    const pith_status status =
        graph_from_edges(&model->arena, nodes, core, edges, (int64_t)count, &model->wiring.graph);
    if (status == PITH_OK || status == PITH_NO_MEMORY)
        return status;
    return damaged(source, "edges", pith_error_message());
}

static pith_status read_order(const Source *source, const json_t *list, Arena *scratch,
                              Model *model) {
    const size_t patches = json_array_size(list);
    if ((int64_t)patches != (int64_t)model_grid_rows(model) * model_grid_columns(model))
        return damaged(source, "order", "it does not have one entry for each patch");
    bool *seen;
    TRY_NEW(scratch, seen, patches);
    TRY_NEW(&model->arena, model->wiring.order, patches);
    for (size_t i = 0; i < patches; i++) {
        const json_t *entry = json_array_get(list, i);
        const size_t patch = (size_t)json_integer_value(entry);
        if (!json_is_integer(entry) || patch >= patches || seen[patch])
            return damaged(source, "order", "it does not list each patch once");
        seen[patch] = true;
        model->wiring.order[i] = (int)patch;
    }
    return PITH_OK;
}

static pith_status read_wiring(const Source *source, json_t *object, Arena *scratch, Model *model) {
    if (json_is_null(object))
        return PITH_OK;
    TRY(read_graph(source, object, scratch, model));
    Wiring *wiring = &model->wiring;
    const int mask = word_at(object, "mask", MASKS, COUNT_OF(MASKS));
    const int assign = word_at(object, "assign", ASSIGNS, COUNT_OF(ASSIGNS));
    if (mask < 0 || assign < 0)
        return damaged(source, "wiring", "an unknown mask or assign");
    wiring->mask = (pith_mask)mask;
    wiring->assign = (pith_assign)assign;
    wiring->dense_blocks = -1;
    TRY(source_integer(source, object, "dense_blocks", &wiring->dense_blocks));
    const int least = assign == PITH_ASSIGN_ATTENTION ? 1 : 0;
    if (wiring->dense_blocks < least || wiring->dense_blocks > model->shape.depth)
        return damaged(source, "dense_blocks", "missing or out of range");
    if (assign != PITH_ASSIGN_SHARED)
        return PITH_OK;
    return read_order(source, json_object_get(object, "order"), scratch, model);
}

static pith_status read_folds(const Source *source, const json_t *config, Model *model) {
    if (json_is_null(json_object_get(config, "folds")))
        return PITH_OK;
    const int64_t patches = (int64_t)model_grid_rows(model) * model_grid_columns(model);
    if (folding_parse(json_text_at(config, "folds", ""), (int)MAX(0, MIN(patches, MAX_PATCHES)),
                      model->shape.depth, &model->folding) != PITH_OK)
        return damaged(source, "folds", "it is no schedule for this model");
    return PITH_OK;
}

pith_status config_check_version(const Source *source, const json_t *config) {
    const json_int_t version = json_integer_value(json_object_get(config, "format_version"));
    if (version > FORMAT_VERSION)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: its format_version is %lld, and this Pith reads %d; use a newer Pith",
                    source->name, (long long)version, FORMAT_VERSION);
    return version < 1 ? damaged(source, "format_version", "not a number from 1") : PITH_OK;
}

pith_status config_describe(const Source *source, json_t *config, Model *model, Layout *layout) {
    TRY(config_check_version(source, config));
    TRY_SET(model->origin,
            arena_format(&model->arena, "%s", json_text_at(config, "origin", source->name)));
    TRY(read_shape(source, json_object_get(config, "shape"), &model->shape));
    TRY(architecture_check_shape(&model->shape, source->name));
    TRY(read_preprocessing(source, json_object_get(config, "preprocessing"), model));
    *layout = (Layout){.height = model->fit.height, .width = model->fit.width};
    const json_t *names = json_object_get(config, "label_names");
    TRY(source_name_classes(names, (int)json_array_size(names), model));
    TRY(read_folds(source, config, model));
    Arena scratch = {0};
    const pith_status status =
        read_wiring(source, json_object_get(config, "wiring"), &scratch, model);
    arena_free(&scratch);
    return status;
}

Stamp config_stamp(const char *copy) {
    Stamp stamp;
    snprintf(stamp.text, sizeof stamp.text, "%016" PRIx64, XXH3_64bits(copy, strlen(copy)));
    return stamp;
}

/* A ViT's keys of config.json. */
#include "base/numbers.h"
#include "model/config.h"
#include "model/folding.h"
#include "model/vit.h"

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

static json_t *write_schedule(const Model *model) {
    Arena scratch = {0};
    json_t *text =
        is_folded(model) ? json_string(folding_text(&scratch, &model->folding)) : json_null();
    arena_free(&scratch);
    return text;
}

json_t *vit_write_config(const Model *model) {
    json_t *keys = json_pack("{s:o}", "shape", write_shape(&model->shape));
    if (json_object_update_new(keys, timm_keys(model)) != 0 ||
        json_object_set_new(keys, "wiring", write_wiring(model)) != 0 ||
        json_object_set_new(keys, "schedule", write_schedule(model)) != 0) {
        json_decref(keys);
        return NULL;
    }
    return keys;
}

static pith_status read_shape(const Source *source, json_t *object, VitShape *shape) {
    json_error_t error;
    double epsilon;
    int layer_scale, antialiased;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:i, s:i, s:i, s:F, s:b, s:b}", "patch",
                       &shape->patch, "width", &shape->width, "depth", &shape->depth, "heads",
                       &shape->heads, "hidden", &shape->hidden, "norm_epsilon", &epsilon,
                       "layer_scale", &layer_scale, "antialiased_positions", &antialiased) != 0)
        return config_not_unpacked(source, "shape", &error);
    const int pooling = config_word_at(object, "pooling", POOLINGS, COUNT_OF(POOLINGS));
    if (pooling < 0)
        return config_damaged(source, "shape", "an unknown pooling");
    shape->pooling = (Pooling)pooling;
    shape->norm_epsilon = (float)epsilon;
    shape->layer_scale = layer_scale;
    shape->antialiased_positions = antialiased;
    return PITH_OK;
}

static pith_status read_graph(const Source *source, json_t *object, Arena *scratch, Model *model) {
    json_error_t error;
    int nodes, core;
    json_t *list;
    if (json_unpack_ex(object, &error, 0, "{s:i, s:i, s:o}", "nodes", &nodes, "core", &core,
                       "edges", &list) != 0)
        return config_not_unpacked(source, "wiring", &error);
    if (nodes < 1 || nodes > MAX_PATCHES || core < 0 || core > nodes || !json_is_array(list))
        return config_damaged(source, "wiring", "its nodes, core or edges are impossible");
    const size_t count = json_array_size(list);
    Edge *edges;
    TRY_NEW(scratch, edges, count);
    for (size_t i = 0; i < count; i++)
        if (json_unpack(json_array_get(list, i), "[ii!]", &edges[i].from, &edges[i].to) != 0)
            return config_damaged(source, "edges", "one is not a pair of nodes");
    const pith_status status =
        graph_from_edges(&model->arena, nodes, core, edges, (int64_t)count, &model->wiring.graph);
    if (status == PITH_OK || status == PITH_NO_MEMORY)
        return status;
    return config_damaged(source, "edges", pith_error_message());
}

static pith_status read_order(const Source *source, const json_t *list, Arena *scratch,
                              Model *model) {
    const size_t patches = json_array_size(list);
    if ((int64_t)patches != (int64_t)model_grid_rows(model) * model_grid_columns(model))
        return config_damaged(source, "order", "it does not have one entry for each patch");
    bool *seen;
    TRY_NEW(scratch, seen, patches);
    TRY_NEW(&model->arena, model->wiring.order, patches);
    for (size_t i = 0; i < patches; i++) {
        const json_t *entry = json_array_get(list, i);
        const size_t patch = (size_t)json_integer_value(entry);
        if (!json_is_integer(entry) || patch >= patches || seen[patch])
            return config_damaged(source, "order", "it does not list each patch once");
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
    const int mask = config_word_at(object, "mask", MASKS, COUNT_OF(MASKS));
    const int assign = config_word_at(object, "assign", ASSIGNS, COUNT_OF(ASSIGNS));
    if (mask < 0 || assign < 0)
        return config_damaged(source, "wiring", "an unknown mask or assign");
    wiring->mask = (pith_mask)mask;
    wiring->assign = (pith_assign)assign;
    wiring->dense_blocks = -1;
    TRY(source_integer(source, object, "dense_blocks", &wiring->dense_blocks));
    const int least = assign == PITH_ASSIGN_ATTENTION ? 1 : 0;
    if (wiring->dense_blocks < least || wiring->dense_blocks > model->shape.depth)
        return config_damaged(source, "dense_blocks", "missing or out of range");
    if (assign != PITH_ASSIGN_SHARED)
        return PITH_OK;
    return read_order(source, json_object_get(object, "order"), scratch, model);
}

static pith_status read_schedule(const Source *source, const json_t *config, Model *model) {
    if (json_is_null(json_object_get(config, "schedule")))
        return PITH_OK;
    const int64_t patches = (int64_t)model_grid_rows(model) * model_grid_columns(model);
    if (folding_parse(json_text_at(config, "schedule", ""), (int)MAX(0, MIN(patches, MAX_PATCHES)),
                      model->shape.depth, &model->folding) != PITH_OK)
        return config_damaged(source, "schedule", "it does not fit this model");
    return PITH_OK;
}

pith_status vit_read_config(const Source *source, json_t *config, Model *model) {
    TRY(read_shape(source, json_object_get(config, "shape"), &model->shape));
    TRY(vit_check_shape(model, source->name));
    TRY(read_schedule(source, config, model));
    Arena scratch = {0};
    const pith_status status =
        read_wiring(source, json_object_get(config, "wiring"), &scratch, model);
    arena_free(&scratch);
    return status;
}

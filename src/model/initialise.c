#include "model/initialise.h"

#include <string.h>

#include "base/numbers.h"
#include "model/convnet.h"

/* A larger plane would take longer, and give the same mean core number. */
enum { LARGEST_PLANE = 32 };

static bool is_layer(const Weight *weight) {
    return weight->role == WEIGHT_MATRIX || weight->role == WEIGHT_FP32_MATRIX ||
           weight->role == WEIGHT_FILTERS;
}

static LayerWeights layer_of(const Model *model, const Weight *weight) {
    LayerWeights layer = {weight->name,
                          weight_values(&model->weights, weight),
                          weight->shape[0],
                          weight->shape[1],
                          .height = MAX(weight->shape[2], 1),
                          .width = MAX(weight->shape[3], 1)};
    if (weight->role == WEIGHT_FILTERS) {
        const Planes planes = convnet_planes(model, weight->layer);
        layer.down = MIN(planes.height - layer.height + 1, LARGEST_PLANE);
        layer.across = MIN(planes.width - layer.width + 1, LARGEST_PLANE);
    }
    return layer;
}

/* declare_module puts it right after the weights. */
static void zero_bias(const Model *model, const Weight *weight) {
    memset(weight_values(&model->weights, weight + 1), 0, weight[1].count * sizeof(float));
}

void model_draw_layers(Model *model, void (*draw)(const LayerWeights *, uint64_t), uint64_t seed) {
    for (int i = 0; i < model->weights.count; i++) {
        const Weight *weight = &model->weights.list[i];
        if (!is_layer(weight))
            continue;
        const LayerWeights layer = layer_of(model, weight);
        draw(&layer, seed);
        zero_bias(model, weight);
    }
}

pith_status model_redraw(Arena *arena, Model *model, const pith_redraw_options *options,
                         uint64_t seed, RedrawnLayers *redrawn) {
    *redrawn = (RedrawnLayers){0};
    TRY_NEW(arena, redrawn->layers, model->weights.count);
    for (int i = 0; i < model->weights.count; i++) {
        const Weight *weight = &model->weights.list[i];
        const LayerWeights layer = layer_of(model, weight);
        if (!is_layer(weight) || !layer_in_scope(&layer, options->scope))
            continue;
        TRY(layer_redraw(arena, &layer, options, seed, &redrawn->layers[redrawn->count++]));
        zero_bias(model, weight);
    }
    return PITH_OK;
}

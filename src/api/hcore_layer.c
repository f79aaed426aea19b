/* Hcore-Init on one layer in memory, for a caller that knows its network. */
#include <limits.h>
#include <math.h>

#include "base/numbers.h"
#include "base/threads.h"
#include "model/redraw.h"

static pith_status check_layer(const pith_layer *layer) {
    if (!layer->name || !layer->weights || layer->outputs < 1 || layer->inputs < 1 ||
        layer->height < 1 || layer->width < 1)
        return FAIL(PITH_BAD_OPTION, "give a layer a name, weights, and sizes of at least 1");
    const double count = (double)layer->outputs * layer->inputs * layer->height * layer->width;
    if (count > INT_MAX || layer->height > MAX_REDRAWN_SIDE || layer->width > MAX_REDRAWN_SIDE)
        return FAIL(PITH_BAD_INPUT,
                    "%s: too large; give at most %d weights, in filters of %d a side", layer->name,
                    INT_MAX, MAX_REDRAWN_SIDE);
    for (int i = 0; i < (int)count; i++)
        if (!isfinite(layer->weights[i]))
            return FAIL(PITH_BAD_INPUT, "%s: it holds NaN or infinity; use earlier weights",
                        layer->name);
    return PITH_OK;
}

static LayerWeights weights_of(const pith_layer *layer) {
    const bool overlaps =
        MAX(layer->stride_down, 1) < layer->height || MAX(layer->stride_across, 1) < layer->width;
    const int plane = overlaps ? ASSUMED_PLANE : 0;
    return (LayerWeights){layer->name,   layer->weights, layer->outputs, layer->inputs,
                          layer->height, layer->width,   plane,          plane};
}

pith_status pith_hcore_layer(const pith_layer *layer, const pith_redraw_options *options,
                             const pith_runtime *runtime, pith_tensor_callback callback) {
    TRY(check_layer(layer));
    TRY(threads_use(runtime->threads));
    const LayerWeights weights = weights_of(layer);
    pith_redrawn result = {layer->name, .kept = OUTSIDE_THE_SCOPE};
    Arena arena = {0};
    pith_status status = PITH_OK;
    if (layer_in_scope(&weights, options->scope))
        status = layer_redraw(&arena, &weights, options, runtime->seed, &result);
    if (status == PITH_OK && callback)
        callback(runtime->monitor.user, &result);
    arena_free(&arena);
    return status;
}

/* The shapes that a convolutional network or an MLP may have, and its weights. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "model/convnet.h"
#include "model/initialise.h"
#include "ops/convolution.h"

enum { MAX_FILTERS = 512, MAX_FILTER_SIDE = 11, MAX_SIDE = 1024, MAX_FLATTENED = 1 << 18 };

/* The poster does not describe its networks. These reach about the accuracies that it reports. */
static const struct {
    const char *name;
    int side;
    ConvnetShape shape;
} NAMED[] = {
    {"lenet", 32, {3, 5, 2, {6, 16}, 2, {120, 84}, .dropout = 0}},
    {"lenet-mnist", 28, {1, 5, 2, {10, 20}, 1, {50}, .dropout = 0.5F}},
    {"mlp", 32, {3, 1, 0, {0}, 2, {512, 256}, .dropout = 0}},
};

/* "32,64,256": the channels of each convolution, then the widths of any number of dense layers. */
static bool read_widths(const char *text, ConvnetShape *shape) {
    shape->dense_layers = 0;
    for (int layer = 0; isdigit((unsigned char)*text) && shape->dense_layers < MAX_DENSE_LAYERS;) {
        char *end;
        const long width = strtol(text, &end, 10);
        *(layer < shape->convolutions ? &shape->filters[layer++]
                                      : &shape->widths[shape->dense_layers++]) =
            (int)MIN(width, INT_MAX);
        if (*end != ',')
            return *end == '\0' && shape->dense_layers > 0;
        text = end + 1;
    }
    return false;
}

pith_status convnet_read_name(const char *arch, Model *model, bool *is_known) {
    const size_t length = strcspn(arch, ":");
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strlen(NAMED[i].name) != length || strncmp(arch, NAMED[i].name, length) != 0)
            continue;
        *is_known = true;
        model->fit.height = model->fit.width = NAMED[i].side;
        model->convnet = NAMED[i].shape;
        const bool convolves = model->convnet.convolutions > 0;
        if (arch[length] && !read_widths(arch + length + 1, &model->convnet))
            return FAIL(PITH_BAD_OPTION,
                        "--arch %s: give %sthe widths of 1 to %d dense layers, as in %s:%s256,128",
                        arch, convolves ? "the channels of two convolutions, then " : "",
                        MAX_DENSE_LAYERS, NAMED[i].name, convolves ? "32,64," : "");
    }
    return PITH_OK;
}

bool convnet_is_named(const char *arch) {
    bool is_known = false;
    convnet_read_name(arch, &(Model){0}, &is_known);
    return is_known;
}

pith_status convnet_check_shape(const Model *model, const char *source) {
    const ConvnetShape *shape = &model->convnet;
    if ((shape->channels != 1 && shape->channels != 3) ||
        !(shape->dropout >= 0 && shape->dropout < 1))
        return FAIL(PITH_UNSUPPORTED, "%s: it must have 1 or 3 channels, and a dropout below 1",
                    source);
    TRY(check_extent(source, "filters' side", shape->filter, 1, MAX_FILTER_SIDE));
    TRY(check_extent(source, "number of dense layers", shape->dense_layers, 1, MAX_DENSE_LAYERS));
    for (int i = 0; i < shape->convolutions; i++)
        TRY(check_extent(source, "number of filters", shape->filters[i], 1, MAX_FILTERS));
    for (int i = 0; i < shape->dense_layers; i++)
        TRY(check_extent(source, "dense layer's width", shape->widths[i], 1, MAX_WIDTH));
    return PITH_OK;
}

Planes convnet_planes(const Model *model, int layer) {
    const ConvnetShape *shape = &model->convnet;
    Planes planes = {model->fit.height, model->fit.width, shape->channels};
    for (int i = 0; i < layer; i++)
        planes = (Planes){pooled_extent(planes.height, shape->filter),
                          pooled_extent(planes.width, shape->filter), shape->filters[i]};
    return planes;
}

static int flattened(const Model *model) {
    const Planes planes = convnet_planes(model, model->convnet.convolutions);
    return planes.height * planes.width * planes.channels;
}

pith_status convnet_check_size(const Model *model) {
    const int height = model->fit.height, width = model->fit.width;
    int least = 1;
    for (int i = 0; i < model->convnet.convolutions; i++)
        least = 2 * least + model->convnet.filter - 1;
    if (MIN(height, width) < least || MAX(height, width) > MAX_SIDE)
        return FAIL(PITH_BAD_OPTION, "--size %dx%d: %s takes sides of %d to %d pixels", height,
                    width, model->origin, least, MAX_SIDE);
    if (flattened(model) > MAX_FLATTENED)
        return FAIL(PITH_BAD_OPTION,
                    "--size %dx%d: the first dense layer would have %d inputs, and the limit is "
                    "%d; use a smaller size",
                    height, width, flattened(model), MAX_FLATTENED);
    return PITH_OK;
}

bool convnet_stays_in_fp32(const ConvnetShape *shape, int dense_layer) {
    return shape->convolutions > 0 || shape->dropout > 0 ||
           shape->widths[dense_layer] % WIDTH_MULTIPLE != 0;
}

void convnet_declare(Declarer *to, const Model *model) {
    const ConvnetShape *shape = &model->convnet;
    for (int i = 0; i < shape->convolutions; i++, to->layer++) {
        snprintf(to->prefix, sizeof to->prefix, "conv%d", i + 1);
        const int inputs = convnet_planes(model, i).channels;
        declare_module(to, "", WEIGHT_FILTERS,
                       (Axes){4, {shape->filters[i], inputs, shape->filter, shape->filter}});
    }
    for (int i = 0; i < shape->dense_layers; i++, to->layer++) {
        snprintf(to->prefix, sizeof to->prefix, "fc%d", i + 1);
        declare_module(to, "", convnet_stays_in_fp32(shape, i) ? WEIGHT_FP32_MATRIX : WEIGHT_MATRIX,
                       (Axes){2, {shape->widths[i], i ? shape->widths[i - 1] : flattened(model)}});
    }
    to->prefix[0] = '\0';
}

pith_status convnet_draw(Model *model, uint64_t seed) {
    model_draw_layers(model, layer_draw_he, seed);
    return PITH_OK;
}

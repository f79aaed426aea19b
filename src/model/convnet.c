/* A convolutional network or an MLP, as a program. Its weights have the names and layouts that
 * PyTorch gives modules called conv1, conv2, fc1, fc2 and head. */
#include "model/convnet.h"

#include "model/builder.h"

enum { OPS_PER_DENSE_LAYER = 2, OTHER_OPS = 2 };

static ElementType dense_type(const Builder *b, int layer) {
    return convnet_stays_in_fp32(&b->model->convnet, layer) ? TYPE_F32 : b->act;
}

/* The input of the convolution `layer` or, after the last, of the first dense layer. */
static Tensor *planes_before(Builder *b, int layer) {
    const Planes planes = convnet_planes(b->model, layer);
    const int pixels = planes.height * planes.width;
    if (layer < b->model->convnet.convolutions)
        return inner(b, TYPE_F32, pixels, planes.channels);
    return inner(b, dense_type(b, 0), 1, pixels * planes.channels);
}

static Tensor *convolve(Builder *b, int layer, Tensor *x) {
    snprintf(b->prefix, sizeof b->prefix, "conv%d", layer + 1);
    return add(b, (Op){OP_CONVOLUTION,
                       {x},
                       {planes_before(b, layer + 1)},
                       {parameter(b, "", ".weight"), parameter(b, "", ".bias")},
                       .patch = b->model->convnet.filter,
                       .plane_width = convnet_planes(b->model, layer).width});
}

static Tensor *drop_out(Builder *b, Tensor *x) {
    b->routine->dropout_keys = input(b, TYPE_I32, 1, 1);
    return add(b, (Op){OP_DROPOUT,
                       {x, b->routine->dropout_keys},
                       {inner(b, TYPE_F32, 1, x->width)},
                       .dropout = b->model->convnet.dropout});
}

static Tensor *dense(Builder *b, int layer, Tensor *x) {
    const ConvnetShape *shape = &b->model->convnet;
    const int width = shape->widths[layer];
    snprintf(b->prefix, sizeof b->prefix, "fc%d", layer + 1);
    Tensor *sums = linear(b, "", x, inner(b, x->type, 1, width));
    Tensor *y = layer + 1 < shape->dense_layers ? inner(b, dense_type(b, layer + 1), 1, width)
                                                : result(b, 1, width);
    return add(b, (Op){OP_RELU, {sums}, .out = {y}});
}

void convnet_build(Builder *b) {
    const ConvnetShape *shape = &b->model->convnet;
    Tensor *x = read_pixels(b, OP_PIXELS, planes_before(b, 0));
    for (int layer = 0; layer < shape->convolutions; layer++)
        x = convolve(b, layer, x);
    if (shape->dropout > 0 && b->options->gradients == GRADIENTS_OF_WEIGHTS)
        x = drop_out(b, x);
    for (int layer = 0; layer < shape->dense_layers; layer++)
        x = dense(b, layer, x);
    b->prefix[0] = '\0';
    b->routine->features = x;
}

int convnet_count_ops(const Model *model) {
    return model->convnet.convolutions + OPS_PER_DENSE_LAYER * model->convnet.dense_layers +
           OTHER_OPS;
}

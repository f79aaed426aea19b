/* The sizes of an OP_CONVOLUTION, and where its elements lie. */
#ifndef PITH_OPS_CONVOLUTION_H
#define PITH_OPS_CONVOLUTION_H

#include "ops/op.h"

typedef struct {
    int height, width, inputs; /* of the input; `inputs` are its channels */
    int side;                  /* of a filter */
    int across, windows;       /* of the pooling: in one row, and in all */
    int outputs;               /* channels */
} Convolution;

/* What is left of an extent after the filter and the pooling. */
static inline int pooled_extent(int extent, int side) {
    return (extent - side + 1) / 2;
}

static inline Convolution convolution_of(const Op *op) {
    const int width = op->plane_width, height = op->in[0]->tokens / width;
    const int across = pooled_extent(width, op->patch);
    const Convolution sizes = {height,
                               width,
                               op->in[0]->width,
                               op->patch,
                               across,
                               across * pooled_extent(height, op->patch),
                               op->parameters[LINEAR_WEIGHT]->rows};
    return sizes;
}

/* Where, in one image's input, a window's first position reads from. */
SHARED_INLINE int window_corner(const Convolution *c, int window) {
    return 2 * (window / c->across * c->width + window % c->across) * c->inputs;
}

/* How far from that its other positions read; they are numbered 0 to 3, row by row. */
SHARED_INLINE int position_offset(const Convolution *c, int position) {
    return (position / 2 * c->width + position % 2) * c->inputs;
}

/* Where a filter's `tap`th weight reads, from the position's own corner. */
SHARED_INLINE int tap_offset(const Convolution *c, int tap) {
    const int x = tap % c->side, y = tap / c->side % c->side, channel = tap / c->side / c->side;
    return (y * c->width + x) * c->inputs + channel;
}

/* Where a pixel's channel lies in one image's planes, flattened or not. */
SHARED_INLINE int plane_index(const Tensor *planes, int pixels, int pixel, int channel) {
    return planes->tokens == 1 ? channel * pixels + pixel : pixel * planes->width + channel;
}

#endif

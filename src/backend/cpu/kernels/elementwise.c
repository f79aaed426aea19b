/* What lies between the layers of a convolutional network or an MLP. */
#include "backend/cpu/kernels/convolution.h"

enum { LEVELS = 256 };

static float normalised(const Op *op, int channel, int level) {
    return ((float)level / 255 - op->mean[channel]) / op->deviation[channel];
}

/* Colour that stays in its order. Three vectors begin and end on a whole pixel. */
static void interleaved_pixels(const Op *op, int images, Range own, int part) {
    enum { PERIOD = 3 * LANES };
    float scales[PERIOD], shifts[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        scales[i] = 1 / (255 * op->deviation[i % 3]);
        shifts[i] = normalised(op, i % 3, 0);
    }
    const Tensor *in = op->in[0];
    const uint8_t *restrict from = in->data;
    float *restrict to = op->out[0]->data;
    size_t at = tensor_count(in, own.begin);
    const size_t end = tensor_count(in, own.end);
    for (; at + PERIOD <= end; at += PERIOD) {
#pragma omp simd
        for (size_t i = 0; i < PERIOD; i++)
            to[at + i] = (float)from[at + i] * scales[i] + shifts[i];
    }
    for (size_t i = 0; at + i < end; i++)
        to[at + i] = (float)from[at + i] * scales[i] + shifts[i];
}

INLINE void look_up_pixels(ElementType type, const Op *op, Range own) {
    const Tensor *in = op->in[0], out = *op->out[0];
    const int pixels = in->tokens * (in->width / 3), channels = out.tokens * out.width / pixels;
    for (int channel = 0; channel < channels; channel++) {
        float table[LEVELS];
        for (int level = 0; level < LEVELS; level++)
            element_set(table, type, (size_t)level, normalised(op, channel, level));
        const size_t bytes = element_bytes(type), step = out.tokens == 1 ? 1 : (size_t)channels;
        for (int image = own.begin; image < own.end; image++) {
            const uint8_t *rgb = (const uint8_t *)in->data + tensor_count(in, image);
            char *to = (char *)out.data + tensor_bytes(&out, image) +
                       (size_t)plane_index(&out, pixels, 0, channel) * bytes;
            for (int pixel = 0; pixel < pixels; pixel++, rgb += 3, to += step * bytes)
                memcpy(to, (char *)table + (channels == 1 ? grey_level(rgb) : rgb[channel]) * bytes,
                       bytes);
        }
    }
}

static void other_pixels(const Op *op, int images, Range own, int part) {
    if (op->out[0]->type == TYPE_BF16)
        look_up_pixels(TYPE_BF16, op, own);
    else
        look_up_pixels(TYPE_F32, op, own);
}

static void pixels_forward(Backend *backend, const Op *op, int images) {
    const bool interleaved = op->out[0]->width == 3 && op->out[0]->type == TYPE_F32 &&
                             tensor_count(op->out[0], 1) == tensor_count(op->in[0], 1);
    team_share(backend, op, images, images, interleaved ? interleaved_pixels : other_pixels);
}

const Kernels pixels_kernels = {.forward = pixels_forward};

static void relu_forward_images(const Op *op, int images, Range own, int part) {
    const Tensor in = *op->in[0], out = *op->out[0];
    const size_t end = tensor_count(&in, own.end);
    for (size_t i = tensor_count(&in, own.begin); i < end; i += LANES) {
        const int left = (int)MIN(end - i, LANES);
        vec_set_some(out.data, out.type, i, left,
                     vec_max(vec_splat(0), vec_get_some(in.data, in.type, i, left)));
    }
}

static void relu_backward_images(const Op *op, int images, Range own, int part) {
    const Tensor in = *op->in[0], out = *op->out[0];
    const size_t end = tensor_count(&in, own.end);
    for (size_t i = tensor_count(&in, own.begin); i < end; i += LANES) {
        const int left = (int)MIN(end - i, LANES);
        const Bits passes = (Bits)(vec_get_some(out.data, out.type, i, left) > 0);
        vec_set_some(in.grad, in.type, i, left,
                     (Vec)(passes & (Bits)vec_get_some(out.grad, out.type, i, left)));
    }
}

static void relu_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, relu_forward_images);
}

static void relu_backward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, relu_backward_images);
}

const Kernels relu_kernels = {.forward = relu_forward, .backward = relu_backward};

static void drop(const Op *op, Range own, const float *from, float *to) {
    const uint32_t *keys = op->in[DROPOUT_IN_KEY]->data;
    const int width = op->in[0]->width;
    const float rate = op->dropout, scale = 1 / (1 - rate);
    for (int image = own.begin; image < own.end; image++) {
        const uint32_t key = keys[image];
        const float *values = from + tensor_count(op->in[0], image);
        float *row = to + tensor_count(op->in[0], image);
#pragma omp simd
        for (int i = 0; i < width; i++) {
            /* As a mask, since GCC makes a branch of a product with 0 or 1. */
            union {
                float value;
                uint32_t bits;
            } kept = {values[i] * scale};
            kept.bits &= (uint32_t)dropout_drops(key, (uint32_t)i, rate) - 1;
            row[i] = kept.value;
        }
    }
}

static void dropout_forward_images(const Op *op, int images, Range own, int part) {
    drop(op, own, op->in[0]->data, op->out[0]->data);
}

static void dropout_backward_images(const Op *op, int images, Range own, int part) {
    drop(op, own, op->out[0]->grad, op->in[0]->grad);
}

static void dropout_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, dropout_forward_images);
}

static void dropout_backward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, dropout_backward_images);
}

const Kernels dropout_kernels = {.forward = dropout_forward, .backward = dropout_backward};

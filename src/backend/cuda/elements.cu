/* The element-wise operations of convolutional networks and MLPs, with a thread for each element.
 */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

extern "C" {
#include "ops/convolution.h"
}

namespace {

struct Pixels {
    const uint8_t *rgb;
    size_t count;
    int per_image, channels;
    Tensor out;
    float mean[3], deviation[3];
};

template <typename T>
__global__ void scale_pixels(const Pixels p) {
    await_inputs();
    const size_t index = thread_in_grid();
    if (index >= p.count)
        return;
    const int pixel = index % p.per_image;
    const uint8_t *rgb = p.rgb + 3 * index;
    T *planes = static_cast<T *>(p.out.data) + (index - pixel) * p.channels;
#pragma unroll
    for (int c = 0; c < 3; c++)
        if (c < p.channels) {
            const float level = p.channels == 1 ? grey_level(rgb) : rgb[c];
            planes[plane_index(&p.out, p.per_image, pixel, c)] =
                (level / 255 - p.mean[c]) / p.deviation[c];
        }
}

template <typename In, typename Out>
__global__ void rectify(const In *in, size_t count, Out *out) {
    await_inputs();
    if (const size_t i = thread_in_grid(); i < count)
        out[i] = float(in[i]) < 0 ? 0 : float(in[i]);
}

template <typename In, typename Out>
__global__ void rectify_grads(const Out *out, const Out *out_grad, size_t count, In *in_grad) {
    await_inputs();
    if (const size_t i = thread_in_grid(); i < count)
        in_grad[i] = out_grad && float(out[i]) > 0 ? float(out_grad[i]) : 0;
}

void launch_relu(Backend *backend, const Op *op, int images, bool backward) {
    const Tensor *in = op->in[0], *out = op->out[0];
    const size_t count = tensor_count(in, images);
    with_type(in->type, [&](auto in_zero) {
        with_type(out->type, [&](auto out_zero) {
            using In = decltype(in_zero);
            using Out = decltype(out_zero);
            if (backward)
                launch(device_of(backend), rectify_grads<In, Out>, grid_for(count),
                       data_of<Out>(out), grad_of<Out>(out), count, grad_of<In>(in));
            else
                launch(device_of(backend), rectify<In, Out>, grid_for(count), data_of<In>(in),
                       count, data_of<Out>(out));
        });
    });
}

/* Both passes scale alike. */
__global__ void drop(const float *from, const uint32_t *keys, size_t count, int width, float rate,
                     float *to) {
    await_inputs();
    if (const size_t i = thread_in_grid(); i < count)
        to[i] =
            from ? from[i] * (dropout_drops(keys[i / width], i % width, rate) ? 0 : 1 / (1 - rate))
                 : 0;
}

void launch_dropout(Backend *backend, const Op *op, int images, const float *from, float *to) {
    const size_t count = tensor_count(op->out[0], images);
    if (to)
        launch(device_of(backend), drop, grid_for(count), from,
               data_of<uint32_t>(op->in[DROPOUT_IN_KEY]), count, op->out[0]->width, op->dropout,
               to);
}

} // namespace

void pixels_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[0], *out = op->out[0];
    const int per_image = in->tokens * (in->width / 3);
    Pixels p = {data_of<uint8_t>(in), size_t(images) * per_image, per_image,
                out->tokens * out->width / per_image, *out};
    memcpy(p.mean, op->mean, sizeof p.mean);
    memcpy(p.deviation, op->deviation, sizeof p.deviation);
    with_type(out->type, [&](auto zero) {
        launch(device_of(backend), scale_pixels<decltype(zero)>, grid_for(p.count), p);
    });
}

void relu_forward(Backend *backend, const Op *op, int images) {
    launch_relu(backend, op, images, false);
}

void relu_backward(Backend *backend, const Op *op, int images) {
    if (op->in[0]->has_grad)
        launch_relu(backend, op, images, true);
}

void dropout_forward(Backend *backend, const Op *op, int images) {
    launch_dropout(backend, op, images, data_of<float>(op->in[0]), data_of<float>(op->out[0]));
}

void dropout_backward(Backend *backend, const Op *op, int images) {
    launch_dropout(backend, op, images, grad_of<float>(op->out[0]), grad_of<float>(op->in[0]));
}

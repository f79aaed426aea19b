/* Convolution, pooling and tanh in one. LeNet's few channels would leave tensor cores empty, and
 * only one of a window's four positions has a gradient, so these are plain sums. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

extern "C" {
#include "ops/convolution.h"
}

namespace {

struct Layer : Convolution {
    int images, taps;
    Tensor in, out;
    const float *filters, *bias;
    uint8_t *winners; /* [images, windows, outputs]: the position that pooling chose; may be NULL */
    float *sum_grads; /* the same, of that position's sum */

    __host__ __device__ size_t cells() const { return size_t(images) * windows * outputs; }
    __host__ __device__ size_t input_count() const { return size_t(height) * width * inputs; }

    __device__ const float *input(size_t image) const {
        return static_cast<const float *>(in.data) + image * input_count();
    }

    /* Where a cell lies in `out`. */
    __device__ size_t output_index(size_t cell) const {
        const int within = cell % (windows * outputs);
        return cell - within + plane_index(&out, windows, within / outputs, within % outputs);
    }
};

/* A thread for each output of each window. */
__global__ void convolve(const Layer c) {
    await_inputs();
    const size_t cell = thread_in_grid(), window = cell / c.outputs;
    if (cell >= c.cells())
        return;
    const float *corner = c.input(window / c.windows) + window_corner(&c, window % c.windows);
    const float *weight = c.filters + cell % c.outputs * c.taps;
    float sums[4] = {};
    for (int channel = 0; channel < c.inputs; channel++)
        for (int y = 0; y < c.side; y++)
#pragma unroll 5
            for (int x = 0; x < c.side; x++, weight++)
#pragma unroll
                for (int position = 0; position < 4; position++)
                    sums[position] += *weight * corner[(y * c.width + x) * c.inputs + channel +
                                                       position_offset(&c, position)];
    float largest = sums[0];
    int winner = 0;
#pragma unroll
    for (int position = 1; position < 4; position++)
        if (sums[position] > largest)
            largest = sums[position], winner = position;
    static_cast<float *>(c.out.data)[c.output_index(cell)] =
        tanhf(largest + c.bias[cell % c.outputs]);
    if (c.winners)
        c.winners[cell] = winner;
}

__global__ void find_sum_grads(const Layer c) {
    await_inputs();
    if (const size_t cell = thread_in_grid(); cell < c.cells()) {
        const float y = static_cast<const float *>(c.out.data)[c.output_index(cell)];
        c.sum_grads[cell] =
            static_cast<const float *>(c.out.grad)[c.output_index(cell)] * (1 - y * y);
    }
}

/* A thread for each weight and image; it leaves that image's part of the gradient. */
__global__ void find_filter_grads(const Layer c, float *partials) {
    await_inputs();
    const size_t index = thread_in_grid(), image = index / c.taps / c.outputs;
    if (image >= c.images)
        return;
    const int tap = index % c.taps, output = index / c.taps % c.outputs;
    const float *input = c.input(image) + tap_offset(&c, tap);
    float sum = 0;
#pragma unroll 4
    for (int window = 0; window < c.windows; window++) {
        const size_t cell = (image * c.windows + window) * c.outputs + output;
        sum += c.sum_grads[cell] *
               input[window_corner(&c, window) + position_offset(&c, c.winners[cell])];
    }
    partials[index] = sum;
}

/* What one window gives to an input that lies `y` and `x` from its corner. */
__device__ float window_grad(const Layer &c, size_t window, int channel, int y, int x) {
    float sum = 0;
#pragma unroll 4
    for (int output = 0; output < c.outputs; output++) {
        const size_t cell = window * c.outputs + output;
        const unsigned row = y - c.winners[cell] / 2, column = x - c.winners[cell] % 2;
        if (row < c.side && column < c.side)
            sum += c.sum_grads[cell] *
                   c.filters[output * c.taps + (channel * c.side + row) * c.side + column];
    }
    return sum;
}

/* A thread for each input. */
__global__ void find_input_grads(const Layer c) {
    await_inputs();
    const size_t index = thread_in_grid(), image = index / c.input_count();
    if (image >= c.images)
        return;
    const int pixel = index % c.input_count() / c.inputs, y = pixel / c.width, x = pixel % c.width;
    const int bottom = min(y / 2, c.windows / c.across - 1), right = min(x / 2, c.across - 1);
    float sum = 0;
    for (int row = max(y - c.side + 1, 0) / 2; row <= bottom; row++)
        for (int column = max(x - c.side + 1, 0) / 2; column <= right; column++)
            sum += window_grad(c, image * c.windows + row * c.across + column, index % c.inputs,
                               y - 2 * row, x - 2 * column);
    static_cast<float *>(c.in.grad)[index] = sum;
}

Layer layer_of(const Op *op, int images) {
    const Parameter *weight = op->parameters[LINEAR_WEIGHT];
    return {convolution_of(op),
            images,
            weight->columns,
            *op->in[0],
            *op->out[0],
            weight->value,
            op->parameters[LINEAR_BIAS]->value,
            op->backward ? static_cast<uint8_t *>(op->saved) : nullptr,
            static_cast<float *>(op->scratch)};
}

} // namespace

/* Scratch memory holds the sums' gradients, then each image's part of the filters'. */
OpMemory convolution_memory(const Backend *, const Op *op, int images) {
    if (!op->backward)
        return {};
    const size_t cells = tensor_count(op->out[0], images);
    const size_t partials =
        op->trains ? images * parameter_count(op->parameters[LINEAR_WEIGHT]) : 0;
    return {cells, (cells + partials) * sizeof(float)};
}

void convolution_forward(Backend *backend, const Op *op, int images) {
    const Layer c = layer_of(op, images);
    launch(device_of(backend), convolve, grid_for(c.cells()), c);
}

void convolution_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Layer c = layer_of(op, images);
    launch(device, find_sum_grads, grid_for(c.cells()), c);
    if (op->in[0]->has_grad)
        launch(device, find_input_grads, grid_for(images * c.input_count()), c);
    if (!op->trains)
        return;
    float *partials = c.sum_grads + c.cells();
    const int weights = c.outputs * c.taps;
    launch(device, find_filter_grads, grid_for(size_t(images) * weights), c, partials);
    add_partial_sums(device, partials, images, weights, {1, {op->parameters[LINEAR_WEIGHT]->grad}});
    add_column_sums(device, TYPE_F32, c.sum_grads, images * c.windows, c.outputs, c.outputs,
                    op->parameters[LINEAR_BIAS]->grad);
}

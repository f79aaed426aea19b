/* The forward pass keeps the GELU's slopes, so that the backward one only multiplies. */
#include "backend/cuda/gelu.cuh"
#include "backend/cuda/layer.cuh"
#include "backend/cuda/passes.cuh"

namespace {

template <typename T>
__global__ void apply_gelu(T *hidden, const float *bias, size_t count, int width, T *slopes) {
    await_inputs();
    const size_t i = 4 * (size_t(block_from_the_end()) * blockDim.x + threadIdx.x);
    if (i >= count)
        return;
    const float4 z = load4(hidden + i) + load4(bias + i % width);
    const Gelu g[] = {gelu<T>(z.x), gelu<T>(z.y), gelu<T>(z.z), gelu<T>(z.w)};
    store4(hidden + i, {g[0].value, g[1].value, g[2].value, g[3].value});
    if (slopes)
        store4(slopes + i, {g[0].slope, g[1].slope, g[2].slope, g[3].slope});
}

template <typename T>
__global__ void apply_slopes(T *grad, const T *slopes, size_t count) {
    await_inputs();
    const size_t i = 4 * (size_t(block_from_the_end()) * blockDim.x + threadIdx.x);
    if (i < count)
        store4(grad + i, load4(grad + i) * load4(slopes + i));
}

size_t hidden_bytes(const Op *op, int images) {
    const size_t rows = ROUND_UP(row_count(op->in[0], images), NARROW_TILE_ROWS);
    return rows * op->parameters[MLP_UP_WEIGHT]->rows * element_bytes(op->in[0]->type);
}

/* Saved memory holds the slopes and then, for training, the hidden values. */
struct Mlp {
    const Parameter *up, *down;
    ElementType type;
    int rows;
    size_t count; /* of hidden values */
    void *slopes, *hidden;
    bool fused;
};

Mlp mlp_of(const Device &device, const Op *op, int images) {
    const Parameter *up = op->parameters[MLP_UP_WEIGHT];
    const int rows = row_count(op->in[0], images);
    auto *saved = static_cast<char *>(op->saved);
    return {up,
            op->parameters[MLP_DOWN_WEIGHT],
            up->packed_type,
            rows,
            size_t(rows) * up->rows,
            op->backward ? saved : nullptr,
            op->backward && op->trains ? saved + hidden_bytes(op, images) : op->scratch,
            narrow_serves(device, up->packed_type, up->columns, up->rows)};
}

void hidden_forward(Device &device, const Mlp &m, const float *bias, const void *x) {
    if (m.fused)
        return narrow_product(device, m.slopes ? Narrow::GELU_SLOPES : Narrow::GELU,
                              {m.up, x, m.hidden, m.rows, bias, m.slopes});
    layer_forward(device, m.up, nullptr, x, m.rows, m.hidden);
    with_type(m.type, [&](auto zero) {
        using T = decltype(zero);
        launch(device, apply_gelu<T>, grid_for(m.count / 4), static_cast<T *>(m.hidden), bias,
               m.count, m.up->rows, static_cast<T *>(m.slopes));
    });
}

/* From the output's gradient to that of the GELU's input, and of the bias before it. */
void hidden_backward(Device &device, const Mlp &m, const void *dy, void *dz, float *bias_grad) {
    if (m.fused)
        return narrow_product(device, Narrow::GELU_BACKWARD,
                              {m.down, dy, dz, m.rows, nullptr, m.slopes, bias_grad});
    layer_input_grad(device, m.down, dy, m.rows, dz);
    with_type(m.type, [&](auto zero) {
        using T = decltype(zero);
        launch(device, apply_slopes<T>, grid_for(m.count / 4), static_cast<T *>(dz),
               static_cast<const T *>(m.slopes), m.count);
    });
    if (bias_grad)
        add_column_sums(device, m.type, dz, m.rows, m.up->rows, m.up->rows, bias_grad);
}

} // namespace

OpMemory mlp_memory(const Backend *, const Op *op, int images) {
    const size_t bytes = hidden_bytes(op, images);
    return {op->backward ? (op->trains ? 2 : 1) * bytes : 0, bytes};
}

void mlp_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Mlp m = mlp_of(device, op, images);
    hidden_forward(device, m, op->parameters[MLP_UP_BIAS]->value, op->in[0]->data);
    layer_forward(device, m.down, own_bias(device, op), m.hidden, m.rows, op->out[0]->data);
}

void mlp_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const Mlp m = mlp_of(device, op, images);
    const Tensor *in = op->in[0];
    const void *dy = op->out[0]->grad;
    void *dz = op->scratch;
    if (op->trains)
        layer_parameter_grads(device, m.down, own_bias_grad(device, op), m.hidden, dy, m.rows);
    hidden_backward(device, m, dy, dz, op->trains ? op->parameters[MLP_UP_BIAS]->grad : nullptr);
    if (op->trains)
        layer_parameter_grads(device, m.up, nullptr, in->data, dz, m.rows);
    if (in->has_grad)
        layer_input_grad(device, m.up, dz, m.rows, in->grad);
}

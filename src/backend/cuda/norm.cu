/* The residual sum and LayerNorm. A warp holds a row in registers, `Parts` times 128 values. */
#include <type_traits>

#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int WARPS = 8, PART = 4 * WARP;

/* The column sums that the backward pass takes. */
enum { SUM_WEIGHT, SUM_BIAS, SUM_BRANCH, SUM_LAYER_SCALE, SUMS };

/* Pointers to what is optional, or not wanted, may be NULL. */
template <typename Branch, typename Normed>
struct Norm {
    int rows, width;
    float epsilon;
    const float *weight, *bias, *layer_scale, *branch_bias;
    float *stream, *sum, *stream_grad, *sum_grad;
    Branch *branch, *branch_grad;
    Normed *normed, *normed_grad;
    float *partials; /* [blocks, SUMS, width] */
};

/* Wider rows do not fit in registers anyway. */
template <int Parts>
constexpr int UNROLLED = Parts <= 8 ? 8 : 1;

template <int Parts>
struct Row {
    float4 parts[Parts];
};

__device__ int column_of(int part) {
    return part * PART + 4 * lane_index();
}

/* Zeros past the width, and for a row that is missing. */
template <int Parts, typename T>
__device__ Row<Parts> load_row(const T *rows, int row, int width) {
    Row<Parts> loaded;
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        loaded.parts[i] = rows && column_of(i) < width
                              ? load4(rows + size_t(row) * width + column_of(i))
                              : all4(0);
    return loaded;
}

__device__ float4 vector_at(const float *vector, int column, float otherwise) {
    return vector ? load4(vector + column) : all4(otherwise);
}

/* Gives the row mean 0 and variance 1, and returns what it was multiplied by. */
template <int Parts>
__device__ float standardise(Row<Parts> &row, int width, float epsilon) {
    float total = 0, squares = 0;
#pragma unroll UNROLLED < Parts>
    for (const float4 &part : row.parts)
        total += sum4(part);
    const float mean = lanes_sum(total) / width;
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++) {
        row.parts[i] = column_of(i) < width ? row.parts[i] - all4(mean) : all4(0);
        squares += sum4(row.parts[i] * row.parts[i]);
    }
    const float factor = rsqrtf(lanes_sum(squares) / width + epsilon);
#pragma unroll UNROLLED < Parts>
    for (float4 &part : row.parts)
        part = part * all4(factor);
    return factor;
}

template <int Parts, typename N>
__global__ void __launch_bounds__(WARPS *WARP) forward_kernel(const N n) {
    const float *const vectors[] = {n.weight, n.bias, n.branch_bias};
#pragma unroll
    for (const float *vector : vectors)
        if (const int c = WARP * threadIdx.x; vector && c < n.width)
            asm volatile("prefetch.global.L1 [%0];" ::"l"(vector + c));
    await_inputs();
    const int row = block_from_the_end() * WARPS + warp_index();
    if (row >= n.rows)
        return;
    const size_t start = size_t(row) * n.width;
    Row<Parts> x = load_row<Parts>(n.stream, row, n.width);
    const Row<Parts> branch = load_row<Parts>(n.branch, row, n.width);
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        if (const int c = column_of(i); c < n.width)
            x.parts[i] = x.parts[i] + vector_at(n.layer_scale, c, 1) *
                                          (branch.parts[i] + vector_at(n.branch_bias, c, 0));
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        if (const int c = column_of(i); c < n.width)
            __stcs(reinterpret_cast<float4 *>(n.sum + start + c), x.parts[i]);
    standardise(x, n.width, n.epsilon);
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        if (const int c = column_of(i); c < n.width)
            store4(n.normed + start + c, x.parts[i] * load4(n.weight + c) + load4(n.bias + c));
}

/* d_sum += (dz - mean(dz) - z mean(dz z)) / deviation, where dz = weight * d_normed. */
template <int Parts, typename N>
__device__ void row_backward(const N &n, int row, Row<Parts> (&sums)[SUMS]) {
    Row<Parts> z = load_row<Parts>(n.sum, row, n.width);
    Row<Parts> dz = load_row<Parts>(n.normed_grad, row, n.width);
    const Row<Parts> incoming = load_row<Parts>(n.sum_grad, row, n.width);
    const float factor = standardise(z, n.width, n.epsilon);
    float total = 0, with_z = 0;
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        if (const int c = column_of(i); c < n.width) {
            sums[SUM_WEIGHT].parts[i] = sums[SUM_WEIGHT].parts[i] + dz.parts[i] * z.parts[i];
            sums[SUM_BIAS].parts[i] = sums[SUM_BIAS].parts[i] + dz.parts[i];
            dz.parts[i] = dz.parts[i] * load4(n.weight + c);
            total += sum4(dz.parts[i]);
            with_z += sum4(dz.parts[i] * z.parts[i]);
        }
    const float4 mean = all4(lanes_sum(total) / n.width);
    const float4 mean_with_z = all4(lanes_sum(with_z) / n.width);
#pragma unroll UNROLLED < Parts>
    for (int i = 0; i < Parts; i++)
        if (const int c = column_of(i); c < n.width) {
            const size_t at = size_t(row) * n.width + c;
            float4 grad =
                incoming.parts[i] + (dz.parts[i] - mean - z.parts[i] * mean_with_z) * all4(factor);
            if (n.stream_grad)
                __stcs(reinterpret_cast<float4 *>(n.stream_grad + at), grad);
            if (n.layer_scale) {
                const float4 branch = load4(n.branch + at) + vector_at(n.branch_bias, c, 0);
                sums[SUM_LAYER_SCALE].parts[i] = sums[SUM_LAYER_SCALE].parts[i] + grad * branch;
                grad = grad * load4(n.layer_scale + c);
            }
            if (n.branch_grad)
                store4(n.branch_grad + at, grad);
            sums[SUM_BRANCH].parts[i] = sums[SUM_BRANCH].parts[i] + grad;
        }
}

/* Adds up the warps' sums of one part of the columns. */
__device__ void store_block_sum(float4 own, float *to, bool exists) {
    __shared__ float4 of_warps[WARPS][WARP];
    __syncthreads();
    of_warps[warp_index()][lane_index()] = own;
    __syncthreads();
    if (warp_index() > 0 || !exists)
        return;
    for (int warp = 1; warp < WARPS; warp++)
        own = own + of_warps[warp][lane_index()];
    store4(to, own);
}

template <int Parts, typename N>
__global__ void __launch_bounds__(WARPS *WARP, Parts <= 3 ? 2 : 1) backward_kernel(const N n) {
    await_inputs();
    Row<Parts> sums[SUMS] = {};
    for (int done = blockIdx.x * WARPS + warp_index(); done < n.rows; done += gridDim.x * WARPS)
        row_backward(n, n.rows - 1 - done, sums);
#pragma unroll UNROLLED < Parts>
    for (int s = 0; s < SUMS; s++)
#pragma unroll UNROLLED < Parts>
        for (int i = 0; i < Parts; i++)
            store_block_sum(sums[s].parts[i],
                            n.partials + (blockIdx.x * SUMS + s) * n.width + column_of(i),
                            column_of(i) < n.width);
}

template <typename Branch, typename Normed>
Norm<Branch, Normed> norm_of(const Device &device, const Op *op, int images) {
    const Tensor *stream = op->in[NORM_IN_STREAM], *branch = op->in[NORM_IN_BRANCH];
    const Tensor *sum = op->out[NORM_OUT_SUM], *normed = op->out[NORM_OUT_NORMED];
    const Parameter *layer_scale = op->parameters[NORM_LAYER_SCALE];
    return {row_count(stream, images),
            stream->width,
            op->epsilon,
            op->parameters[NORM_WEIGHT]->value,
            op->parameters[NORM_BIAS]->value,
            branch && layer_scale ? layer_scale->value : nullptr,
            adopted_bias(device, op),
            data_of<float>(stream),
            data_of<float>(sum),
            grad_of<float>(stream),
            grad_of<float>(sum),
            data_of<Branch>(branch),
            grad_of<Branch>(branch),
            data_of<Normed>(normed),
            grad_of<Normed>(normed),
            static_cast<float *>(device.workspace)};
}

/* Calls `body` with the operation's Norm, and with the number of parts as a type. */
template <typename Body>
void with_norm(const Device &device, const Op *op, int images, Body body) {
    const auto with_parts = [&](auto n) {
        if (n.width <= 3 * PART)
            body(n, std::integral_constant<int, 3>{});
        else if (n.width <= 8 * PART)
            body(n, std::integral_constant<int, 8>{});
        else
            body(n, std::integral_constant<int, 32>{});
    };
    if (device.activations == TYPE_F32)
        with_parts(norm_of<float, float>(device, op, images));
    else if (op->out[NORM_OUT_NORMED]->type == TYPE_F32)
        with_parts(norm_of<bf16, float>(device, op, images));
    else
        with_parts(norm_of<bf16, bf16>(device, op, images));
}

} // namespace

void norm_forward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    with_norm(device, op, images, [&](auto n, auto parts) {
        launch(device, forward_kernel<parts.value, decltype(n)>,
               {CEIL_DIV(n.rows, WARPS), WARPS * WARP}, n);
    });
}

void norm_backward(Backend *backend, const Op *op, int images) {
    Device &device = device_of(backend);
    const auto grad = [&](int slot) {
        return op->trains && op->parameters[slot] ? op->parameters[slot]->grad : nullptr;
    };
    const SumTargets targets = {SUMS,
                                {grad(NORM_WEIGHT), grad(NORM_BIAS), adopted_bias_grad(device, op),
                                 grad(NORM_LAYER_SCALE)}};
    with_norm(device, op, images, [&](auto n, auto parts) {
        const int blocks = MIN(CEIL_DIV(n.rows, WARPS), 2 * device.multiprocessors);
        launch(device, backward_kernel<parts.value, decltype(n)>, {blocks, WARPS * WARP}, n);
        if (op->trains || targets.sums[SUM_BRANCH])
            add_partial_sums(device, n.partials, blocks, n.width, targets);
    });
}

/* Weighted means of tokens: over each node, and over the whole image. */
#include "backend/cuda/lanes.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int PART = 4 * WARP, PARTS = 3;

struct Fold {
    int images, tokens, node_count, width;
    const int32_t *nodes;
    const float *shares;
};

/* Adds the rows whose bits are set, in order. `columns` are left from this lane's first. */
template <typename T>
__device__ void add_rows(float4 (&sums)[PARTS], unsigned bits, const T *rows, const float *shares,
                         int width, int columns) {
    for (; bits; bits &= bits - 1) {
        const int row = __ffs(bits) - 1;
        float4 terms[PARTS];
#pragma unroll
        for (int i = 0; i < PARTS; i++)
            terms[i] = i * PART < columns ? load4(rows + row * width + i * PART) : all4(0);
#pragma unroll
        for (int i = 0; i < PARTS; i++)
            sums[i] = sums[i] + all4(shares[row]) * terms[i];
    }
}

/* A warp for each node, and blockIdx.y for as many of its columns as a warp holds. */
template <typename T>
__global__ void fold(const Fold f, const T *in, T *out) {
    await_inputs();
    const unsigned row = thread_in_grid() / WARP, image = row / f.node_count;
    if (image >= f.images)
        return;
    const int node = row % f.node_count, column = blockIdx.y * PARTS * PART + 4 * lane_index();
    float4 sums[PARTS] = {};
    for (int first = 0; first < f.tokens; first += WARP) {
        const size_t token = size_t{image} * f.tokens + first;
        const unsigned bits = __ballot_sync(ALL_LANES, first + lane_index() < f.tokens &&
                                                           f.nodes[token + lane_index()] == node);
        add_rows(sums, bits, in + token * f.width + column, f.shares + token, f.width,
                 f.width - column);
    }
#pragma unroll
    for (int i = 0; i < PARTS; i++)
        if (column + i * PART < f.width)
            store4(out + size_t{row} * f.width + column + i * PART, sums[i]);
}

/* A warp for each token. */
template <typename T>
__global__ void unfold(const Fold f, const T *out_grad, T *in_grad) {
    await_inputs();
    const unsigned row = thread_in_grid() / WARP, image = row / f.tokens;
    if (image >= f.images)
        return;
    const T *from = out_grad + (size_t{image} * f.node_count + f.nodes[row]) * f.width;
    const float4 share = all4(f.shares[row]);
#pragma unroll 3
    for (int c = 4 * lane_index(); c < f.width; c += PART)
        store4(in_grad + size_t{row} * f.width + c, out_grad ? share * load4(from + c) : all4(0));
}

Fold fold_of(const Op *op, int images) {
    const Tensor *in = op->in[FOLD_IN_ROWS];
    return {images,
            in->tokens,
            op->out[0]->tokens,
            in->width,
            data_of<int32_t>(op->in[FOLD_IN_NODES]),
            data_of<float>(op->in[FOLD_IN_SHARES])};
}

struct Pool {
    int images, tokens, width, out_width;
    const float *sizes;

    __device__ float size(size_t row) const { return sizes ? sizes[row] : 1; }
};

/* A thread for each column of each image. The backward pass has the gradients for `rows` and `out`.
 */
template <typename T>
__global__ void pool(const Pool p, bool backward, T *rows, T *out) {
    await_inputs();
    const size_t image = thread_in_grid() / p.width, first = image * p.tokens;
    if (image >= p.images)
        return;
    T *column = rows + first * p.width + thread_in_grid() % p.width;
    T *class_token = out + image * p.out_width + thread_in_grid() % p.width;
    T *mean = class_token + (p.out_width - p.width);
    float patches = 0, sum = 0;
    for (int token = 1; token < p.tokens; token++) {
        patches += p.size(first + token);
        if (!backward)
            sum += p.size(first + token) * float(column[size_t(token) * p.width]);
    }
    if (!backward) {
        *class_token = *column;
        *mean = sum / patches;
        return;
    }
    *column = out && mean != class_token ? float(*class_token) : 0;
    const float grad = out ? float(*mean) / patches : 0;
    for (int token = 1; token < p.tokens; token++)
        column[size_t(token) * p.width] = p.size(first + token) * grad;
}

void launch_pool(Backend *backend, const Op *op, int images, bool backward) {
    const Tensor *in = op->in[POOL_IN_ROWS], *out = op->out[0];
    const Pool p = {images, in->tokens, in->width, out->width,
                    data_of<float>(op->in[POOL_IN_SIZES])};
    with_type(in->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device_of(backend), pool<T>, grid_for(size_t(images) * p.width), p, backward,
               backward ? grad_of<T>(in) : data_of<T>(in),
               backward ? grad_of<T>(out) : data_of<T>(out));
    });
}

} // namespace

void fold_forward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[FOLD_IN_ROWS], *out = op->out[0];
    Grid grid = grid_for(size_t(row_count(out, images)) * WARP);
    grid.blocks.y = CEIL_DIV(in->width, PARTS * PART);
    with_type(in->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device_of(backend), fold<T>, grid, fold_of(op, images), data_of<T>(in),
               data_of<T>(out));
    });
}

void fold_backward(Backend *backend, const Op *op, int images) {
    const Tensor *in = op->in[FOLD_IN_ROWS];
    if (!in->has_grad)
        return;
    with_type(in->type, [&](auto zero) {
        using T = decltype(zero);
        launch(device_of(backend), unfold<T>, grid_for(size_t(row_count(in, images)) * WARP),
               fold_of(op, images), grad_of<T>(op->out[0]), grad_of<T>(in));
    });
}

void pool_forward(Backend *backend, const Op *op, int images) {
    launch_pool(backend, op, images, false);
}

void pool_backward(Backend *backend, const Op *op, int images) {
    if (op->in[POOL_IN_ROWS]->has_grad)
        launch_pool(backend, op, images, true);
}

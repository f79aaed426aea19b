/* Products whose depth is the width of a small ViT.
 *
 * A block keeps 192 columns of the weight in shared memory for its whole life, and rows pass
 * through registers, 64 at a time. Its two groups of four warps take turns at the tensor cores, so
 * that one multiplies while the other finishes and stores its rows.
 *
 * Tensor cores want a lane to hold columns 2 t and 2 t + 1 of every eight (tiles.cuh), and memory
 * wants it to hold eight in a row. So within each 32 of the weight's rows and of its columns, pair
 * 4 a + b is kept in place 4 b + a, and rows are then loaded and stored as they lie. */
#include "backend/cuda/gelu.cuh"
#include "backend/cuda/layer.cuh"
#include "backend/cuda/passes.cuh"
#include "backend/cuda/tiles.cuh"

namespace {

constexpr int COLUMNS = 192, SPAN = 32, SPANS = COLUMNS / SPAN;
constexpr int GROUP_THREADS = 4 * WARP, THREADS = 2 * GROUP_THREADS;
constexpr int SLOPE_CHUNKS = 2 * SPANS; /* of one thread, for one tile */

struct Arguments {
    const bf16 *weight, *in;
    bf16 *out;
    int rows, columns;
    const float *bias;
    uint4 *slopes;
    float *partials; /* of the column sums, a row for each warp */
};

__host__ __device__ constexpr bool is_backward(Narrow kind) {
    return kind == Narrow::BACKWARD || kind == Narrow::GELU_BACKWARD;
}

/* Shared memory holds the weight, then the bias or each thread's slopes. */
__host__ __device__ constexpr int weight_bytes(int depth) {
    return COLUMNS * depth * sizeof(bf16);
}

constexpr int shared_bytes(Narrow kind, int depth) {
    return weight_bytes(depth) + (kind == Narrow::GELU_BACKWARD
                                      ? SLOPE_CHUNKS * THREADS * CHUNK_BYTES
                                      : COLUMNS * sizeof(float));
}

/* [Rows, Width] of the weight, as tiles side by side. A warp copies one row of a tile at a time. */
template <int Rows, int Width>
__device__ void copy_weight(const bf16 *weight, int stride) {
    const int chunk = lane_index() / 16 * 4 + lane_index() % 4, pair = lane_index() / 4 % 4;
#pragma unroll 4
    for (int row = warp_index(); row < Rows; row += THREADS / WARP) {
        const int place = (row & ~30) | (row & 6) << 2 | (row & 24) >> 2;
        const uint32_t to = chunk_address(shared_start(), place, chunk) + pair * sizeof(uint32_t);
        const bf16 *from = weight + row * stride + 2 * lane_index();
#pragma unroll
        for (int tile = 0; tile < Width / TILE_WIDTH; tile++)
            copy_word(to + tile * Rows * ROW_BYTES, from + tile * TILE_WIDTH);
    }
}

/* The first of this thread's two rows of a tile. */
__device__ int first_row(int tile) {
    return tile * NARROW_TILE_ROWS + warp_index() % 4 * WARP_ROWS + lane_index() / 4;
}

/* This thread's share of two rows, as memory gave it. */
template <int Depth>
struct Rows {
    uint4 spans[2][Depth / SPAN];

    __device__ void load(const Arguments &a, int tile) {
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const size_t row = min(first_row(tile) + 8 * r, a.rows - 1);
            const uint4 *from = reinterpret_cast<const uint4 *>(a.in + row * Depth);
#pragma unroll
            for (int span = 0; span < Depth / SPAN; span++)
                spans[r][span] = from[4 * span + lane_index() % 4];
        }
    }

    /* Rows past the end become zeros. This is also the first use of the loads, a whole tile after
     * they were issued. */
    __device__ void to_operand(const Arguments &a, int tile, uint32_t (&operand)[Depth / 4]) const {
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const uint32_t kept = first_row(tile) + 8 * r < a.rows ? ~0U : 0;
#pragma unroll
            for (int span = 0; span < Depth / SPAN; span++) {
                const uint4 v = spans[r][span];
                uint32_t *to = operand + 8 * span + r;
                to[0] = v.x & kept, to[2] = v.y & kept, to[4] = v.z & kept, to[6] = v.w & kept;
            }
        }
    }
};

template <Narrow kind, int Depth>
__device__ void multiply(float (&sums)[COLUMNS / 2], uint32_t (&operand)[Depth / 4]) {
    start_products(operand);
#pragma unroll
    for (int step = 0; step < Depth / 16; step++)
#pragma unroll
        for (int part = 0; part < COLUMNS / TILE_WIDTH; part++) {
            float *into = sums + part * TILE_WIDTH / 2;
            if constexpr (is_backward(kind))
                product_step<TILE_WIDTH, DOWN_COLUMNS>(into, operand + 4 * step,
                                                       shared_start() + part * Depth * ROW_BYTES,
                                                       step, step > 0);
            else
                product_step<TILE_WIDTH, ALONG_ROWS>(
                    into, operand + 4 * step,
                    shared_start() + (step / 4 * COLUMNS + part * TILE_WIDTH) * ROW_BYTES, step % 4,
                    step > 0);
        }
}

/* Slopes lie in memory as threads hold them. */
__device__ uint4 *slope_chunk(const Arguments &a, int tile, int chunk) {
    return a.slopes +
           ((size_t(tile) * gridDim.x + blockIdx.x) * SLOPE_CHUNKS + chunk) * GROUP_THREADS +
           threadIdx.x % GROUP_THREADS;
}

__device__ uint32_t slope_slot(uint32_t extra, int chunk) {
    return extra + (chunk * THREADS + threadIdx.x) * CHUNK_BYTES;
}

__device__ uint4 pack_eight(const float (&v)[8]) {
    return {pack_pair(v[0], v[1]), pack_pair(v[2], v[3]), pack_pair(v[4], v[5]),
            pack_pair(v[6], v[7])};
}

/* Turns eight neighbouring sums of one row into results. */
template <Narrow kind>
__device__ void finish_eight(float (&v)[8], const Arguments &a, uint32_t extra, int tile, int span,
                             int r) {
    if constexpr (kind == Narrow::GELU_BACKWARD) {
        const uint4 chunk = shared_at<uint4>(slope_slot(extra, 2 * span + r));
        const uint32_t pairs[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
        for (int i = 0; i < 8; i++)
            v[i] *= i % 2 ? high_of(pairs[i / 2]) : low_of(pairs[i / 2]);
    } else if constexpr (kind != Narrow::BACKWARD) {
        const uint32_t at = extra + (span * SPAN + lane_index() % 4 * 8) * sizeof(float);
        const float4 low = shared_at<float4>(at), high = shared_at<float4>(at + CHUNK_BYTES);
        const float bias[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        float slopes[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const Gelu g = gelu<bf16>(v[i] + bias[i]);
            v[i] = kind == Narrow::FORWARD ? v[i] + bias[i] : g.value;
            slopes[i] = g.slope;
        }
        if constexpr (kind == Narrow::GELU_SLOPES)
            __stcs(slope_chunk(a, tile, 2 * span + r), pack_eight(slopes));
    }
}

template <Narrow kind, int FirstSpan, int EndSpan>
__device__ void store_rows(const float (&sums)[COLUMNS / 2], const Arguments &a, uint32_t extra,
                           int tile, float (&column_sums)[SPANS]) {
    bf16 *out =
        a.out + size_t(first_row(tile)) * a.columns + blockIdx.x * COLUMNS + lane_index() % 4 * 8;
#pragma unroll
    for (int span = FirstSpan; span < EndSpan; span++) {
        float both[8];
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float v[8];
#pragma unroll
            for (int i = 0; i < 8; i++)
                v[i] = sums[16 * span + i / 2 * 4 + 2 * r + i % 2];
            finish_eight<kind>(v, a, extra, tile, span, r);
            const uint4 packed = pack_eight(v);
            if (first_row(tile) + 8 * r < a.rows)
                *reinterpret_cast<uint4 *>(out + 8 * r * a.columns + span * SPAN) = packed;
#pragma unroll
            for (int i = 0; i < 8; i++)
                both[i] = r == 0 ? v[i] : both[i] + v[i];
        }
        if constexpr (kind == Narrow::GELU_BACKWARD)
            column_sums[span] += sum_over_rows(both);
    }
}

/* Barrier 0 is __syncthreads'. */
__device__ void await_turn(int group) {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(THREADS) : "memory");
}

__device__ void give_turn(int group) {
    asm volatile("bar.arrive %0, %1;" ::"r"(1 + group), "n"(THREADS) : "memory");
}

template <Narrow kind, int Depth>
__global__ void __launch_bounds__(THREADS, 1) narrow_kernel(const Arguments a) {
    const uint32_t extra = shared_start() + weight_bytes(Depth);
    const int first_column = blockIdx.x * COLUMNS;
    if constexpr (is_backward(kind)) {
        copy_weight<Depth, COLUMNS>(a.weight + first_column, a.columns);
    } else {
        copy_weight<COLUMNS, Depth>(a.weight + first_column * Depth, Depth);
        if (threadIdx.x < COLUMNS)
            shared_at<float>(extra + threadIdx.x * sizeof(float)) =
                a.bias ? a.bias[first_column + threadIdx.x] : 0;
    }
    await_inputs();

    const int group = __shfl_sync(ALL_LANES, threadIdx.x / GROUP_THREADS, 0);
    const int tiles = CEIL_DIV(a.rows, NARROW_TILE_ROWS), stride = gridDim.y;
    int tile = blockIdx.y + group * stride;
    float column_sums[SPANS] = {};
    Rows<Depth> rows;
    rows.load(a, tile);
    await_copies();
    publish_tiles();
    for (; tile < tiles; tile += 2 * stride) {
        if constexpr (kind == Narrow::GELU_BACKWARD)
            for (int chunk = 0; chunk < SLOPE_CHUNKS; chunk++)
                copy_chunk(slope_slot(extra, chunk), slope_chunk(a, tile, chunk));
        uint32_t operand[Depth / 4];
        rows.to_operand(a, tile, operand);
        pin(operand);
        if (tile >= stride)
            await_turn(group);
        float sums[COLUMNS / 2];
        multiply<kind, Depth>(sums, operand);
        if (tile + stride < tiles)
            give_turn(1 - group);
        finish_products(sums, operand);
        if constexpr (kind == Narrow::GELU_BACKWARD)
            await_copies();
        store_rows<kind, 0, 1>(sums, a, extra, tile, column_sums); /* frees registers */
        if (tile + 2 * stride < tiles)
            rows.load(a, tile + 2 * stride);
        else
            rows = {};
        store_rows<kind, 1, SPANS>(sums, a, extra, tile, column_sums);
    }
    if constexpr (kind == Narrow::GELU_BACKWARD) {
        float *partials = a.partials + (blockIdx.y * THREADS / WARP + warp_index()) * a.columns;
#pragma unroll
        for (int span = 0; span < SPANS; span++)
            partials[first_column + span * SPAN + lane_index() % 4 * 8 + lane_index() / 4] =
                column_sums[span];
    }
}

template <Narrow kind>
void launch_narrow(Device &device, const NarrowProduct &p) {
    const int depth = is_backward(kind) ? p.weight->rows : p.weight->columns;
    const int columns = is_backward(kind) ? p.weight->columns : p.weight->rows;
    const int across = columns / COLUMNS;
    const int down = MIN(device.multiprocessors / across, CEIL_DIV(p.rows, NARROW_TILE_ROWS));
    const Arguments a = {static_cast<const bf16 *>(p.weight->packed),
                         static_cast<const bf16 *>(p.in),
                         static_cast<bf16 *>(p.out),
                         p.rows,
                         columns,
                         p.bias,
                         static_cast<uint4 *>(p.slopes),
                         static_cast<float *>(device.workspace)};
    launch(device, depth == 192 ? narrow_kernel<kind, 192> : narrow_kernel<kind, 384>,
           {dim3(across, down), THREADS, size_t(shared_bytes(kind, depth))}, a);
    if (p.bias_grad)
        add_partial_sums(device, a.partials, down * THREADS / WARP, columns, {1, {p.bias_grad}});
}

} // namespace

bool narrow_serves(const Device &device, ElementType type, int depth, int columns) {
    return device.is_hopper && type == TYPE_BF16 && (depth == 192 || depth == 384) &&
           columns % COLUMNS == 0 && columns / COLUMNS <= device.multiprocessors;
}

void narrow_product(Device &device, Narrow kind, const NarrowProduct &product) {
    switch (kind) {
    case Narrow::FORWARD: return launch_narrow<Narrow::FORWARD>(device, product);
    case Narrow::GELU: return launch_narrow<Narrow::GELU>(device, product);
    case Narrow::GELU_SLOPES: return launch_narrow<Narrow::GELU_SLOPES>(device, product);
    case Narrow::BACKWARD: return launch_narrow<Narrow::BACKWARD>(device, product);
    case Narrow::GELU_BACKWARD: return launch_narrow<Narrow::GELU_BACKWARD>(device, product);
    }
}

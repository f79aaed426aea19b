/* Products whose depth is the width of a small ViT.
 *
 * A block keeps 192 columns of the weight in shared memory for its whole life, and the input passes
 * through a ring of tiles. One thread keeps the ring full. Two groups of warps take turns at the
 * tensor cores, so that one multiplies while the other finishes and stores its 64 rows.
 * Neighbouring blocks need the same input, so each loads half of it for both. */
#include "backend/cuda/gelu.cuh"
#include "backend/cuda/hopper/engine.cuh"
#include "backend/cuda/layer.cuh"
#include "backend/cuda/passes.cuh"

namespace {

constexpr int PARTS = 3, COLUMNS = PARTS * TILE_WIDTH, MOST_DEPTH = 384;
constexpr int STAGES = 8, WORKERS = 2 * GROUP_THREADS, WORKER_WARPS = WORKERS / WARP;
static_assert(NARROW_TILE_ROWS == TILE_ROWS);

/* Shared memory. */
constexpr int OUTPUT_START = STAGES * TILE_BYTES, BIAS_START = OUTPUT_START + 2 * TILE_BYTES;
constexpr int BARRIERS_START = BIAS_START + COLUMNS * sizeof(float),
              WEIGHT_START = BIAS_START + 1024;

struct Arguments {
    CUtensorMap weight, in, out;
    int row_tiles, depth_tiles, cluster;
    const float *bias;
    uint4 *slopes;
    float *partials; /* of the column sums, a row for each warp */
};

__host__ __device__ constexpr bool is_backward(Narrow kind) {
    return kind == Narrow::BACKWARD || kind == Narrow::GELU_BACKWARD;
}

/* The place in the ring of the block's nth tile of input. */
struct Slot {
    uint32_t tile;
    Barrier filled, emptied;
    int phase;

    __device__ explicit Slot(unsigned n)
        : tile(shared_start() + n % STAGES * TILE_BYTES),
          filled{shared_start() + BARRIERS_START + n % STAGES * 16}, emptied{filled.address + 8},
          phase(n / STAGES) {}
};

__device__ Barrier weight_loaded() {
    return {shared_start() + BARRIERS_START + STAGES * 16};
}

__device__ uint32_t weight_tile(int depth, int part) {
    return shared_start() + WEIGHT_START + (depth * PARTS + part) * TILE_BYTES;
}

template <Narrow kind>
__device__ void load_weight(const Arguments &a) {
    weight_loaded().expect(a.depth_tiles * PARTS * TILE_BYTES);
    for (int depth = 0; depth < a.depth_tiles; depth++)
        for (int part = 0; part < PARTS; part++) {
            const int summed = depth * TILE_WIDTH, kept = blockIdx.x * COLUMNS + part * TILE_WIDTH;
            load_box(weight_tile(depth, part), a.weight, is_backward(kind) ? summed : kept,
                     is_backward(kind) ? kept : summed, weight_loaded());
        }
}

__device__ void fill_ring(const Arguments &a) {
    const int own_row = blockIdx.x % a.cluster * TILE_ROWS / a.cluster;
    int n = 0;
    for (int tile = blockIdx.y; tile < a.row_tiles; tile += gridDim.y)
        for (int depth = 0; depth < a.depth_tiles; depth++) {
            const Slot slot(n++);
            slot.emptied.await(slot.phase - 1);
            slot.filled.expect(TILE_BYTES);
            load_box(slot.tile + own_row * ROW_BYTES, a.in, tile * TILE_ROWS + own_row,
                     depth * TILE_WIDTH, slot.filled, a.cluster);
        }
}

__device__ void empty_slot(const Arguments &a, int n) {
    if (lane_index() < a.cluster)
        Slot(n).emptied.arrive(lane_index());
}

/* Barrier 0 is __syncthreads'. */
__device__ void await_turn(int turn) {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + turn % 2), "n"(WORKERS) : "memory");
}

__device__ void give_turn(int turn) {
    asm volatile("bar.arrive %0, %1;" ::"r"(1 + turn % 2), "n"(WORKERS) : "memory");
}

template <Narrow kind>
__device__ void multiply(const Arguments &a, int turn, bool is_last, float (&sums)[COLUMNS / 2]) {
    constexpr Along along = is_backward(kind) ? DOWN_COLUMNS : ALONG_ROWS;
    const int first = turn * a.depth_tiles;
    if (turn > 0)
        await_turn(turn);
#pragma unroll 1
    for (int depth = 0; depth < a.depth_tiles; depth++) {
        const Slot slot(first + depth);
        slot.filled.await(slot.phase);
        start_products();
#pragma unroll
        for (int step = 0; step < 4; step++)
            wide_step<along>(sums, slot.tile, weight_tile(depth, 0), step, depth + step > 0);
        ON_HOPPER("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;");
        if (depth > 0)
            empty_slot(a, first + depth - 1);
    }
    if (!is_last)
        give_turn(turn + 1);
    ON_HOPPER("wgmma.wait_group.sync.aligned 0;");
    pin(sums);
    empty_slot(a, first + a.depth_tiles - 1);
}

/* Slopes lie in memory as threads hold them, eight to a chunk. */
constexpr int CHUNKS = COLUMNS / 16;

__device__ uint4 *slope_chunk(const Arguments &a, int tile, int chunk) {
    const size_t block_tile = size_t(tile) * gridDim.x + blockIdx.x;
    return a.slopes + block_tile * CHUNKS * GROUP_THREADS + threadIdx.x % GROUP_THREADS +
           chunk * GROUP_THREADS;
}

template <Narrow kind>
__device__ void finish_forward(const Arguments &a, float *eight, int tile, int chunk) {
    float slopes[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const int column = 16 * chunk + first_column() + column_of(i & ~1);
        const float2 bias = shared_at<float2>(shared_start() + BIAS_START + column * sizeof(float));
        eight[i] += i % 2 ? bias.y : bias.x;
        if constexpr (kind != Narrow::FORWARD) {
            const Gelu g = gelu<bf16>(eight[i]);
            eight[i] = g.value;
            slopes[i] = g.slope;
        }
    }
    if constexpr (kind == Narrow::GELU_SLOPES) {
        uint32_t pairs[4];
        pack_operand(pairs, slopes);
        __stcs(slope_chunk(a, tile, chunk), {pairs[0], pairs[1], pairs[2], pairs[3]});
    }
}

__device__ void apply_slopes(float *eight, uint4 chunk) {
    const uint32_t pairs[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
    for (int i = 0; i < 8; i++)
        eight[i] *= i % 2 ? high_of(pairs[i / 2]) : low_of(pairs[i / 2]);
}

template <Narrow kind>
__device__ void take_turn(const Arguments &a, int turn, float (&column_sums)[COLUMNS / 32]) {
    const int tile = blockIdx.y + turn * gridDim.y;
    uint4 slopes[CHUNKS];
    if constexpr (kind == Narrow::GELU_BACKWARD)
#pragma unroll
        for (int chunk = 0; chunk < CHUNKS; chunk++)
            slopes[chunk] = __ldcs(slope_chunk(a, tile, chunk));
    float sums[COLUMNS / 2];
    multiply<kind>(a, turn, tile + gridDim.y >= a.row_tiles, sums);
#pragma unroll
    for (int part = 0; part < PARTS; part++) {
#pragma unroll
        for (int chunk = 4 * part; chunk < 4 * part + 4; chunk++)
            if constexpr (kind == Narrow::GELU_BACKWARD)
                apply_slopes(sums + 8 * chunk, slopes[chunk]);
            else if constexpr (kind != Narrow::BACKWARD)
                finish_forward<kind>(a, sums + 8 * chunk, tile, chunk);
        uint32_t packed[16];
        pack_operand(packed, sums + 32 * part);
        store_box(packed, shared_start() + OUTPUT_START + warp_index() * WARP_ROWS * ROW_BYTES,
                  a.out, tile * TILE_ROWS + warp_index() % GROUP_WARPS * WARP_ROWS,
                  blockIdx.x * COLUMNS + part * TILE_WIDTH);
        if constexpr (kind == Narrow::GELU_BACKWARD) {
            column_sums[2 * part] += sum_columns(sums + 32 * part);
            column_sums[2 * part + 1] += sum_columns(sums + 32 * part + 16);
        }
    }
}

template <Narrow kind>
__device__ void work(const Arguments &a, int group) {
    float column_sums[COLUMNS / 32] = {};
    weight_loaded().await(0);
    for (int turn = group; blockIdx.y + turn * gridDim.y < a.row_tiles; turn += 2)
        take_turn<kind>(a, turn, column_sums);
    if constexpr (kind == Narrow::GELU_BACKWARD) {
        const int row = blockIdx.y * WORKER_WARPS + warp_index();
#pragma unroll
        for (int i = 0; i < COLUMNS / 32; i++)
            a.partials[(row * gridDim.x + blockIdx.x) * COLUMNS + 32 * i + summed_column()] =
                column_sums[i];
    }
    await_stores();
}

template <Narrow kind>
__global__ void __launch_bounds__(WORKERS + GROUP_THREADS, 1)
    narrow_kernel(const __grid_constant__ Arguments a) {
    if (threadIdx.x == WORKERS) {
        weight_loaded().create(1);
        for (int n = 0; n < STAGES; n++) {
            Slot(n).filled.create(1);
            Slot(n).emptied.create(GROUP_WARPS * a.cluster);
        }
        publish_writes();
        load_weight<kind>(a);
    }
    if (threadIdx.x < COLUMNS)
        shared_at<float>(shared_start() + BIAS_START + threadIdx.x * sizeof(float)) =
            a.bias ? a.bias[blockIdx.x * COLUMNS + threadIdx.x] : 0;
    synchronise_cluster();
    await_inputs();
    if (const int group = uniform_warp() / GROUP_WARPS; group < 2) {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        work<kind>(a, group);
    } else {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == WORKERS)
            fill_ring(a);
    }
    if (a.cluster > 1)
        synchronise_cluster(); /* the neighbour may still be arriving at our barriers */
}

template <Narrow kind>
void launch_narrow(Device &device, const NarrowProduct &p) {
    const Parameter *weight = p.weight;
    const int depth = is_backward(kind) ? weight->rows : weight->columns;
    const int columns = is_backward(kind) ? weight->columns : weight->rows;
    const int across = columns / COLUMNS, row_tiles = CEIL_DIV(p.rows, TILE_ROWS);
    const int down = MIN(device.multiprocessors / across, row_tiles);
    const int cluster = across % 2 == 0 && row_tiles > down ? 2 : 1;
    const Arguments a = {
        matrix_map(device, weight->packed, weight->rows, weight->columns, TILE_ROWS),
        matrix_map(device, p.in, p.rows, depth, TILE_ROWS / cluster),
        matrix_map(device, p.out, p.rows, columns, WARP_ROWS),
        row_tiles,
        depth / TILE_WIDTH,
        cluster,
        p.bias,
        static_cast<uint4 *>(p.slopes),
        static_cast<float *>(device.workspace)};
    const size_t shared_bytes = WEIGHT_START + COLUMNS * depth * sizeof(bf16);
    launch(device, narrow_kernel<kind>,
           {dim3(across, down), WORKERS + GROUP_THREADS, shared_bytes, unsigned(cluster)}, a);
    if (p.bias_grad)
        add_partial_sums(device, a.partials, down * WORKER_WARPS, columns, {1, {p.bias_grad}});
}

} // namespace

bool narrow_serves(const Device &device, ElementType type, int depth, int columns) {
    return device.is_hopper && type == TYPE_BF16 && depth % TILE_WIDTH == 0 &&
           depth <= MOST_DEPTH && columns % COLUMNS == 0 &&
           columns / COLUMNS <= device.multiprocessors;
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

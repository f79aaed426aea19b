/* Attention with whole heads in shared memory, so that q, k and v are read once. A block owns all
 * tokens of a head and goes from head to head, copying the next while it works on one. */
#include "backend/cuda/attention_backward.cuh"
#include "backend/cuda/attention_forward.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* With fewer tokens or heads than these, the streamed kernels fill the GPU better. */
constexpr int FEWEST_TOKENS = 129, FEWEST_HEADS = 64;
constexpr int MOST_TOKENS = 208, MOST_THREADS = 4 * GROUP_THREADS;

/* Two stages of these matrices, then the notes. Owned rows past MOST_TOKENS read what follows. */
constexpr int MATRIX_BYTES = MOST_TOKENS * ROW_BYTES, D_OUT = 3;

struct Notes {
    QueryRow rows[4 * TILE_ROWS];
    uint32_t words[CEIL_DIV(MOST_TOKENS, 32)][MOST_TOKENS];
    ColumnSums<MOST_TOKENS / WARP_ROWS> column_sums;
};

template <int Matrices>
struct Stage {
    static constexpr int BYTES = Matrices * MATRIX_BYTES;
    uint32_t start;

    __device__ explicit Stage(int round) : start(shared_start() + round % 2 * BYTES) {}

    __device__ uint32_t operator[](int which) const { return start + which * MATRIX_BYTES; }

    __device__ void copy(const Share &s) const {
        copy_rows((*this)[Q], s.qkv, 3 * s.width, s.queries);
        copy_rows((*this)[K], s.qkv + s.width, 3 * s.width, s.tokens);
        copy_rows((*this)[V], s.qkv + 2 * s.width, 3 * s.width, s.tokens);
        if constexpr (Matrices > D_OUT)
            copy_rows((*this)[D_OUT], s.out_grad, s.width, s.queries);
    }
};

using ForwardStage = Stage<3>;
using BackwardStage = Stage<4>;

/* From the last to the first; negative once there are no more. */
__device__ int head_in_round(int heads, int round) {
    return heads - 1 - int(blockIdx.x + round * gridDim.x);
}

__device__ int first_of_group() {
    return uniform_warp() / GROUP_WARPS * TILE_ROWS;
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1) attend(const Attention<bf16> a, int heads) {
    await_inputs();
    ForwardStage(0).copy({a, head_in_round(heads, 0), 0});
    for (int round = 0; head_in_round(heads, round) >= 0; round++) {
        await_tiles();
        if (const int next = head_in_round(heads, round + 1); next >= 0)
            ForwardStage(round + 1).copy({a, next, 0});
        if (first_of_group() >= a.queries)
            continue;
        const Share s(a, head_in_round(heads, round), 0);
        const ForwardStage stage(round);
        Attending<form> own(stage[Q]);
        own.visit(s, stage[K], stage[V], 0, s.tokens);
        own.store(s);
    }
}

__device__ uint32_t notes_start() {
    return shared_start() + 2 * BackwardStage::BYTES;
}

template <Form form>
__device__ void head_backward(const Share &s, BackwardStage stage, const RowFinder &found,
                              bool wants_sums) {
    const bool sums = wants_sums && uniform_warp() * WARP_ROWS < MOST_TOKENS;
    float *column_sums = shared_at<Notes>(notes_start()).column_sums.of_warps[warp_index()];
    QueryGrads<form> queries;
    if (first_of_group() < s.queries) {
        queries.load(stage[Q], stage[D_OUT], found);
        queries.visit(s, stage[K], stage[V], 0, s.tokens);
    }
    store_grad<form>(s, Q, queries.dq, sums, column_sums);

    const uint32_t offset = first_of_group() * ROW_BYTES;
    const uint32_t words = offsetof(Notes, words) + warp_index() / 2 * sizeof Notes::words[0];
    KeyGrads<form> keys = {stage[K] + offset, stage[V] + offset};
    keys.visit(s, {stage[Q], stage[D_OUT], notes_start(), notes_start() + words}, s.queries);
    store_grad<form>(s, K, keys.dk, sums, column_sums);
    store_grad<form>(s, V, keys.dv, sums, column_sums);
}

/* There is no room for `out` in the stages, so it waits in the L2 cache. */
__device__ void prefetch_output(const Share &s) {
    if (threadIdx.x < s.queries)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(s.out + threadIdx.x * s.width));
    if (threadIdx.x < s.padded_queries / 32)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(s.log_totals + 32 * threadIdx.x));
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    find_grads(const Attention<bf16> a, int heads, float *partials) {
    Notes &notes = shared_at<Notes>(notes_start());
    notes.column_sums.clear();
    await_inputs();
    BackwardStage(0).copy({a, head_in_round(heads, 0), 0});
    for (int i = threadIdx.x; a.mask.bits && i < a.tokens * a.words; i += blockDim.x)
        notes.words[i % a.words][i / a.words] = a.mask.bits[i];

    for (int round = 0; head_in_round(heads, round) >= 0; round++) {
        const Share s(a, head_in_round(heads, round), 0);
        RowFinder finder(s);
        await_tiles();
        finder.finish(s, BackwardStage(round)[D_OUT]);
        if (first_column() == 0)
            notes.rows[s.own(0)] = finder.rows[0], notes.rows[s.own(1)] = finder.rows[1];
        __syncthreads();
        if (const int next = head_in_round(heads, round + 1); next >= 0) {
            BackwardStage(round + 1).copy({a, next, 0});
            prefetch_output({a, next, 0});
        }
        head_backward<form>(s, BackwardStage(round), finder, partials);
    }
    if (partials)
        notes.column_sums.store(a, head_in_round(heads, 0), Q, V,
                                partials + blockIdx.x / a.heads * 3 * a.width);
}

/* A multiple of the heads, so that a block meets the same one in every image. */
Grid grid_of(const Device &device, const Attention<bf16> &a, int images, size_t shared_bytes) {
    return {unsigned(MIN(images, device.multiprocessors / a.heads) * a.heads),
            unsigned(CEIL_DIV(a.tokens, TILE_ROWS) * GROUP_THREADS), shared_bytes};
}

} // namespace

bool resident_attention_serves(const Device &device, const Attention<bf16> &a, int images) {
    return device.is_hopper && a.tokens >= FEWEST_TOKENS && a.tokens <= MOST_TOKENS &&
           images * a.heads >= FEWEST_HEADS && a.heads <= device.multiprocessors;
}

void resident_attention_forward(Device &device, Attention<bf16> a, int images) {
    const Grid grid = grid_of(device, a, images, 2 * ForwardStage::BYTES);
    with_form(a, [&](auto form) { launch(device, attend<form.value>, grid, a, images * a.heads); });
}

void resident_attention_backward(Device &device, Attention<bf16> a, int images, float *bias_grad) {
    const Grid grid = grid_of(device, a, images, 2 * BackwardStage::BYTES + sizeof(Notes));
    float *partials = bias_grad ? static_cast<float *>(device.workspace) : nullptr;
    with_form(a, [&](auto form) {
        launch(device, find_grads<form.value>, grid, a, images * a.heads, partials);
    });
    if (bias_grad)
        add_partial_sums(device, partials, grid.blocks.x / a.heads, 3 * a.width, {1, {bias_grad}});
}

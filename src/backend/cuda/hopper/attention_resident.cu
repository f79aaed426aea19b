/* Attention with whole heads in shared memory, so that q, k and v are read once. A block owns all
 * tokens of a head and goes from head to head, fetching the next while it works on one. */
#include "backend/cuda/attention_backward.cuh"
#include "backend/cuda/attention_forward.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* With fewer heads than these, the streamed kernels fill the GPU better. */
constexpr int FEWEST_HEADS = 64;
constexpr int FEWEST_TOKENS = 17, MOST_TOKENS = 208, MOST_THREADS = 4 * GROUP_THREADS;

/* Of a multiprocessor, and what the driver takes of that for each block. */
constexpr int SHARED_BYTES = 228 << 10, RESERVED_BYTES = 1 << 10;

constexpr int D_OUT = 3, FORWARD_MATRICES = 3, BACKWARD_MATRICES = 4;

/* The forward pass has the biases only. */
struct Notes {
    float biases[2][MOST_TOKENS];
    QueryRow rows[MOST_TOKENS];
    uint32_t words[CEIL_DIV(MOST_TOKENS, 32)][MOST_TOKENS];
    ColumnSums<MOST_TOKENS / WARP_ROWS> column_sums;
};

/* Shared memory holds one or two stages of matrices, then the notes. Owned rows past the end of a
 * matrix read what follows it. */
struct Layout {
    int heads; /* of all images */
    int matrix_bytes, notes_offset;
    int second_stage; /* its offset; 0 if several short heads have a better use for the room */

    __device__ uint32_t notes_start() const { return shared_start() + notes_offset; }
    __device__ Notes &notes() const { return shared_at<Notes>(notes_start()); }

    /* From the last to the first; negative once there are no more. */
    __device__ int head_in(int round) const {
        return heads - 1 - int(blockIdx.x + round * gridDim.x);
    }

    __device__ uint32_t matrix(int round, int which) const {
        return shared_start() + round % 2 * second_stage + which * matrix_bytes;
    }

    __device__ KeyTiles keys(int round) const {
        return {matrix(round, K), matrix(round, V),
                notes_start() + round % 2 * int(sizeof Notes::biases[0]), 0};
    }
};

template <Form form, int Matrices>
__device__ void copy_head(const Attention<bf16> &a, const Layout &layout, int round) {
    const Share s(a, layout.head_in(round), 0);
    copy_rows(layout.matrix(round, Q), s.qkv, 3 * s.width, s.queries);
    copy_rows(layout.matrix(round, K), s.qkv + s.width, 3 * s.width, s.tokens);
    copy_rows(layout.matrix(round, V), s.qkv + 2 * s.width, 3 * s.width, s.tokens);
    if constexpr (Matrices > D_OUT)
        copy_rows(layout.matrix(round, D_OUT), s.out_grad, s.width, s.queries);
    copy_biases<form>(s, layout.keys(round).biases, 0, s.tokens);
}

__device__ void prefetch_rows(const bf16 *rows, int stride, int count) {
    if (threadIdx.x < count)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(rows + threadIdx.x * stride));
}

/* Starts this round's copy, unless the round before it did. */
template <Form form, int Matrices>
__device__ void fetch_own(const Attention<bf16> &a, const Layout &layout, int round) {
    if (round > 0 && layout.second_stage)
        return;
    __syncthreads();
    copy_head<form, Matrices>(a, layout, round);
}

/* What has no room in shared memory waits in the L2 cache. */
template <Form form, int Matrices>
__device__ void fetch_next(const Attention<bf16> &a, const Layout &layout, int round) {
    if (layout.head_in(round + 1) < 0)
        return;
    const Share s(a, layout.head_in(round + 1), 0);
    if constexpr (Matrices > D_OUT) {
        prefetch_rows(s.out, s.width, s.queries);
        prefetch_rows(reinterpret_cast<bf16 *>(s.log_totals), TILE_WIDTH, s.padded_queries / 32);
    }
    if (layout.second_stage)
        return copy_head<form, Matrices>(a, layout, round + 1);
#pragma unroll
    for (int which = Q; which <= V; which++)
        prefetch_rows(s.qkv + which * s.width, 3 * s.width, which == Q ? s.queries : s.tokens);
    if constexpr (Matrices > D_OUT)
        prefetch_rows(s.out_grad, s.width, s.queries);
}

__device__ int first_of_group() {
    return uniform_warp() / GROUP_WARPS * TILE_ROWS;
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    attend(const Attention<bf16> a, const Layout layout) {
    await_inputs();
    for (int round = 0; layout.head_in(round) >= 0; round++) {
        fetch_own<form, FORWARD_MATRICES>(a, layout, round);
        await_tiles();
        fetch_next<form, FORWARD_MATRICES>(a, layout, round);
        if (first_of_group() >= a.queries)
            continue;
        const Share s(a, layout.head_in(round), 0);
        Attending<form> own(layout.matrix(round, Q));
        visit_keys(s, own, layout.keys(round), s.tokens);
        own.store(s);
    }
}

/* Takes an owner of queries over all keys. */
template <typename Owner>
__device__ void visit_head(const Share &s, const Layout &layout, int round, const RowFinder &found,
                           Owner &owner) {
    if (first_of_group() >= s.queries)
        return;
    owner.load(layout.matrix(round, Q), layout.matrix(round, D_OUT), found);
    visit_keys(s, owner, layout.keys(round), s.tokens);
}

__device__ void note_rows(const Share &s, const Layout &layout, const RowFinder &found) {
    if (first_column() == 0 && s.own(0) < MOST_TOKENS)
        for (int r = 0; r < 2; r++)
            layout.notes().rows[s.own(r)] = found.rows[r];
}

template <Form form>
__device__ void head_backward(const Share &s, const Layout &layout, int round,
                              const RowFinder &found, bool wants_sums) {
    const bool sums = wants_sums && uniform_warp() * WARP_ROWS < MOST_TOKENS;
    float *column_sums = layout.notes().column_sums.of_warps[warp_index()];
    QueryGrads<form> queries;
    visit_head(s, layout, round, found, queries);
    store_grad<form>(s, Q, queries.dq, sums, column_sums);

    const KeyTiles tiles = layout.keys(round);
    const uint32_t offset = first_of_group() * ROW_BYTES, notes = layout.notes_start();
    const uint32_t words = offsetof(Notes, words) + warp_index() / 2 * sizeof Notes::words[0];
    KeyGrads<form> keys = {tiles.keys + offset, tiles.values + offset};
    for (int r = 0; r < 2 && s.is_biased<form>(); r++)
        keys.biases[r] = shared_at<float>(tiles.biases + s.own(r) * sizeof(float));
    keys.visit(s,
               {layout.matrix(round, Q), layout.matrix(round, D_OUT),
                notes + uint32_t{offsetof(Notes, rows)}, notes + words},
               s.queries);
    store_grad<form>(s, K, keys.dk, sums, column_sums);
    store_grad<form>(s, V, keys.dv, sums, column_sums);
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    find_grads(const Attention<bf16> a, const Layout layout, float *partials) {
    Notes &notes = layout.notes();
    notes.column_sums.clear();
    await_inputs();
    for (int i = threadIdx.x; IS_MASKED<form> && i < a.tokens * a.words; i += blockDim.x)
        notes.words[i % a.words][i / a.words] = a.mask.bits[i];

    for (int round = 0; layout.head_in(round) >= 0; round++) {
        fetch_own<form, BACKWARD_MATRICES>(a, layout, round);
        const Share s(a, layout.head_in(round), 0);
        RowFinder finder(s);
        await_tiles();
        finder.finish(s, layout.matrix(round, D_OUT));
        note_rows(s, layout, finder);
        if (finder.any_is_steep()) {
            RowSums<form> sums;
            visit_head(s, layout, round, finder, sums);
            sums.correct(finder);
            note_rows(s, layout, finder);
            __syncthreads();
        }
        fetch_next<form, BACKWARD_MATRICES>(a, layout, round);
        head_backward<form>(s, layout, round, finder, partials);
    }
    if (partials)
        notes.column_sums.store(a, layout.head_in(0), Q, V,
                                partials + blockIdx.x / a.heads * 3 * a.width);
}

struct Plan {
    Layout layout;
    Grid grid;
};

/* The blocks are a multiple of the heads, so that each meets the same one in every image. */
Plan plan_of(const Device &device, const Attention<bf16> &a, int images, int matrices,
             int notes_bytes) {
    const int threads = CEIL_DIV(a.tokens, TILE_ROWS) * GROUP_THREADS;
    const int together = MOST_THREADS / threads; /* on a multiprocessor, by their registers */
    const int matrix_bytes = ROUND_UP(a.tokens, EDGE) * ROW_BYTES, stage = matrices * matrix_bytes;
    const bool has_second = together * (2 * stage + notes_bytes + RESERVED_BYTES) <= SHARED_BYTES;
    const int second = has_second ? stage : 0;
    const int blocks = MIN(images, together * device.multiprocessors / a.heads) * a.heads;
    return {{images * a.heads, matrix_bytes, stage + second, second},
            {unsigned(blocks), unsigned(threads), size_t(stage + second + notes_bytes)}};
}

} // namespace

bool resident_attention_serves(const Device &device, const Attention<bf16> &a, int images) {
    return device.is_hopper && a.tokens >= FEWEST_TOKENS && a.tokens <= MOST_TOKENS &&
           images * a.heads >= FEWEST_HEADS && a.heads <= device.multiprocessors;
}

void resident_attention_forward(Device &device, Attention<bf16> a, int images) {
    const Plan plan = plan_of(device, a, images, FORWARD_MATRICES, sizeof Notes::biases);
    with_form(a, [&](auto form) { launch(device, attend<form.value>, plan.grid, a, plan.layout); });
}

void resident_attention_backward(Device &device, Attention<bf16> a, int images, float *bias_grad) {
    const Plan plan = plan_of(device, a, images, BACKWARD_MATRICES, sizeof(Notes));
    float *partials = bias_grad ? static_cast<float *>(device.workspace) : nullptr;
    with_form(a, [&](auto form) {
        launch(device, find_grads<form.value>, plan.grid, a, plan.layout, partials);
    });
    if (bias_grad)
        add_partial_sums(device, partials, plan.grid.blocks.x / a.heads, 3 * a.width,
                         {1, {bias_grad}});
}

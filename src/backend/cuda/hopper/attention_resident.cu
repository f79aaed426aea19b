/* Attention with whole heads in shared memory, so that q, k and v are read once. A block owns all
 * tokens of a head and goes from head to head, fetching the next while it works on one. */
#include "backend/cuda/attention_backward.cuh"
#include "backend/cuda/attention_forward.cuh"
#include "backend/cuda/hopper/engine.cuh"
#include "backend/cuda/passes.cuh"

namespace {

/* With fewer heads than these, the streamed kernels fill the GPU better. */
constexpr int FEWEST_HEADS = 64;
constexpr int FEWEST_TOKENS = 17, MOST_TOKENS = 208, MOST_THREADS = 4 * GROUP_THREADS;

/* The forward pass has two stages of q, k and v. The backward pass has one, then d_out, then ds' in
 * a matrix for each tile of queries. */
constexpr int STAGE_MATRICES = 3, D_OUT = 3, LOGIT_GRADS = 4;

/* The forward pass has the biases only, and the backward one as many sums as it has warps. */
struct Notes {
    float biases[2][MOST_TOKENS];
    QueryRow rows[MOST_TOKENS];
    uint32_t words[CEIL_DIV(MOST_TOKENS, 32)][MOST_TOKENS];
    ColumnSums<MOST_TOKENS / WARP_ROWS> column_sums;
};

/* Shared memory holds matrices, then the notes. Owned rows past the end of one read what follows.
 */
struct Layout {
    int heads; /* of all images */
    int matrix_bytes, notes_offset;

    __device__ uint32_t notes_start() const { return shared_start() + notes_offset; }
    __device__ Notes &notes() const { return shared_at<Notes>(notes_start()); }

    /* From the last to the first; negative once there are no more. */
    __device__ int head_in(int round) const {
        return heads - 1 - int(blockIdx.x + round * gridDim.x);
    }

    __device__ uint32_t matrix(int which, int stage = 0) const {
        return shared_start() + (stage * STAGE_MATRICES + which) * matrix_bytes;
    }

    __device__ KeyTiles keys(int stage = 0) const {
        return {matrix(K, stage), matrix(V, stage),
                notes_start() + stage * int(sizeof Notes::biases[0]), 0};
    }
};

/* Starts to copy that round's head, if there is one. */
template <Form form, bool Backward>
__device__ void copy_head(const Attention<bf16> &a, const Layout &layout, int round) {
    if (layout.head_in(round) < 0)
        return;
    const Share s(a, layout.head_in(round), 0);
    const int stage = Backward ? 0 : round % 2;
    copy_rows(layout.matrix(Q, stage), s.qkv, 3 * s.width, s.queries);
    copy_rows(layout.matrix(K, stage), s.qkv + s.width, 3 * s.width, s.tokens);
    copy_rows(layout.matrix(V, stage), s.qkv + 2 * s.width, 3 * s.width, s.tokens);
    if constexpr (Backward)
        copy_rows(layout.matrix(D_OUT), s.out_grad, s.width, s.queries);
    copy_biases<form>(s, layout.keys(stage).biases, 0, s.tokens);
}

__device__ int first_of_group() {
    return uniform_warp() / GROUP_WARPS * TILE_ROWS;
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    attend(const Attention<bf16> a, const Layout layout) {
    await_inputs();
    copy_head<form, false>(a, layout, 0);
    for (int round = 0; layout.head_in(round) >= 0; round++) {
        await_tiles();
        copy_head<form, false>(a, layout, round + 1);
        if (first_of_group() >= a.queries)
            continue;
        const Share s(a, layout.head_in(round), 0);
        Attending<form> own(layout.matrix(Q, round % 2));
        visit_keys(s, own, layout.keys(round % 2), s.tokens);
        own.store(s);
    }
}

__device__ void prefetch_rows(const void *rows, int stride_bytes, int count) {
    if (threadIdx.x < count)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char *>(rows) +
                                                      threadIdx.x * stride_bytes));
}

/* The backward pass has no room for the next head, which waits in the L2 cache. */
__device__ void prefetch_head(const Share &s) {
    const int row_bytes = s.width * sizeof(bf16);
#pragma unroll
    for (int which = Q; which <= V; which++)
        prefetch_rows(s.qkv + which * s.width, 3 * row_bytes, which == Q ? s.queries : s.tokens);
    prefetch_rows(s.out, row_bytes, s.queries);
    prefetch_rows(s.out_grad, row_bytes, s.queries);
    prefetch_rows(s.log_totals, ROW_BYTES, s.padded_queries * sizeof(float) / ROW_BYTES);
}

/* Waits for the head, and leaves its queries' rows in the notes. */
template <Form form>
__device__ void find_rows(const Share &s, const Layout &layout) {
    RowFinder finder(s);
    const auto note = [&] {
        if (first_column() == 0 && s.own(0) < MOST_TOKENS)
            for (int r = 0; r < 2; r++)
                layout.notes().rows[s.own(r)] = finder.rows[r];
    };
    await_tiles();
    finder.finish(s, layout.matrix(D_OUT));
    note();
    if (!finder.any_is_steep())
        return;
    if (first_of_group() < s.queries) {
        RowSums<form> sums;
        sums.load(layout.matrix(Q), layout.matrix(D_OUT), finder);
        visit_keys(s, sums, layout.keys(), s.tokens);
        sums.correct(finder);
        note();
    }
    __syncthreads();
}

/* A padding key's may be infinite, and its zeros in k would not cancel that. */
template <int Count>
__device__ void keep_logit_grads(const Share &s, const Layout &layout, int query,
                                 uint32_t (&ds)[Count]) {
    const int first_key = uniform_warp() * WARP_ROWS;
    if (first_key >= s.tokens)
        return;
    uint32_t kept[Count];
#pragma unroll
    for (int i = 0; i < Count; i++)
        kept[i] = s.own(i % 2) < s.tokens ? ds[i] : 0;
    const uint32_t rows =
        layout.matrix(LOGIT_GRADS + unsigned(query) / TILE_WIDTH) + first_key * ROW_BYTES;
#pragma unroll
    for (int step = 0; step < Count / 4; step++)
        store_matrices(kept + 4 * step, rows, unsigned(query) % TILE_WIDTH / 8 + 2 * step);
}

template <Form form>
__device__ void find_key_grads(const Share &s, const Layout &layout, KeyGrads<form> &own) {
    const KeyTiles tiles = layout.keys();
    const uint32_t offset = first_of_group() * ROW_BYTES, notes = layout.notes_start();
    const uint32_t words = offsetof(Notes, words) + warp_index() / 2 * sizeof Notes::words[0];
    own.keys = tiles.keys + offset, own.values = tiles.values + offset;
    for (int r = 0; r < 2 && s.is_biased<form>(); r++)
        own.biases[r] = shared_at<float>(tiles.biases + s.own(r) * sizeof(float));
    const QueryTiles queries = {layout.matrix(Q), layout.matrix(D_OUT),
                                notes + uint32_t{offsetof(Notes, rows)}, notes + words};
    own.visit(s, queries, s.queries,
              [&](int query, auto &ds) { keep_logit_grads(s, layout, query, ds); });
}

__device__ void find_query_grads(const Share &s, const Layout &layout, float (&dq)[32]) {
    if (first_of_group() >= s.queries)
        return;
    const uint32_t ds = layout.matrix(LOGIT_GRADS + first_of_group() / TILE_WIDTH);
    pin(dq);
#pragma unroll 1
    for (int step = 0; step * EDGE < s.tokens; step++) {
        start_products();
        columns_step(dq, ds, layout.matrix(K), step);
        ON_HOPPER("wgmma.commit_group.sync.aligned;");
    }
    ON_HOPPER("wgmma.wait_group.sync.aligned 0;");
    pin(dq);
}

template <Form form>
__global__ void __launch_bounds__(MOST_THREADS, 1)
    find_grads(const Attention<bf16> a, const Layout layout, float *partials) {
    Notes &notes = layout.notes();
    notes.column_sums.clear();
    await_inputs();
    copy_head<form, true>(a, layout, 0);
    for (int i = threadIdx.x; IS_MASKED<form> && i < a.tokens * a.words; i += blockDim.x)
        notes.words[i % a.words][i / a.words] = a.mask.bits[i];

    for (int round = 0; layout.head_in(round) >= 0; round++) {
        const Share s(a, layout.head_in(round), 0);
        find_rows<form>(s, layout);
        if (layout.head_in(round + 1) >= 0)
            prefetch_head({a, layout.head_in(round + 1), 0});
        KeyGrads<form> keys = {};
        find_key_grads(s, layout, keys);
        publish_writes();
        __syncthreads();
        float dq[32] = {};
        find_query_grads(s, layout, dq);
        __syncthreads();
        copy_head<form, true>(a, layout, round + 1);
        const bool sums = partials && uniform_warp() * WARP_ROWS < MOST_TOKENS;
        float *column_sums = notes.column_sums.of_warps[warp_index()];
        store_grad<form>(s, Q, dq, sums, column_sums);
        store_grad<form>(s, K, keys.dk, sums, column_sums);
        store_grad<form>(s, V, keys.dv, sums, column_sums);
    }
    if (partials)
        notes.column_sums.store(a, layout.head_in(0), Q, V,
                                partials + blockIdx.x / a.heads * 3 * a.width);
}

struct Plan {
    Layout layout;
    Grid grid;
};

/* Short heads share a multiprocessor, as far as its registers allow. The blocks are a multiple of
 * the heads, so that each meets the same one in every image. */
Plan plan_of(const Device &device, const Attention<bf16> &a, int images, int matrices,
             int notes_bytes) {
    const int threads = CEIL_DIV(a.tokens, TILE_ROWS) * GROUP_THREADS;
    const int matrix_bytes = ROUND_UP(a.tokens, EDGE) * ROW_BYTES;
    const int room = MOST_THREADS / threads * device.multiprocessors;
    return {{images * a.heads, matrix_bytes, matrices * matrix_bytes},
            {unsigned(MIN(images, room / a.heads) * a.heads), unsigned(threads),
             size_t(matrices * matrix_bytes + notes_bytes)}};
}

} // namespace

bool resident_attention_serves(const Device &device, const Attention<bf16> &a, int images) {
    return device.is_hopper && a.tokens >= FEWEST_TOKENS && a.tokens <= MOST_TOKENS &&
           images * a.heads >= FEWEST_HEADS && a.heads <= device.multiprocessors;
}

void resident_attention_forward(Device &device, Attention<bf16> a, int images) {
    const Plan plan = plan_of(device, a, images, 2 * STAGE_MATRICES, sizeof Notes::biases);
    with_form(a, [&](auto form) { launch(device, attend<form.value>, plan.grid, a, plan.layout); });
}

void resident_attention_backward(Device &device, Attention<bf16> a, int images, float *bias_grad) {
    const int groups = CEIL_DIV(a.tokens, TILE_ROWS);
    const size_t notes_bytes =
        offsetof(Notes, column_sums) + groups * sizeof(ColumnSums<GROUP_WARPS>);
    const Plan plan =
        plan_of(device, a, images, LOGIT_GRADS + groups, MIN(notes_bytes, sizeof(Notes)));
    float *partials = bias_grad ? static_cast<float *>(device.workspace) : nullptr;
    with_form(a, [&](auto form) {
        launch(device, find_grads<form.value>, plan.grid, a, plan.layout, partials);
    });
    if (bias_grad)
        add_partial_sums(device, partials, plan.grid.blocks.x / a.heads, 3 * a.width,
                         {1, {bias_grad}});
}

/* Attention for any number of tokens. A block owns one tile of queries or keys, and the other side
 * streams through two stages of two tiles. */
#include "backend/cuda/attention_backward.cuh"
#include "backend/cuda/attention_forward.cuh"

namespace {

/* Shared memory, after the stages and the block's own two tiles. */
struct Notes {
    QueryRow rows[2][TILE_ROWS];
    uint32_t words[2][TILE_ROWS / 32][TILE_ROWS];
    float biases[2][TILE_ROWS];
    ColumnSums<GROUP_WARPS> column_sums;
};

constexpr int STAGE_BYTES = 2 * TILE_BYTES, NOTES_START = 3 * STAGE_BYTES;

__device__ int stage_index(int first_token) {
    return first_token / TILE_ROWS % 2;
}

__device__ uint32_t stage_tile(int first_token, int index) {
    return shared_start() + stage_index(first_token) * STAGE_BYTES + index * TILE_BYTES;
}

__device__ uint32_t own_tile(int index) {
    return shared_start() + 2 * STAGE_BYTES + index * TILE_BYTES;
}

__device__ Notes &notes() {
    return shared_at<Notes>(shared_start() + NOTES_START);
}

__device__ uint32_t address_of(const void *shared) {
    return __cvta_generic_to_shared(shared);
}

__device__ Share own_share(const Attention<bf16> &a, int owners) {
    const int tiles = CEIL_DIV(owners, TILE_ROWS);
    await_inputs();
    return {a, block_from_the_end() / tiles, block_from_the_end() % tiles * TILE_ROWS};
}

__device__ void copy_tile(uint32_t tile, const bf16 *rows, int stride, int first, int end) {
    copy_rows(tile, rows + first * stride, stride, min(end - first, TILE_ROWS));
}

__device__ void copy_keys(const Share &s, int first, uint32_t tiles) {
    copy_tile(tiles, s.qkv + s.width, 3 * s.width, first, s.tokens);
    copy_tile(tiles + TILE_BYTES, s.qkv + 2 * s.width, 3 * s.width, first, s.tokens);
}

__device__ KeyTiles key_stage(int first) {
    return {stage_tile(first, 0), stage_tile(first, 1),
            address_of(notes().biases[stage_index(first)]), first};
}

template <Form form>
__device__ void stage_keys(const Share &s, int first) {
    copy_keys(s, first, key_stage(first).keys);
    copy_biases<form>(s, key_stage(first).biases, first, min(s.tokens - first, TILE_ROWS));
}

__device__ void copy_queries(const Share &s, int first, uint32_t tiles) {
    copy_tile(tiles, s.qkv, 3 * s.width, first, s.queries);
    copy_tile(tiles + TILE_BYTES, s.out_grad, s.width, first, s.queries);
}

/* The first tiles have arrived; each later pair is copied while the one before it is in use. */
template <typename Copy, typename Visit>
__device__ void stream(int count, Copy copy, Visit visit) {
    for (int first = 0; first < count; first += TILE_ROWS) {
        if (first > 0)
            await_tiles();
        if (first + TILE_ROWS < count)
            copy(first + TILE_ROWS);
        visit(first, min(count - first, TILE_ROWS));
    }
}

template <Form form, template <Form> class Owner>
__device__ void stream_keys(const Share &s, Owner<form> &owner) {
    stream(
        s.tokens, [&](int first) { stage_keys<form>(s, first); },
        [&](int first, int count) { visit_keys(s, owner, key_stage(first), count); });
}

template <Form form>
__global__ void __launch_bounds__(GROUP_THREADS, 4) attend(const Attention<bf16> a) {
    const Share s = own_share(a, a.queries);
    copy_tile(own_tile(0), s.qkv, 3 * s.width, s.first, s.queries);
    stage_keys<form>(s, 0);
    await_tiles();
    Attending<form> own(own_tile(0));
    stream_keys(s, own);
    own.store(s);
}

__device__ float *own_column_sums() {
    return notes().column_sums.of_warps[warp_index()];
}

__device__ void store_partials(const Share &s, int first, int last, float *partials) {
    const size_t part = s.head / s.heads * CEIL_DIV(s.tokens, TILE_ROWS) + s.first / TILE_ROWS;
    if (partials)
        notes().column_sums.store(s, s.head, first, last, partials + part * 3 * s.width);
}

/* Leaves the first keys in their stage, as it finds them. */
template <Form form>
__device__ void sum_steep_rows(const Share &s, RowFinder &finder) {
    RowSums<form> sums;
    sums.load(own_tile(0), own_tile(1), finder);
    stream_keys(s, sums);
    sums.correct(finder);
    __syncthreads();
    stage_keys<form>(s, 0);
    await_tiles();
}

template <Form form>
__global__ void __launch_bounds__(GROUP_THREADS, 4)
    find_query_grads(const Attention<bf16> a, float *partials) {
    const Share s = own_share(a, a.tokens);
    notes().column_sums.clear();
    QueryGrads<form> own;
    if (s.first < s.queries) {
        copy_queries(s, s.first, own_tile(0));
        stage_keys<form>(s, 0);
        RowFinder finder(s);
        await_tiles();
        finder.finish(s, own_tile(1));
        if (finder.any_is_steep())
            sum_steep_rows<form>(s, finder);
        if (first_column() == 0)
            s.rows[s.own(0)] = finder.rows[0], s.rows[s.own(1)] = finder.rows[1];
        own.load(own_tile(0), own_tile(1), finder);
        stream_keys(s, own);
    } else {
        __syncthreads();
    }
    store_grad<form>(s, Q, own.dq, partials, own_column_sums());
    store_partials(s, Q, Q, partials);
}

template <Form form>
__device__ void copy_queries_and_notes(const Share &s, int first) {
    copy_queries(s, first, stage_tile(first, 0));
    copy_word(address_of(notes().rows[stage_index(first)]) + 4 * threadIdx.x,
              reinterpret_cast<const float *>(s.rows + first) + threadIdx.x);
    if (IS_MASKED<form>) {
        const int query = min(first + threadIdx.x % TILE_ROWS, s.tokens - 1);
        const int word = min(s.first / 32 + threadIdx.x / TILE_ROWS, s.words - 1);
        copy_word(address_of(notes().words[stage_index(first)]) + 4 * threadIdx.x,
                  s.mask.bits + query * s.words + word);
    }
}

template <Form form>
__global__ void __launch_bounds__(GROUP_THREADS, 3)
    find_key_grads(const Attention<bf16> a, float *partials) {
    const Share s = own_share(a, a.tokens);
    notes().column_sums.clear();
    copy_keys(s, s.first, own_tile(0));
    copy_queries_and_notes<form>(s, 0);
    KeyGrads<form> own = {own_tile(0), own_tile(1)};
    for (int r = 0; r < 2 && s.is_biased<form>(); r++)
        own.biases[r] = s.key_bias[min(s.own(r), s.tokens - 1)];
    await_tiles();
    stream(
        s.queries, [&](int first) { copy_queries_and_notes<form>(s, first); },
        [&](int first, int count) {
            const int stage = stage_index(first);
            const QueryTiles queries = {stage_tile(first, 0), stage_tile(first, 1),
                                        address_of(notes().rows[stage]),
                                        address_of(notes().words[stage][warp_index() / 2])};
            own.visit(s, queries, count, [](int, const auto &) {});
        });
    store_grad<form>(s, K, own.dk, partials, own_column_sums());
    store_grad<form>(s, V, own.dv, partials, own_column_sums());
    store_partials(s, K, V, partials);
}

Grid grid_of(int heads, int owners) {
    return {unsigned(heads * CEIL_DIV(owners, TILE_ROWS)), GROUP_THREADS,
            NOTES_START + sizeof(Notes)};
}

} // namespace

int streamed_attention_parts(int tokens, int images) {
    return images * CEIL_DIV(tokens, TILE_ROWS);
}

void streamed_attention_forward(Device &device, Attention<bf16> a, int images) {
    with_form(a, [&](auto form) {
        launch(device, attend<form.value>, grid_of(images * a.heads, a.queries), a);
    });
}

void streamed_attention_backward(Device &device, Attention<bf16> a, int images, float *partials) {
    const Grid grid = grid_of(images * a.heads, a.tokens);
    with_form(a, [&](auto form) {
        launch(device, find_query_grads<form.value>, grid, a, partials);
        launch(device, find_key_grads<form.value>, grid, a, partials);
    });
}

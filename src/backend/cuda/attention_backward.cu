/* With p the probabilities, dp = d_out v' and ds = p (dp - sum(p dp)):
 *
 *   dq = ds k / sqrt(d)      dk = ds' q / sqrt(d)      dv = p' d_out
 *
 * One kernel owns queries and one owns keys. Each computes p for itself, which costs two more
 * products than sharing it would, but needs no atomics. */
#include "backend/cuda/attention_tiled.cuh"

namespace {

enum { Q, K, V };

/* Scales and stores the block's rows of dq, dk or dv, as zeros from token `live` on, and leaves
 * their column sums in `partials`. */
__device__ void store_grad(const Block &b, int which, float (&sums)[32], uint32_t tile, int live,
                           float *partials) {
#pragma unroll
    for (int i = 0; i < 32; i++)
        sums[i] = b.own(row_of(i)) < live ? sums[i] * (which == V ? 1 : SCALE) : 0;
    store_tile(b, sums, tile, b.qkv_grad + which * b.width, 3 * b.width, b.tokens);
    if (!partials)
        return;
    __syncwarp();
    const auto of_warp = [&](int warp, int column) -> float & {
        return shared_at<float>(tile + warp * WARP_ROWS * ROW_BYTES + column * sizeof(float));
    };
#pragma unroll
    for (int half = 0; half < 2; half++) {
        float both[8];
#pragma unroll
        for (int i = 0; i < 8; i++)
            both[i] = sums[16 * half + i / 2 * 4 + i % 2] + sums[16 * half + i / 2 * 4 + i % 2 + 2];
        const int g = lane_index() / 4;
        of_warp(warp_index(), 32 * half + g / 2 * 8 + first_column() + g % 2) = sum_over_rows(both);
    }
    __syncthreads();
    if (const int column = threadIdx.x; column < TILE_WIDTH) {
        const size_t part = b.head / b.heads * CEIL_DIV(b.tokens, TILE_ROWS) + b.first / TILE_ROWS;
        partials[(3 * part + which) * b.width + b.head % b.heads * TILE_WIDTH + column] =
            of_warp(0, column) + of_warp(1, column) + of_warp(2, column) + of_warp(3, column);
    }
}

struct Queries {
    uint32_t q[16], d_out[16];
    QueryRow rows[2];
    float dq[32] = {};
};

template <Form form, int N>
__device__ void queries_step(const Block &b, Queries &own, uint32_t keys, int first_key) {
    const KeyMask<form, N> mask(b, first_key);
    float s[N / 2], dp[N / 2];
    start_products();
    score<N>(s, own.q, keys);
    score<N>(dp, own.d_out, keys + TILE_BYTES);
    finish_products(s, dp);
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
        const QueryRow &row = own.rows[row_of(i)];
        const float p = fast_exp2(fmaf(mask.logit(b, s[i], i), TO_BASE_2, -row.log_total));
        s[i] = form != Form::GENERAL || mask.joins(i) ? p * (dp[i] - row.mean_dp) : 0;
    }
    uint32_t ds[N / 4];
    pack_operand(ds, s);
    start_products(own.dq, ds);
    mix<N>(own.dq, ds, keys);
    finish_products(own.dq);
}

/* A padding query gets an infinite divisor, and so probabilities of zero. */
__device__ void find_rows(const Block &b, Queries &own, uint32_t out_tile) {
    uint32_t out[16];
    load_operand(out, out_tile);
#pragma unroll
    for (int r = 0; r < 2; r++) {
        float dot = 0;
#pragma unroll
        for (int i = r; i < 16; i += 2)
            dot += low_of(out[i]) * low_of(own.d_out[i]) + high_of(out[i]) * high_of(own.d_out[i]);
        own.rows[r].mean_dp = lanes_sum<4>(dot);
        if (first_column() == 0)
            b.rows[b.own(r)] = own.rows[r];
    }
}

constexpr int QUERIES_SHARED_BYTES = STAGES_BYTES + 3 * TILE_BYTES;

template <Form form>
__global__ void __launch_bounds__(BLOCK_THREADS, 4)
    queries_kernel(const Attention<bf16> a, float *partials) {
    const Block b(a, a.tokens);
    Queries own;
    if (b.first < b.queries) {
        copy_tile(own_tile(0), b.qkv, 3 * b.width, b.first, b.queries);
        copy_tile(own_tile(1), b.out_grad, b.width, b.first, b.queries);
        copy_tile(own_tile(2), b.out, b.width, b.first, b.queries);
        copy_keys(b, 0);
#pragma unroll
        for (int r = 0; r < 2; r++)
            own.rows[r].log_total = b.own(r) < b.queries ? b.log_totals[b.own(r)] : INFINITY;
        await_tiles();
        load_operand(own.q, own_tile(0));
        load_operand(own.d_out, own_tile(1));
        find_rows(b, own, own_tile(2));
        stream_tiles<32>(
            b.tokens, [&](int first) { copy_keys(b, first); },
            [&](auto n, uint32_t keys, int first) {
                queries_step<form, n.value>(b, own, keys, first);
            });
    }
    store_grad(b, Q, own.dq, own_tile(0), b.queries, partials);
}

struct Keys {
    uint32_t k[16], v[16];
    float dk[32] = {}, dv[32] = {};
};

/* What streams past the keys beside the tiles of q and d_out. */
struct QueryNotes {
    QueryRow rows[TILE_ROWS];
    uint32_t mask_words[TILE_ROWS / 32][TILE_ROWS];
};

__device__ uint32_t notes_of(int first_query) {
    return own_tile(2) + first_query / TILE_ROWS % 2 * sizeof(QueryNotes);
}

template <Form form>
__device__ void copy_queries(const Block &b, int first) {
    copy_tile(stage_of(first), b.qkv, 3 * b.width, first, b.queries);
    copy_tile(stage_of(first) + TILE_BYTES, b.out_grad, b.width, first, b.queries);
    copy_word(notes_of(first) + 4 * threadIdx.x,
              reinterpret_cast<const float *>(b.rows + first) + threadIdx.x);
    if (form != Form::DENSE && b.mask.bits) {
        const int query = min(first + threadIdx.x % TILE_ROWS, b.tokens - 1);
        const int word = min(b.first / 32 + threadIdx.x / TILE_ROWS, b.words - 1);
        copy_word(notes_of(first) + offsetof(QueryNotes, mask_words) + 4 * threadIdx.x,
                  b.mask.bits + query * b.words + word);
    }
}

/* Here the rows are keys, and the columns queries. */
template <Form form, int N>
__device__ void keys_step(const Block &b, Keys &own, uint32_t queries, int first_query) {
    float p[N / 2], dp[N / 2];
    start_products();
    score<N>(p, own.k, queries);
    score<N>(dp, own.v, queries + TILE_BYTES);
    finish_products(p, dp);

    const QueryNotes &notes = shared_at<QueryNotes>(notes_of(first_query));
    const bool masked = form == Form::EXCLUDING || (form == Form::GENERAL && b.mask.bits);
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
        const int query = first_query % TILE_ROWS + first_column() + column_of(i);
        const int key = b.own(row_of(i));
        const bool joined = !masked || notes.mask_words[warp_index() / 2][query] & 1U << key % 32;
        const QueryRow row = notes.rows[query];
        p[i] = fast_exp2(fmaf(masked_logit<form>(b, p[i], joined, key), TO_BASE_2, -row.log_total));
        dp[i] = form != Form::GENERAL || joined ? p[i] * (dp[i] - row.mean_dp) : 0;
    }
    uint32_t weights[N / 4], ds[N / 4];
    pack_operand(weights, p);
    pack_operand(ds, dp);
    start_products(own.dv, own.dk, weights, ds);
    mix<N>(own.dv, weights, queries + TILE_BYTES);
    mix<N>(own.dk, ds, queries);
    finish_products(own.dv, own.dk);
}

constexpr int KEYS_SHARED_BYTES = STAGES_BYTES + 2 * TILE_BYTES + 2 * sizeof(QueryNotes);

template <Form form>
__global__ void __launch_bounds__(BLOCK_THREADS, 3)
    keys_kernel(const Attention<bf16> a, float *partials) {
    const Block b(a, a.tokens);
    copy_tile(own_tile(0), b.qkv + b.width, 3 * b.width, b.first, b.tokens);
    copy_tile(own_tile(1), b.qkv + 2 * b.width, 3 * b.width, b.first, b.tokens);
    copy_queries<form>(b, 0);
    await_tiles();
    Keys own;
    load_operand(own.k, own_tile(0));
    load_operand(own.v, own_tile(1));
    stream_tiles<32>(
        b.queries, [&](int first) { copy_queries<form>(b, first); },
        [&](auto n, uint32_t queries, int first) {
            keys_step<form, n.value>(b, own, queries, first);
        });
    store_grad(b, K, own.dk, own_tile(0), b.tokens, partials);
    store_grad(b, V, own.dv, own_tile(1), b.tokens, partials);
}

} // namespace

int tiled_attention_parts(int tokens, int images) {
    return images * CEIL_DIV(tokens, TILE_ROWS);
}

void tiled_attention_backward(Device &device, Attention<bf16> a, int images, float *partials) {
    with_form(a, [&](auto form) {
        launch(device, queries_kernel<form.value>,
               grid_of(images * a.heads, a.tokens, QUERIES_SHARED_BYTES), a, partials);
        launch(device, keys_kernel<form.value>,
               grid_of(images * a.heads, a.tokens, KEYS_SHARED_BYTES), a, partials);
    });
}

/* With p the probabilities, dp = d_out v' and ds = p (dp - sum(p dp)):
 *
 *   dq = ds k / sqrt(d)      dk = ds' q / sqrt(d)      dv = p' d_out
 *
 * The owners of keys find dk and dv, and the owners of queries dq, so no sum needs atomics. Where a
 * block cannot keep ds for a whole head, each computes it for themselves. */
#ifndef PITH_BACKEND_CUDA_ATTENTION_BACKWARD_CUH
#define PITH_BACKEND_CUDA_ATTENTION_BACKWARD_CUH

#include "backend/cuda/attention_tiles.cuh"

enum { Q, K, V };

/* sum(p dp) is also d_out . out, which is far cheaper. But `out` is rounded, and large keys magnify
 * that error while a saturated softmax leaves little of dp - sum(p dp). So a block that holds a row
 * whose log_total is beyond this takes the sum itself, in a pass of its own. */
constexpr float STEEP = 32;

/* Finds the QueryRow of this thread's two queries, in two halves: the first reads global memory,
 * and the second d_out in shared memory. Here `mean_dp` includes SCALE. A padding query gets
 * probabilities of zero. */
struct RowFinder {
    uint4 out[2][2];
    QueryRow rows[2];

    __device__ explicit RowFinder(const Share &s) {
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const int query = min(s.own(r), s.queries - 1);
            const auto *chunks = reinterpret_cast<const uint4 *>(s.out + query * s.width);
            out[r][0] = chunks[first_column()];
            out[r][1] = chunks[first_column() + 1];
            rows[r].log_total = s.own(r) < s.queries ? s.log_totals[query] : INFINITY;
        }
    }

    /* Of any row in the block; it is a barrier. */
    __device__ bool any_is_steep() const {
        const auto is_steep = [](float x) { return fabsf(x) > STEEP && x != INFINITY; };
        return __syncthreads_or(is_steep(rows[0].log_total) || is_steep(rows[1].log_total));
    }

    __device__ static float dot(uint32_t a, uint32_t b) {
        return low_of(a) * low_of(b) + high_of(a) * high_of(b);
    }

    __device__ void finish(const Share &s, uint32_t d_out) {
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float sum = 0;
#pragma unroll
            for (int i = 0; i < 2; i++) {
                const uint4 a = out[r][i];
                const uint4 b =
                    shared_at<uint4>(chunk_address(d_out, s.own(r) - s.first, first_column() + i));
                sum += dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z) + dot(a.w, b.w);
            }
            rows[r].mean_dp = lanes_sum<4>(sum) * SCALE;
        }
    }
};

/* ds / sqrt(d). Under Eq. 3 an absent pair has a probability, but its score has no gradient. */
template <Form form>
__device__ float logit_grad(float p, float dp, QueryRow row, bool joined) {
    return form != Form::GENERAL || joined ? p * (dp * SCALE - row.mean_dp) : 0;
}

template <Form form>
struct QueryOwner {
    uint32_t q[16];
    uint32_t d_out; /* the tile of this group of warps: there are no registers left for it */
    QueryRow rows[2];

    __device__ void load(uint32_t queries, uint32_t out_grads, const RowFinder &found) {
        load_operand(q, queries);
        d_out = out_grads + uniform_warp() / GROUP_WARPS * TILE_BYTES;
        rows[0] = found.rows[0], rows[1] = found.rows[1];
    }

    template <int N>
    __device__ void weigh(const Share &s, const KeyMask<form, N> &mask, float (&p)[N / 2],
                          float (&dp)[N / 2]) const {
        start_products();
        score<N>(p, q, mask.tiles.keys);
        score<N>(dp, d_out, mask.tiles.values);
        finish_products(p, dp);
        mask.make_logits(s, p);
#pragma unroll
        for (int i = 0; i < N / 2; i++)
            p[i] = fast_exp2(fmaf(p[i], TO_BASE_2, -rows[row_of(i)].log_total));
    }
};

/* The pass for steep rows. */
template <Form form>
struct RowSums : QueryOwner<form> {
    static constexpr int WIDEST_STEP = EDGE;
    float total[2] = {}, weighted[2] = {};

    template <int N>
    __device__ void step(const Share &s, KeyTiles tiles) {
        float p[N / 2], dp[N / 2];
        this->weigh(s, KeyMask<form, N>(s, tiles), p, dp);
#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            total[row_of(i)] += p[i];
            weighted[row_of(i)] += p[i] * dp[i];
        }
    }

    /* So large a log_total is too coarse to make the probabilities add up to 1. */
    __device__ void correct(RowFinder &found) const {
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const float divisor = lanes_sum<4>(total[r]), sum = lanes_sum<4>(weighted[r]);
            found.rows[r].mean_dp = divisor > 0 ? __fdividef(sum, divisor) * SCALE : 0;
        }
    }
};

template <Form form>
struct QueryGrads : QueryOwner<form> {
    static constexpr int WIDEST_STEP = 32;
    float dq[32] = {};

    template <int N>
    __device__ void step(const Share &s, KeyTiles tiles) {
        const KeyMask<form, N> mask(s, tiles);
        float p[N / 2], dp[N / 2];
        this->weigh(s, mask, p, dp);
#pragma unroll
        for (int i = 0; i < N / 2; i++)
            dp[i] = logit_grad<form>(p[i], dp[i], this->rows[row_of(i)], mask.joins(i));
        uint32_t ds[N / 4];
        pack_operand(ds, dp);
        start_products(dq, ds);
        mix<N>(dq, ds, tiles.keys);
        finish_products(dq);
    }
};

/* Some queries in shared memory, as the owners of keys see them. */
struct QueryTiles {
    uint32_t q, d_out;
    uint32_t rows;  /* a QueryRow for each */
    uint32_t words; /* for each, the word of the mask that holds this warp's keys */
};

/* Here the rows are keys, and the columns queries. */
template <Form form>
struct KeyGrads {
    uint32_t keys, values; /* the tiles of this group of warps */
    float biases[2];
    float dk[32] = {}, dv[32] = {};

    /* `keep(query, ds)` gets each step's ds as an operand. */
    template <typename Keep>
    __device__ void visit(const Share &s, QueryTiles queries, int count, Keep keep) {
        in_steps<32>(count, [&](auto n, int at) { step<n.value>(s, queries, at, keep); });
    }

    template <int N, typename Keep>
    __device__ void step(const Share &s, QueryTiles queries, int at, Keep keep) {
        const uint32_t q = queries.q + at * ROW_BYTES, d_out = queries.d_out + at * ROW_BYTES;
        float p[N / 2], dp[N / 2];
        start_products();
        score<N>(p, keys, q);
        score<N>(dp, values, d_out);
        finish_products(p, dp);
#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            const int two = at + first_column() + column_of(i & ~1), key = s.own(row_of(i));
            const QueryRow row =
                shared_at<Two<QueryRow>>(queries.rows + two * sizeof(QueryRow)).of[i % 2];
            const bool joined =
                !IS_MASKED<form> ||
                shared_at<Two<uint32_t>>(queries.words + two * sizeof(uint32_t)).of[i % 2] &
                    1U << (key & 31);
            const float logit = masked_logit<form>(s, p[i], joined, biases[row_of(i)]);
            p[i] = fast_exp2(fmaf(logit, TO_BASE_2, -row.log_total));
            dp[i] = logit_grad<form>(p[i], dp[i], row, joined);
        }
        uint32_t weights[N / 4], ds[N / 4];
        pack_operand(weights, p);
        pack_operand(ds, dp);
        keep(at, ds);
        start_products(dv, dk, weights, ds);
        mix<N>(dv, weights, d_out);
        mix<N>(dk, ds, q);
        finish_products(dv, dk);
    }
};

/* Stores the warp's rows of dq, dk or dv. If `sums`, adds to `column_sums`, which is this warp's
 * [3, 64] in shared memory. */
template <Form form>
__device__ void store_grad(const Share &s, int which, float (&grad)[32], bool sums,
                           float *column_sums) {
    const int live = which == Q ? s.queries : s.tokens;
    if (__any_sync(ALL_LANES, s.own(1) >= live))
#pragma unroll
        for (int i = 0; i < 32; i++)
            grad[i] = s.own(row_of(i)) < live ? grad[i] : 0;
    store_rows(s, grad, s.qkv_grad + which * s.width, 3 * s.width, s.tokens);
    /* Unless Eq. 3 masks it, a shift of all keys is lost in the softmax: their sums are zero. */
    if (sums && (which != K || form == Form::GENERAL))
#pragma unroll
        for (int half = 0; half < 2; half++)
            column_sums[which * TILE_WIDTH + 32 * half + summed_column()] +=
                sum_columns(grad + 16 * half);
}

/* The column sums of a block's first warps, in shared memory. */
template <int Warps>
struct ColumnSums {
    float of_warps[Warps][3 * TILE_WIDTH];

    __device__ static int warps() { return min(Warps, int(blockDim.x / WARP)); }

    /* A barrier must follow. */
    __device__ void clear() {
        for (int i = threadIdx.x; i < warps() * 3 * TILE_WIDTH; i += blockDim.x)
            of_warps[i / (3 * TILE_WIDTH)][i % (3 * TILE_WIDTH)] = 0;
    }

    /* Writes their totals, for `first` to `last` of q, k and v, to a row as wide as those. */
    __device__ void store(const Attention<bf16> &a, int head, int first, int last,
                          float *row) const {
        __syncthreads();
        for (int i = first * TILE_WIDTH + threadIdx.x; i < (last + 1) * TILE_WIDTH;
             i += blockDim.x) {
            float total = 0;
            for (int warp = 0; warp < warps(); warp++)
                total += of_warps[warp][i];
            row[i / TILE_WIDTH * a.width + head % a.heads * TILE_WIDTH + i % TILE_WIDTH] = total;
        }
    }
};

#endif

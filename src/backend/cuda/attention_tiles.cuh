/* Attention on tensor cores, after FlashAttention-2 (Dao, 2023): what both passes share.
 *
 * A warp owns 16 queries or keys of one head, and goes over the other side in steps. The last steps
 * are of 16, so that 197 tokens cost 208 and not 256. Owned rows past the end may hold anything:
 * they reach no other row, and are not stored. */
#ifndef PITH_BACKEND_CUDA_ATTENTION_TILES_CUH
#define PITH_BACKEND_CUDA_ATTENTION_TILES_CUH

#include <type_traits>

#include "backend/cuda/attention.cuh"
#include "backend/cuda/products.cuh"

constexpr int EDGE = 16;

/* Logits stay as q . k until the exponential. */
constexpr float SCALE = 0.125F, TO_BASE_2 = SCALE * LOG2_E;

/* Each is compiled apart, so that the common ones pay for nothing else. */
enum class Form { DENSE, EXCLUDING, BIASED, GENERAL };

template <typename Body>
void with_form(const Attention<bf16> &a, Body body) {
    if (a.mask.bits && (a.key_bias || a.mask.multiplies))
        body(std::integral_constant<Form, Form::GENERAL>{});
    else if (a.mask.bits)
        body(std::integral_constant<Form, Form::EXCLUDING>{});
    else if (a.key_bias)
        body(std::integral_constant<Form, Form::BIASED>{});
    else
        body(std::integral_constant<Form, Form::DENSE>{});
}

template <Form form>
constexpr bool IS_MASKED = form == Form::EXCLUDING || form == Form::GENERAL;

/* A block's share of the work: one head, and its tokens from `first`. */
struct Share : Attention<bf16> {
    int head, first;

    __device__ Share(const Attention<bf16> &a, int index, int first_token)
        : Attention<bf16>(a), head(index), first(first_token) {
        select_head(head);
    }

    /* One of the two tokens of this thread. */
    __device__ int own(int r) const {
        return first + warp_index() * WARP_ROWS + lane_index() / 4 + 8 * r;
    }

    template <Form form>
    __device__ bool is_biased() const {
        return form == Form::BIASED || (form == Form::GENERAL && key_bias);
    }
};

/* Starts to copy `count` rows, at most as many as the block owns, and zeros up to a whole step. */
__device__ inline void copy_rows(uint32_t tile, const bf16 *rows, int stride, int count) {
    const int first = threadIdx.x / 8, chunk = threadIdx.x % 8, each = blockDim.x / 8;
    uint32_t to = chunk_address(tile, first, chunk);
    const bf16 *from = rows + (first * stride + 8 * chunk);
#pragma unroll
    for (int i = 0; i < TILE_ROWS * 8 / GROUP_THREADS;
         i++, to += each * ROW_BYTES, from += each * stride)
        if (const int row = first + i * each; row < ROUND_UP(count, EDGE))
            copy_chunk(to, from, row < count);
}

/* Starts to copy the biases of as many keys. */
template <Form form>
__device__ void copy_biases(const Share &s, uint32_t to, int first, int count) {
    if (s.is_biased<form>() && threadIdx.x < ROUND_UP(count, EDGE))
        copy_word(to + threadIdx.x * sizeof(float),
                  s.key_bias + min(first + int(threadIdx.x), s.tokens - 1));
}

/* Takes `step(width, token)` over `count` tokens, rounded up to EDGE, in the widest steps. */
template <int Wide, typename Step>
__device__ void in_steps(int count, Step step, int at = 0) {
#pragma unroll 1
    for (; at + Wide - EDGE < count; at += Wide)
        step(std::integral_constant<int, Wide>{}, at);
    if constexpr (Wide > EDGE)
        in_steps<Wide / 2>(count, step, at);
}

/* Some keys in shared memory, as the owners of queries see them. */
struct KeyTiles {
    uint32_t keys, values, biases;
    int first; /* which of the head's keys starts them */
};

template <typename Owner>
__device__ void visit_keys(const Share &s, Owner &owner, KeyTiles tiles, int count) {
    in_steps<Owner::WIDEST_STEP>(count, [&](auto n, int at) {
        owner.template step<n.value>(s, {tiles.keys + at * ROW_BYTES, tiles.values + at * ROW_BYTES,
                                         tiles.biases + at * int(sizeof(float)), tiles.first + at});
    });
}

template <typename T>
struct alignas(2 * sizeof(T)) Two {
    T of[2];
};

/* This warp's rows of the block's own. */
__device__ inline void load_operand(uint32_t (&operand)[16], uint32_t rows) {
#pragma unroll
    for (int step = 0; step < 4; step++)
        load_matrices<false>(operand + 4 * step, rows + warp_index() * WARP_ROWS * ROW_BYTES,
                             2 * step);
}

/* scores = operand tile', with N rows of the tile. */
template <int N>
__device__ void score(float (&scores)[N / 2], const uint32_t (&operand)[16], uint32_t tile) {
#pragma unroll
    for (int step = 0; step < 4; step++)
        product_step<N, ALONG_ROWS>(scores, operand + 4 * step, tile, step, step > 0);
}

template <int N>
__device__ void score(float (&scores)[N / 2], uint32_t own, uint32_t tile) {
#pragma unroll
    for (int step = 0; step < 4; step++)
        tiles_step<N>(scores, own, tile, step);
}

/* sums += weights tile, with N rows of the tile. */
template <int N>
__device__ void mix(float (&sums)[32], const uint32_t (&weights)[N / 4], uint32_t tile) {
#pragma unroll
    for (int step = 0; step < N / 16; step++)
        product_step<TILE_WIDTH, DOWN_COLUMNS>(sums, weights + 4 * step, tile, step, true);
}

/* CP-ViT's Eq. 2 or Eq. 3. */
template <Form form>
__device__ float masked_logit(const Share &s, float score, bool joined, float bias) {
    const float absent = form == Form::GENERAL && s.mask.multiplies ? 0 : -INFINITY;
    const float logit = joined ? score : absent;
    return form == Form::BIASED || form == Form::GENERAL ? fmaf(bias, 1 / SCALE, logit) : logit;
}

/* The mask for this thread's two queries and N keys. */
template <Form form, int N>
struct KeyMask {
    uint32_t words[2][CEIL_DIV(N, 32)];
    KeyTiles tiles;

    __device__ KeyMask(const Share &s, KeyTiles of) : tiles(of) {
#pragma unroll
        for (int r = 0; r < 2; r++)
#pragma unroll
            for (int w = 0; w < CEIL_DIV(N, 32); w++) {
                const int at = min(s.own(r), s.tokens - 1) * s.words + of.first / 32 + w;
                words[r][w] =
                    IS_MASKED<form> ? s.mask.bits[at] >> (of.first % 32 + first_column()) : ~0U;
            }
    }

    __device__ bool joins(int i) const {
        return words[row_of(i)][column_of(i) / 32] & 1U << column_of(i) % 32;
    }

    __device__ float bias(const Share &s, int i) const {
        const uint32_t two = tiles.biases + (first_column() + column_of(i & ~1)) * sizeof(float);
        return s.is_biased<form>() ? shared_at<Two<float>>(two).of[i % 2] : 0;
    }

    __device__ void make_logits(const Share &s, float (&scores)[N / 2]) const {
#pragma unroll
        for (int i = 0; i < N / 2; i++)
            scores[i] = masked_logit<form>(s, scores[i], joins(i), bias(s, i));
        const int left = s.tokens - tiles.first - first_column();
#pragma unroll
        for (int i = (N - EDGE) / 2; i < N / 2; i++) /* only these can lie past the end */
            scores[i] = column_of(i) < left ? scores[i] : -INFINITY;
    }
};

/* Stores the warp's rows below `end`. */
__device__ inline void store_rows(const Share &s, const float (&sums)[32], bf16 *rows, int stride,
                                  int end) {
#pragma unroll
    for (int r = 0; r < 2; r++)
#pragma unroll
        for (int half = 0; half < 2; half++)
            store_row(sums + 16 * half, r, rows + (s.own(r) * stride + 32 * half), s.own(r) < end);
    __syncwarp(); /* or the compiler puts the stores off, and runs out of registers */
}

#endif

/* Attention on tensor cores, after FlashAttention-2 (Dao, 2023).
 *
 * A block owns 64 queries or keys of one head, 16 to a warp, and the other side streams past in
 * pairs of tiles. The last tile goes in steps of 16, so that 197 tokens cost 208 and not 256. */
#ifndef PITH_BACKEND_CUDA_ATTENTION_TILED_CUH
#define PITH_BACKEND_CUDA_ATTENTION_TILED_CUH

#include <type_traits>

#include "backend/cuda/attention.cuh"
#include "backend/cuda/tiles.cuh"

constexpr int TILE_ROWS = 64, TILE_BYTES = TILE_ROWS * ROW_BYTES;
constexpr int BLOCK_WARPS = TILE_ROWS / WARP_ROWS, BLOCK_THREADS = BLOCK_WARPS * WARP;
constexpr int EDGE = 16;

/* Logits stay as q . k until the exponential. */
constexpr float SCALE = 0.125F, TO_BASE_2 = SCALE * LOG2_E;

/* Each is compiled apart, so that the common ones pay for nothing else. */
enum class Form { DENSE, EXCLUDING, GENERAL };

template <typename Body>
void with_form(const Attention<bf16> &a, Body body) {
    if (a.key_bias || (a.mask.bits && a.mask.multiplies))
        body(std::integral_constant<Form, Form::GENERAL>{});
    else if (a.mask.bits)
        body(std::integral_constant<Form, Form::EXCLUDING>{});
    else
        body(std::integral_constant<Form, Form::DENSE>{});
}

/* A block's share of the work. */
struct Block : Attention<bf16> {
    int head;  /* through all images */
    int first; /* of the tokens that it owns */

    __device__ Block(const Attention<bf16> &a, int owners) : Attention<bf16>(a) {
        const int tiles = CEIL_DIV(owners, TILE_ROWS);
        head = block_from_the_end() / tiles;
        first = block_from_the_end() % tiles * TILE_ROWS;
        select_head(head);
        await_inputs();
    }

    /* One of the two tokens of this thread. */
    __device__ int own(int r) const {
        return first + warp_index() * WARP_ROWS + lane_index() / 4 + 8 * r;
    }
};

inline Grid grid_of(int heads, int owners, size_t shared_bytes) {
    return {unsigned(heads * CEIL_DIV(owners, TILE_ROWS)), BLOCK_THREADS, shared_bytes};
}

/* Shared memory starts with two stages of two tiles; the block's own tiles follow. */
constexpr int STAGES_BYTES = 4 * TILE_BYTES;

__device__ inline uint32_t stage_of(int first_token) {
    return shared_start() + first_token / TILE_ROWS % 2 * 2 * TILE_BYTES;
}

__device__ inline uint32_t own_tile(int index) {
    return shared_start() + STAGES_BYTES + index * TILE_BYTES;
}

/* Starts to copy the rows from `first`; those from `end` are zeros. */
__device__ inline void copy_tile(uint32_t tile, const bf16 *rows, int stride, int first, int end) {
    const int row = threadIdx.x / 8, chunk = threadIdx.x % 8;
    const uint32_t to = chunk_address(tile, row, chunk);
#pragma unroll
    for (int down = 0; down < TILE_ROWS; down += BLOCK_THREADS / 8) {
        const int token = first + row + down;
        copy_chunk(to + down * ROW_BYTES, rows + (min(token, end - 1) * stride + 8 * chunk),
                   token < end);
    }
}

__device__ inline void copy_keys(const Block &b, int first_key) {
    const uint32_t stage = stage_of(first_key);
    copy_tile(stage, b.qkv + b.width, 3 * b.width, first_key, b.tokens);
    copy_tile(stage + TILE_BYTES, b.qkv + 2 * b.width, 3 * b.width, first_key, b.tokens);
}

__device__ inline void await_tiles() {
    await_copies();
    publish_tiles();
}

/* Takes `step(width, tile, first token)` over `count` tokens, of which the first tile has arrived;
 * each later one is copied while the one before it is in use. A step narrower than `Wide` may reach
 * past the count. */
template <int Wide, typename Copy, typename Step>
__device__ void stream_tiles(int count, Copy copy, Step step) {
    for (int first = 0; first < count; first += TILE_ROWS) {
        if (first > 0)
            await_tiles();
        if (first + TILE_ROWS < count)
            copy(first + TILE_ROWS);
        const int end = min(first + TILE_ROWS, count);
        int at = first;
#pragma unroll 1
        for (; at + Wide <= end; at += Wide)
            step(std::integral_constant<int, Wide>{}, stage_of(first) + (at - first) * ROW_BYTES,
                 at);
#pragma unroll 1
        for (; at < end; at += EDGE)
            step(std::integral_constant<int, EDGE>{}, stage_of(first) + (at - first) * ROW_BYTES,
                 at);
    }
}

/* This warp's rows of a tile. */
__device__ inline void load_operand(uint32_t (&operand)[16], uint32_t tile) {
#pragma unroll
    for (int step = 0; step < 4; step++)
        load_matrices<false>(operand + 4 * step, tile + warp_index() * WARP_ROWS * ROW_BYTES,
                             2 * step);
}

/* scores = operand tile', with N rows of the tile. */
template <int N>
__device__ void score(float (&scores)[N / 2], const uint32_t (&operand)[16], uint32_t tile) {
#pragma unroll
    for (int step = 0; step < 4; step++)
        product_step<N, ALONG_ROWS>(scores, operand + 4 * step, tile, step, step > 0);
}

/* sums += weights tile, with N rows of the tile. */
template <int N>
__device__ void mix(float (&sums)[32], const uint32_t (&weights)[N / 4], uint32_t tile) {
#pragma unroll
    for (int step = 0; step < N / 16; step++)
        product_step<TILE_WIDTH, DOWN_COLUMNS>(sums, weights + 4 * step, tile, step, true);
}

template <int Count>
__device__ void pack_operand(uint32_t (&operand)[Count], const float (&values)[2 * Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++)
        operand[i] = pack_pair(values[2 * i], values[2 * i + 1]);
}

/* Where sums[i] lies: in which of the thread's rows, and how far from its first column. */
__device__ constexpr int row_of(int i) {
    return i / 2 % 2;
}

__device__ constexpr int column_of(int i) {
    return i / 4 * 8 + i % 2;
}

__device__ inline int first_column() {
    return lane_index() % 4 * 2;
}

/* CP-ViT's Eq. 2 or Eq. 3. */
template <Form form>
__device__ float masked_logit(const Block &b, float score, bool joined, int key) {
    if constexpr (form != Form::GENERAL)
        return joined ? score : -INFINITY;
    const float bias = b.key_bias ? b.key_bias[min(key, b.tokens - 1)] / SCALE : 0;
    return bias + (joined ? score : b.mask.multiplies ? 0 : -INFINITY);
}

/* The mask for this thread's two queries and N keys. */
template <Form form, int N>
struct KeyMask {
    uint32_t words[2][CEIL_DIV(N, 32)];
    int first_key;

    __device__ KeyMask(const Block &b, int first) : first_key(first + first_column()) {
#pragma unroll
        for (int r = 0; r < 2; r++)
#pragma unroll
            for (int w = 0; w < CEIL_DIV(N, 32); w++) {
                const int at = min(b.own(r), b.tokens - 1) * b.words + first / 32 + w;
                const bool masked =
                    form == Form::EXCLUDING || (form == Form::GENERAL && b.mask.bits);
                words[r][w] = masked ? b.mask.bits[at] >> first_key % 32 : ~0U;
            }
    }

    __device__ bool joins(int i) const {
        return words[row_of(i)][column_of(i) / 32] & 1U << column_of(i) % 32;
    }

    __device__ float logit(const Block &b, float score, int i) const {
        const int key = first_key + column_of(i);
        return N == EDGE && key >= b.tokens ? -INFINITY
                                            : masked_logit<form>(b, score, joins(i), key);
    }
};

/* Stores the block's rows below `end`. They pass through a tile that this warp has done with, so
 * that each lane stores a whole chunk. */
__device__ inline void store_tile(const Block &b, const float (&sums)[32], uint32_t tile,
                                  bf16 *rows, int stride, int end) {
    const int top = warp_index() * WARP_ROWS;
#pragma unroll
    for (int i = 0; i < 32; i += 2)
        shared_at<uint32_t>(chunk_address(tile, top + lane_index() / 4 + 8 * row_of(i), i / 4) +
                            first_column() * sizeof(bf16)) = pack_pair(sums[i], sums[i + 1]);
    __syncwarp();
#pragma unroll
    for (int down = 0; down < WARP_ROWS; down += WARP / 8) {
        const int row = top + down + lane_index() / 8, chunk = lane_index() % 8;
        if (b.first + row < end)
            *reinterpret_cast<uint4 *>(rows + ((b.first + row) * stride + 8 * chunk)) =
                shared_at<uint4>(chunk_address(tile, row, chunk));
    }
}

#endif

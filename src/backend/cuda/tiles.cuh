/* How tensor cores want their matrices: tiles in shared memory, and 16 rows in a warp's registers.
 *
 * A tile's rows are 64 bf16 values: eight chunks of 16 bytes, swizzled by the row. Tiles start at
 * multiples of 1,024 bytes. In registers, lane 4 g + t holds rows g and g + 8, and of each eight
 * columns the two from 2 t, as the PTX manual lays out `mma` and `wgmma` alike:
 *
 *   sums[4 j + 2 r + e]   is row g + 8 r, column 8 j + 2 t + e
 *   operand[2 j + r]      is the same two columns, as a bf16 pair */
#ifndef PITH_BACKEND_CUDA_TILES_CUH
#define PITH_BACKEND_CUDA_TILES_CUH

#include "backend/cuda/lanes.cuh"

constexpr int TILE_ROWS = 64, TILE_WIDTH = 64, ROW_BYTES = 128, CHUNK_BYTES = 16;
constexpr int TILE_BYTES = TILE_ROWS * ROW_BYTES;

/* A group of four warps shares the rows of a tile. */
constexpr int WARP_ROWS = 16, GROUP_WARPS = 4, GROUP_THREADS = GROUP_WARPS * WARP;

__device__ inline uint32_t shared_start() {
    extern __shared__ __align__(1024) char shared[];
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
}

template <typename T>
__device__ T &shared_at(uint32_t address) {
    return *static_cast<T *>(__cvta_shared_to_generic(address));
}

__device__ inline uint32_t chunk_address(uint32_t tile, int row, int chunk) {
    return tile + row * ROW_BYTES + (chunk ^ (row % 8)) * CHUNK_BYTES;
}

/* Starts a copy to shared memory, or of zeros if the source does not exist. */
__device__ inline void copy_chunk(uint32_t to, const void *from, bool exists = true) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(exists ? CHUNK_BYTES : 0)
                 : "memory");
}

__device__ inline void copy_word(uint32_t to, const void *from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

/* Lets Hopper's tensor cores and copy engine see what this thread wrote to shared memory. */
__device__ inline void publish_writes() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

/* Waits for the whole block's copies. */
__device__ inline void await_tiles() {
    asm volatile("cp.async.wait_all;" ::: "memory");
    publish_writes();
    __syncthreads();
}

/* Rows 0 to 15 of a tile, two chunks wide, as four 8 x 8 matrices: down first, then across. */
template <bool Transposed>
__device__ void load_matrices(uint32_t *words, uint32_t tile, int first_chunk) {
    const uint32_t at = chunk_address(tile, lane_index() % 16, first_chunk + lane_index() / 16);
    if constexpr (Transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(at)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(at)
                     : "memory");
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

template <int Count>
__device__ void pack_operand(uint32_t (&operand)[Count], const float *sums) {
#pragma unroll
    for (int i = 0; i < Count; i++)
        operand[i] = pack_pair(sums[2 * i], sums[2 * i + 1]);
}

/* The column, of 32, whose sum `sum_columns` gives this lane. */
__device__ inline int summed_column() {
    return lane_index() / 8 * 8 + first_column() + lane_index() / 4 % 2;
}

/* Sums 32 columns over the warp's rows, in seven shuffles: each round halves what a lane holds. */
__device__ inline float sum_columns(const float *sums) {
    float values[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        values[i] = sums[i / 2 * 4 + i % 2] + sums[i / 2 * 4 + i % 2 + 2];
#pragma unroll
    for (int half = 4; half > 0; half /= 2) {
        const bool upper = lane_index() & (4 * half);
#pragma unroll
        for (int i = 0; i < half; i++) {
            const float kept = upper ? values[i + half] : values[i];
            const float given = upper ? values[i] : values[i + half];
            values[i] = kept + __shfl_xor_sync(ALL_LANES, given, 4 * half);
        }
    }
    return values[0];
}

/* Stores 32 columns of the thread's row r. The four lanes that hold it first trade pairs, so that
 * each has a whole chunk. All lanes must call this. */
__device__ inline void store_row(const float *sums, int r, bf16 *row, bool exists) {
    uint32_t pairs[4];
#pragma unroll
    for (int j = 0; j < 4; j++)
        pairs[j] = pack_pair(sums[4 * j + 2 * r], sums[4 * j + 2 * r + 1]);
#pragma unroll
    for (int bit = 1; bit < 4; bit *= 2)
#pragma unroll
        for (int j = 0; j < 4; j++)
            if (!(j & bit)) {
                const bool upper = lane_index() & bit;
                const uint32_t got =
                    __shfl_xor_sync(ALL_LANES, upper ? pairs[j] : pairs[j | bit], bit);
                pairs[j] = upper ? got : pairs[j];
                pairs[j | bit] = upper ? pairs[j | bit] : got;
            }
    if (exists)
        reinterpret_cast<uint4 *>(row)[lane_index() % 4] = {pairs[0], pairs[1], pairs[2], pairs[3]};
}

#endif

/* Products on tensor cores, of a warp's 16 rows in registers with a tile in shared memory.
 *
 * A tile's rows are 64 bf16 values: eight chunks of 16 bytes, swizzled by the row. Tiles start at
 * multiples of 1,024 bytes. In registers, lane 4 g + t holds rows g and g + 8, and of each eight
 * columns the two from 2 t, as the PTX manual lays out `mma` and `wgmma` alike:
 *
 *   sums[4 j + 2 r + e]   is row g + 8 r, column 8 j + 2 t + e
 *   operand[2 j + r]      is the same two columns, as a bf16 pair
 *
 * On Hopper four warps issue each product together, and it runs until `finish_products`. */
#ifndef PITH_BACKEND_CUDA_TILES_CUH
#define PITH_BACKEND_CUDA_TILES_CUH

#include "backend/cuda/lanes.cuh"

constexpr int TILE_WIDTH = 64, ROW_BYTES = 128, CHUNK_BYTES = 16, WARP_ROWS = 16;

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

/* Waits for this thread's copies. */
__device__ inline void await_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

/* Lets the block's products read what its threads have written to shared memory. */
__device__ inline void publish_tiles() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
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

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define OPERAND "r"(operand[0]), "r"(operand[1]), "r"(operand[2]), "r"(operand[3])

/* Which of a tile's axes a product sums over. */
enum Along { ALONG_ROWS, DOWN_COLUMNS };

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* One step of 16 in depth: sums[16, N] (+)= operand[16, 16] times N rows of the tile, from column
 * 16 step, or times its 16 rows from 16 step. */
template <int N, Along along>
__device__ void product_step(float *sums, const uint32_t *operand, uint32_t tile, int step,
                             bool adds) {
    constexpr uint64_t EIGHT_ROWS = 8 * ROW_BYTES / 16, SWIZZLED = uint64_t{1} << 62;
    const uint32_t offset = along == ALONG_ROWS ? 2 * CHUNK_BYTES * step : 16 * ROW_BYTES * step;
    const uint64_t matrix =
        SWIZZLED | EIGHT_ROWS << 32 | uint32_t((EIGHT_ROWS << 16) + tile / 16 + offset / 16);
#define REST OPERAND, "l"(matrix), "r"(int{adds}), "n"(int{along})
    if constexpr (N == 16)
        asm volatile("{.reg .pred p; setp.ne.b32 p, %13, 0;"
                     "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16"
                     "{%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9, %10, %11}, %12, p, 1, 1, %14;}"
                     : FOUR_SUMS(0), FOUR_SUMS(4)
                     : REST);
    else if constexpr (N == 32)
        asm volatile("{.reg .pred p; setp.ne.b32 p, %21, 0;"
                     "wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16"
                     "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15},"
                     "{%16, %17, %18, %19}, %20, p, 1, 1, %22;}"
                     : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12)
                     : REST);
    else
        asm volatile("{.reg .pred p; setp.ne.b32 p, %37, 0;"
                     "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                     "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16,"
                     "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
                     "{%32, %33, %34, %35}, %36, p, 1, 1, %38;}"
                     : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16),
                       FOUR_SUMS(20), FOUR_SUMS(24), FOUR_SUMS(28)
                     : REST);
#undef REST
}

#define ON_HOPPER(instructions) asm volatile(instructions ::: "memory")

#else

__device__ inline void mma(float *sums, const uint32_t *operand, uint32_t b0, uint32_t b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : FOUR_SUMS(0)
        : OPERAND, "r"(b0), "r"(b1));
}

template <int N, Along along>
__device__ void product_step(float *sums, const uint32_t *operand, uint32_t tile, int step,
                             bool adds) {
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        sums[i] = adds ? sums[i] : 0;
#pragma unroll
    for (int j = 0; j < N / 16; j++) {
        uint32_t b[4];
        if constexpr (along == ALONG_ROWS)
            load_matrices<false>(b, tile + 16 * ROW_BYTES * j, 2 * step);
        else
            load_matrices<true>(b, tile + 16 * ROW_BYTES * step, 2 * j);
        mma(sums + 8 * j, operand, b[0], b[along == ALONG_ROWS ? 2 : 1]);
        mma(sums + 8 * j + 4, operand, b[along == ALONG_ROWS ? 1 : 2], b[3]);
    }
}

#define ON_HOPPER(instructions)

#endif
#undef FOUR_SUMS
#undef OPERAND

/* Keeps the compiler from moving work on these registers across the start or end of a product. */
template <int Count>
__device__ void pin(float (&values)[Count]) {
#pragma unroll
    for (float &value : values)
        asm volatile("" : "+f"(value));
}

template <int Count>
__device__ void pin(uint32_t (&words)[Count]) {
#pragma unroll
    for (uint32_t &word : words)
        asm volatile("" : "+r"(word));
}

/* Takes the registers that were written since the last products, and that the next ones read. */
template <typename... Arrays>
__device__ void start_products(Arrays &...arrays) {
    (pin(arrays), ...);
    ON_HOPPER("wgmma.fence.sync.aligned;");
}

template <typename... Arrays>
__device__ void finish_products(Arrays &...sums) {
    ON_HOPPER("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    (pin(sums), ...);
}

/* Sums eight values over the eight lanes of one t, in seven shuffles: lane 4 g + t gets sum g. */
__device__ inline float sum_over_rows(float (&values)[8]) {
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

#endif

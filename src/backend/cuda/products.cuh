/* Products on tensor cores, in steps of 16 in depth. On Hopper a group of four warps issues each
 * together, and it runs until `finish_products`; elsewhere each warp does its own at once. */
#ifndef PITH_BACKEND_CUDA_PRODUCTS_CUH
#define PITH_BACKEND_CUDA_PRODUCTS_CUH

#include "backend/cuda/tiles.cuh"

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define OPERAND "r"(operand[0]), "r"(operand[1]), "r"(operand[2]), "r"(operand[3])

/* Which of a tile's axes a product sums over. */
enum Along { ALONG_ROWS, DOWN_COLUMNS };

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* Of 16 columns of a tile, or of 16 of its rows. Wider matrices lie as tiles one after another. */
template <Along along>
__device__ uint64_t descriptor(uint32_t tile, int step) {
    constexpr uint64_t SWIZZLED = uint64_t{1} << 62, EIGHT_ROWS = 8 * ROW_BYTES / 16;
    const uint32_t offset = step * (along == ALONG_ROWS ? 2 * CHUNK_BYTES : 16 * ROW_BYTES);
    const uint32_t start = tile % (1 << 18); /* the bits above name the block within its cluster */
    return SWIZZLED | EIGHT_ROWS << 32 | ((TILE_BYTES / 16 << 16) + start / 16 + offset / 16);
}

/* sums[16, N] (+)= operand[16, 16] times that step of the tile. */
template <int N, Along along>
__device__ void product_step(float *sums, const uint32_t *operand, uint32_t tile, int step,
                             bool adds) {
#define REST OPERAND, "l"(descriptor<along>(tile, step)), "r"(int{adds}), "n"(int{along})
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

/* The same along rows, with the operand in the group's own tile, which saves its registers. */
template <int N>
__device__ void tiles_step(float *sums, uint32_t own, uint32_t tile, int step) {
#define REST                                                                                       \
    "l"(descriptor<ALONG_ROWS>(own, step)), "l"(descriptor<ALONG_ROWS>(tile, step)), "r"(step)
    if constexpr (N == 16)
        asm volatile("{.reg .pred p; setp.ne.b32 p, %10, 0;"
                     "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16"
                     "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p, 1, 1, 0, 0;}"
                     : FOUR_SUMS(0), FOUR_SUMS(4)
                     : REST);
    else
        asm volatile("{.reg .pred p; setp.ne.b32 p, %18, 0;"
                     "wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16"
                     "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15},"
                     "%16, %17, p, 1, 1, 0, 0;}"
                     : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12)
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

template <int N>
__device__ void tiles_step(float *sums, uint32_t own, uint32_t tile, int step) {
    uint32_t operand[4];
    load_matrices<false>(operand, own + warp_index() % GROUP_WARPS * WARP_ROWS * ROW_BYTES,
                         2 * step);
    product_step<N, ALONG_ROWS>(sums, operand, tile, step, step > 0);
}

#define ON_HOPPER(instructions)

#endif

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

#endif

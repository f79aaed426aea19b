/* Hopper's copy engine, the barriers that it signals, and its widest product here. */
#ifndef PITH_BACKEND_CUDA_HOPPER_ENGINE_CUH
#define PITH_BACKEND_CUDA_HOPPER_ENGINE_CUH

#include <cudaTypedefs.h>

#include "backend/cuda/products.cuh"

/* A bf16 matrix, to be copied `box_rows` rows of a tile at a time. Rows past its end are read as
 * zeros, and not written. */
inline CUtensorMap matrix_map(Device &device, const void *data, int rows, int columns,
                              int box_rows) {
    void *encode = nullptr; /* from the driver, which the module does not link */
    check(device, cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                                   cudaEnableDefault));
    const cuuint64_t extents[] = {cuuint64_t(columns), cuuint64_t(rows)};
    const cuuint64_t row_bytes = columns * sizeof(bf16);
    const cuuint32_t box[] = {TILE_WIDTH, cuuint32_t(box_rows)}, steps[] = {1, 1};
    CUtensorMap map = {};
    if (!encode ||
        reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
            &map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, const_cast<void *>(data), extents,
            &row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
            CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
        check(device, cudaErrorInvalidValue);
    return map;
}

/* In shared memory. A phase ends once all its arrivals, and the bytes that it expects, are in. */
struct Barrier {
    uint32_t address;

    __device__ void create(int arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
    }

    /* Counts as an arrival. */
    __device__ void expect(int bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address),
                     "r"(bytes)
                     : "memory");
    }

    /* At this barrier's twin in a block of the cluster. */
    __device__ void arrive(int block) const {
        asm volatile("{.reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin];}" ::"r"(address),
                     "r"(block)
                     : "memory");
    }

    /* Phases count from 0; the one before it has always ended. */
    __device__ void await(int phase) const {
        asm volatile("{.reg .pred done; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
                     "@!done bra again;}" ::"r"(address),
                     "r"(phase & 1)
                     : "memory");
    }
};

/* Also makes new barriers known to the other blocks. */
__device__ inline void synchronise_cluster() {
    asm volatile(
        "fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::
            : "memory");
}

/* To the same place in each of the cluster's first `blocks`; to this one alone if that is 1. */
__device__ inline void load_box(uint32_t to, const CUtensorMap &map, int row, int column,
                                Barrier done, int blocks = 1) {
#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS "r"(to), "l"(&map), "r"(column), "r"(row), "r"(done.address)
    if (blocks == 1)
        asm volatile(LOAD " [%0], [%1, {%2, %3}], [%4];" ::OPERANDS : "memory");
    else
        asm volatile(LOAD ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::OPERANDS,
                     "h"(uint16_t((1 << blocks) - 1))
                     : "memory");
#undef LOAD
#undef OPERANDS
}

/* Waits until the engine has read all that this warp gave it to store. */
__device__ inline void await_stores() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    __syncwarp();
}

/* The reverse of load_matrices. */
__device__ inline void store_matrices(const uint32_t *words, uint32_t tile, int first_chunk) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                     chunk_address(tile, lane_index() % 16, first_chunk + lane_index() / 16)),
                 "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
}

/* Stores a warp's 16 rows of 64 values, by way of its own 2 KB of shared memory. */
__device__ inline void store_box(const uint32_t (&operand)[16], uint32_t by_way_of,
                                 const CUtensorMap &map, int row, int column) {
    await_stores();
#pragma unroll
    for (int step = 0; step < 4; step++)
        store_matrices(operand + 4 * step, by_way_of, 2 * step);
    publish_writes();
    __syncwarp();
    if (lane_index() == 0)
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                     "cp.async.bulk.commit_group;" ::"l"(&map),
                     "r"(column), "r"(row), "r"(by_way_of)
                     : "memory");
}

#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS(i + 4), FOUR_SUMS(i + 8), FOUR_SUMS(i + 12)

/* sums[64, 64] += a step of one tile's rows, transposed, times that step of another's. */
__device__ inline void columns_step(float (&sums)[32], uint32_t left, uint32_t right, int step) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("{.reg .pred p; setp.ne.b32 p, 1, 0;"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16"
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16,"
                 "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
                 "%32, %33, p, 1, 1, 1, 1;}"
                 : SIXTEEN_SUMS(0), SIXTEEN_SUMS(16)
                 : "l"(descriptor<DOWN_COLUMNS>(left, step)),
                   "l"(descriptor<DOWN_COLUMNS>(right, step)));
#endif
}

/* sums[64, 192] (+)= a step of the group's tile times that step of three others. */
template <Along along>
__device__ void wide_step(float (&sums)[96], uint32_t own, uint32_t tiles, int step, bool adds) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("{.reg .pred p; setp.ne.b32 p, %98, 0;"
                 "wgmma.mma_async.sync.aligned.m64n192k16.f32.bf16.bf16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16,"
                 "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46,"
                 "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61,"
                 "%62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76,"
                 "%77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91,"
                 "%92, %93, %94, %95"
                 "}, %96, %97, p, 1, 1, 0, %99;}"
                 : SIXTEEN_SUMS(0), SIXTEEN_SUMS(16), SIXTEEN_SUMS(32), SIXTEEN_SUMS(48),
                   SIXTEEN_SUMS(64), SIXTEEN_SUMS(80)
                 : "l"(descriptor<ALONG_ROWS>(own, step)), "l"(descriptor<along>(tiles, step)),
                   "r"(int{adds}), "n"(int{along}));
#endif
}

#endif

/* The GPU's state, and launching kernels. */
#ifndef PITH_BACKEND_CUDA_DEVICE_CUH
#define PITH_BACKEND_CUDA_DEVICE_CUH

#include <cublasLt.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>

extern "C" {
#include "backend/cuda/module.h"
#include "base/numbers.h"
}

using bf16 = __nv_bfloat16;

constexpr int WARP = 32;
constexpr size_t WORKSPACE_BYTES = size_t{64} << 20;

struct Device : Backend {
    CudaHost host;
    cudaStream_t stream;        /* of all our kernels */
    cudaStream_t uploads, sums; /* beside it */
    cudaEvent_t reached;
    struct ncclComm *communicator;
    cublasLtHandle_t blas;
    void *workspace; /* for any kernel and the few that follow it */
    int multiprocessors;
    bool is_hopper;      /* and runs the code that was compiled for it */
    const char *failure; /* the first one; `download` reports it */

    /* The list that is being recorded, if any. */
    const Op *ops;
    int op_count;
};

inline Device &device_of(Backend *backend) {
    return *static_cast<Device *>(backend);
}

inline void check(Device &device, cudaError_t error) {
    if (error != cudaSuccess && !device.failure)
        device.failure = cudaGetErrorString(error);
}

/* What is queued on `later` from now on waits for what `earlier` holds now. */
inline void order_streams(Device &device, cudaStream_t earlier, cudaStream_t later) {
    check(device, cudaEventRecord(device.reached, earlier));
    check(device, cudaStreamWaitEvent(later, device.reached));
}

inline int row_count(const Tensor *tensor, int images) {
    return images * tensor->tokens;
}

/* NULL for a slot that is empty, or has no gradient. */
template <typename T = void>
T *data_of(const Tensor *tensor) {
    return tensor ? static_cast<T *>(tensor->data) : nullptr;
}

template <typename T = void>
T *grad_of(const Tensor *tensor) {
    return tensor && tensor->has_grad ? static_cast<T *>(tensor->grad) : nullptr;
}

/* Calls `body` with a zero of the C++ type that stands for TYPE_F32 or TYPE_BF16. */
template <typename Body>
void with_type(ElementType type, Body body) {
    if (type == TYPE_BF16)
        body(bf16{});
    else
        body(float{});
}

struct Grid {
    dim3 blocks, threads;
    size_t shared_bytes = 0;
    unsigned cluster = 1; /* blocks along x that share their memory, on Hopper */
};

/* A thread for each of `count` items. */
inline Grid grid_for(size_t count) {
    return {static_cast<unsigned>(CEIL_DIV(count, 256)), 256};
}

/* In a recording on Hopper, a kernel starts while the one before it still runs, which hides the
 * cost of starting it. Until it calls `await_inputs`, it may read parameters and nothing else. */
template <typename... Formal, typename... Actual>
void launch(Device &device, void (*kernel)(Formal...), Grid grid, Actual... arguments) {
    if (grid.shared_bytes > 0)
        check(device, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           static_cast<int>(grid.shared_bytes)));
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config = {grid.blocks, grid.threads, grid.shared_bytes, device.stream,
                                 attributes};
    if (device.is_hopper && device.ops) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (grid.cluster > 1) {
        attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
        attributes[config.numAttrs++].val.clusterDim = {grid.cluster, 1, 1};
    }
    check(device, cudaLaunchKernelEx(&config, kernel, arguments...));
}

__device__ inline void await_inputs() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

#endif

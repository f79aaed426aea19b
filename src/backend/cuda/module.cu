/* Opening the GPU, and its memory. */
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "backend/cuda/passes.cuh"

namespace {

pith_status report(Device &device) {
    if (!device.failure)
        return PITH_OK;
    device.host.error_set("--device cuda: %s; check the GPU with nvidia-smi, or use --device cpu",
                          device.failure);
    return PITH_UNSUPPORTED;
}

pith_status allocate(Backend *backend, MemoryKind kind, size_t bytes, void **memory) {
    Device &device = device_of(backend);
    *memory = nullptr;
    bytes = MAX(bytes, 1);
    const cudaError_t error =
        kind == MEMORY_DEVICE ? cudaMalloc(memory, bytes) : cudaMallocHost(memory, bytes);
    if (error == cudaErrorMemoryAllocation) {
        cudaGetLastError(); /* or cuBLASLt would take it for its own */
        device.host.error_set("out of %s: %.0f MB more were needed; close other programs or "
                              "lower --size",
                              kind == MEMORY_DEVICE ? "GPU memory" : "memory", bytes / 1e6);
        return PITH_NO_MEMORY;
    }
    check(device, error);
    if (error != cudaSuccess)
        return report(device);
    if (kind == MEMORY_STAGING) {
        memset(*memory, 0, bytes);
        return PITH_OK;
    }
    check(device, cudaMemsetAsync(*memory, 0, bytes, device.stream));
    order_streams(device, device.stream, device.uploads);
    return PITH_OK;
}

void release(Backend *backend, MemoryKind kind, void *memory, size_t) {
    Device &device = device_of(backend);
    for (cudaStream_t stream : {device.stream, device.uploads, device.sums})
        check(device, cudaStreamSynchronize(stream));
    check(device, kind == MEMORY_DEVICE ? cudaFree(memory) : cudaFreeHost(memory));
}

void upload(Backend *backend, void *to, const void *host, size_t bytes) {
    Device &device = device_of(backend);
    check(device, cudaMemcpyAsync(to, host, bytes, cudaMemcpyDefault, device.stream));
}

pith_status download(Backend *backend, void *host, const void *from, size_t bytes) {
    Device &device = device_of(backend);
    check(device, cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, device.stream));
    check(device, cudaStreamSynchronize(device.stream));
    return report(device);
}

void close_device(Backend *backend) {
    Device *device = &device_of(backend);
    unlink_gpus(*device);
    if (device->workspace)
        release(backend, MEMORY_DEVICE, device->workspace, WORKSPACE_BYTES);
    if (device->blas)
        cublasLtDestroy(device->blas);
    for (cudaStream_t stream : {device->stream, device->uploads, device->sums})
        if (stream)
            cudaStreamDestroy(stream);
    if (device->reached)
        cudaEventDestroy(device->reached);
    free(device);
}

void fill_table(Backend &table) {
    Kernels *kernels = table.kernels;
    kernels[OP_PATCHES] = {patches_forward};
    kernels[OP_LINEAR] = {linear_forward, linear_backward};
    kernels[OP_MLP] = {mlp_forward, mlp_backward, mlp_memory};
    kernels[OP_EMBED] = {embed_forward, embed_backward};
    kernels[OP_NORM] = {norm_forward, norm_backward};
    kernels[OP_ATTENTION] = {attention_forward, attention_backward, attention_memory};
    kernels[OP_CLASS_ATTENTION] = {class_attention_forward, nullptr, class_attention_memory};
    kernels[OP_RANK] = {rank_forward};
    kernels[OP_GATHER] = {gather_forward, gather_backward};
    kernels[OP_DEAL] = {deal_forward, nullptr, deal_memory};
    kernels[OP_FOLD] = {fold_forward, fold_backward};
    kernels[OP_POOL] = {pool_forward, pool_backward};
    kernels[OP_PIXELS] = {pixels_forward};
    kernels[OP_CONVOLUTION] = {convolution_forward, convolution_backward, convolution_memory};
    kernels[OP_RELU] = {relu_forward, relu_backward};
    kernels[OP_DROPOUT] = {dropout_forward, dropout_backward};
    kernels[OP_CROSS_ENTROPY] = {cross_entropy_forward, cross_entropy_backward};
    kernels[OP_CLASS_LOGIT] = {class_logit_forward, class_logit_backward};
    table.allocate = allocate;
    table.release = release;
    table.upload = upload;
    table.download = download;
    table.packed_bytes = packed_bytes;
    table.pack = pack;
    table.optimise = optimise;
    table.run = run;
    table.forget = forget;
    table.upload_ahead = upload_ahead;
    table.resize = resize;
    table.link = link_gpus;
    table.start_sum = start_sum;
    table.finish_sums = finish_sums;
    table.close = close_device;
}

/* Asked only which of the module's codes the driver chose. */
__global__ void probe() {}

/* The ranks on a host take its GPUs in turn. */
cudaError_t choose_gpu(int rank_on_host, cudaDeviceProp &properties) {
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess)
        error = cudaSetDevice(rank_on_host % count);
    return error == cudaSuccess ? cudaGetDeviceProperties(&properties, rank_on_host % count)
                                : error;
}

void create_streams(Device &device) {
    int lowest = 0, highest = 0; /* a sum that waits here keeps the other ranks waiting too */
    check(device, cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    check(device, cudaStreamCreateWithFlags(&device.stream, cudaStreamNonBlocking));
    check(device, cudaStreamCreateWithFlags(&device.uploads, cudaStreamNonBlocking));
    check(device, cudaStreamCreateWithPriority(&device.sums, cudaStreamNonBlocking, highest));
    check(device, cudaEventCreateWithFlags(&device.reached, cudaEventDisableTiming));
}

pith_status start(Device &device) {
    cudaDeviceProp properties = {};
    cudaFuncAttributes code = {};
    const cudaError_t found = choose_gpu(device.host.rank_on_host, properties);
    if (found == cudaErrorMemoryAllocation) {
        check(device, found);
        return report(device);
    }
    if (found != cudaSuccess || properties.major < 8) {
        device.host.error_set("--device cuda: %s; it needs an NVIDIA GPU of 2020 (Ampere) or "
                              "later and a driver for CUDA %d, or use --device cpu",
                              found == cudaSuccess ? "the GPU is too old"
                                                   : "no usable GPU was found",
                              CUDART_VERSION / 1000);
        return PITH_UNSUPPORTED;
    }
    snprintf(device.name, sizeof device.name, "cuda, %.50s", properties.name);
    device.multiprocessors = properties.multiProcessorCount;
    check(device, cudaFuncGetAttributes(&code, probe));
    device.is_hopper = code.ptxVersion == 90;
    create_streams(device);
    if (!device.failure && cublasLtCreate(&device.blas) != CUBLAS_STATUS_SUCCESS)
        device.failure = "cuBLASLt cannot start";
    TRY(report(device));
    TRY(allocate(&device, MEMORY_DEVICE, WORKSPACE_BYTES, &device.workspace));

    /* A run holds its weights and up to three programs: for training, validation and importance. */
    size_t free_bytes = 0, total_bytes = 0;
    check(device, cudaMemGetInfo(&free_bytes, &total_bytes));
    device.workspace_budget = free_bytes / 4;
    device.most_images = 256;
    return report(device);
}

pith_status open_device(pith_precision precision, CudaHost host, Backend **backend) {
    auto *device = static_cast<Device *>(calloc(1, sizeof(Device)));
    *backend = nullptr;
    if (!device) {
        host.error_set("out of memory");
        return PITH_NO_MEMORY;
    }
    device->host = host;
    device->activations = precision == PITH_PRECISION_FP32 ? TYPE_F32 : TYPE_BF16;
    fill_table(*device);
    const pith_status status = start(*device);
    if (status == PITH_OK)
        *backend = device;
    else
        close_device(device);
    return status;
}

} // namespace

const CudaModule pith_cuda_module = {PITH_VERSION, open_device};

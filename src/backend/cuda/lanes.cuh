/* What a thread or a warp does with a few values. Sums are taken in a fixed order, never by
 * atomics, so that every run gives the same bytes. */
#ifndef PITH_BACKEND_CUDA_LANES_CUH
#define PITH_BACKEND_CUDA_LANES_CUH

#include "backend/cuda/device.cuh"

constexpr unsigned ALL_LANES = 0xFFFFFFFF;

__device__ inline int lane_index() {
    return threadIdx.x % WARP;
}

__device__ inline int warp_index() {
    return threadIdx.x / WARP;
}

/* The same, in a way that shows the compiler that all lanes agree on it. */
__device__ inline int uniform_warp() {
    return __shfl_sync(ALL_LANES, warp_index(), 0);
}

__device__ inline size_t thread_in_grid() {
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/* What the previous kernel wrote last is still in the L2 cache, and products work from the first
 * row to the last. The kernels between them therefore go the other way. */
__device__ inline int block_from_the_end() {
    return gridDim.x - 1 - blockIdx.x;
}

/* Over each group of `Lanes` neighbours; all of them get the result. */
template <int Lanes = WARP, typename T>
__device__ T lanes_sum(T value) {
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

template <int Lanes = WARP>
__device__ float lanes_max(float value) {
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

struct Softmax {
    float largest, log_total;

    __device__ float log_probability(float logit) const { return logit - largest - log_total; }
};

__device__ inline Softmax warp_softmax(const float *logits, int count) {
    float largest = -INFINITY, total = 0;
    for (int i = lane_index(); i < count; i += WARP)
        largest = fmaxf(largest, logits[i]);
    largest = lanes_max(largest);
    for (int i = lane_index(); i < count; i += WARP)
        total += expf(logits[i] - largest);
    return {largest, logf(lanes_sum(total))};
}

__device__ inline float fast_exp2(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

/* Two bf16 values in a word. */
__device__ inline uint32_t pack_pair(float low, float high) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

__device__ inline float low_of(uint32_t pair) {
    return __uint_as_float(pair << 16);
}

__device__ inline float high_of(uint32_t pair) {
    return __uint_as_float(pair & 0xFFFF0000);
}

/* Four neighbouring values in one access. */
__device__ inline float4 load4(const float *from) {
    return *reinterpret_cast<const float4 *>(from);
}

__device__ inline float4 load4(const bf16 *from) {
    const uint2 pairs = *reinterpret_cast<const uint2 *>(from);
    return {low_of(pairs.x), high_of(pairs.x), low_of(pairs.y), high_of(pairs.y)};
}

__device__ inline void store4(float *to, float4 v) {
    *reinterpret_cast<float4 *>(to) = v;
}

__device__ inline void store4(bf16 *to, float4 v) {
    *reinterpret_cast<uint2 *>(to) = {pack_pair(v.x, v.y), pack_pair(v.z, v.w)};
}

__device__ inline float4 all4(float x) {
    return {x, x, x, x};
}

__device__ inline float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__device__ inline float4 operator-(float4 a, float4 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
}

__device__ inline float4 operator*(float4 a, float4 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}

__device__ inline float sum4(float4 v) {
    return (v.x + v.y) + (v.z + v.w);
}

#endif

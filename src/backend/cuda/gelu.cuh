/* The exact GELU, x cdf(x), and its slope. */
#ifndef PITH_BACKEND_CUDA_GELU_CUH
#define PITH_BACKEND_CUDA_GELU_CUH

#include "backend/cuda/lanes.cuh"

struct Gelu {
    float value, slope;
};

/* For results of type T. */
template <typename T>
__device__ Gelu gelu(float x);

template <>
__device__ inline Gelu gelu<float>(float x) {
    const float cdf = 0.5F + 0.5F * erff(0.70710678F * x);
    return {x * cdf, cdf + x * 0.39894228F * expf(-0.5F * x * x)};
}

/* At a third of the cost, which lets it hide behind a product. The polynomial is a fit of
 * log2 cdf(-a) up to a = 6; the GELU that follows from it is within 2e-6 of the true one. */
template <>
__device__ inline Gelu gelu<bf16>(float x) {
    const float a = fminf(fabsf(x), 6);
    float fit = 2.67047717e-05F;
    fit = fit * a - 0.00067654313F;
    fit = fit * a + 0.00762317316F;
    fit = fit * a - 0.0524499517F;
    fit = fit * a - 0.459629992F;
    fit = fit * a - 1.15092927F;
    fit = fit * a - 1.00000949F;
    const float tail = fast_exp2(fit);
    const float density = fast_exp2(a * a * -0.72134752F - 1.32574806F);
    const float slope_below = tail - a * density; /* at -a */
    float positive_part;                          /* unlike fmaxf, this keeps a NaN */
    asm("max.NaN.f32 %0, %1, 0f00000000;" : "=f"(positive_part) : "f"(x));
    return {positive_part - a * tail, x < 0 ? slope_below : 1 - slope_below};
}

#endif

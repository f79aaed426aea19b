/* The three products of a linear layer, on `rows` rows of the weight's packed type. */
#ifndef PITH_BACKEND_CUDA_LAYER_CUH
#define PITH_BACKEND_CUDA_LAYER_CUH

#include "backend/cuda/device.cuh"

/* y = x W' + bias, where there is one. */
void layer_forward(Device &device, const Parameter *weight, const float *bias, const void *x,
                   int rows, void *y);

/* dx = dy W. */
void layer_input_grad(Device &device, const Parameter *weight, const void *dy, int rows, void *dx);

/* dW += dy' x, and the bias's gradient where there is one. */
void layer_parameter_grads(Device &device, const Parameter *weight, float *bias_grad, const void *x,
                           const void *dy, int rows);

/* Hopper's own kernel for bf16 products of little depth. These are bound by memory, so it matters
 * that it also does the GELU, which cuBLASLt has only in the tanh form. */
enum class Narrow {
    FORWARD,       /* out = in W' + bias */
    GELU,          /* out = gelu(in W' + bias) */
    GELU_SLOPES,   /* and keeps the GELU's slopes */
    BACKWARD,      /* out = in W */
    GELU_BACKWARD, /* out = (in W) * slopes, and adds its column sums to bias_grad */
};

struct NarrowProduct {
    const Parameter *weight;
    const void *in;
    void *out;
    int rows;
    const float *bias; /* may be NULL */
    void *slopes;      /* in the kernel's own order, with rows rounded up to NARROW_TILE_ROWS */
    float *bias_grad;  /* may be NULL */
};

constexpr int NARROW_TILE_ROWS = 64;

/* For a product that turns rows of `depth` values into rows of `columns`. */
bool narrow_serves(const Device &device, ElementType type, int depth, int columns);
void narrow_product(Device &device, Narrow kind, const NarrowProduct &product);

#endif

/* What the attention kernels share. None of them writes the T x T matrix to memory. */
#ifndef PITH_BACKEND_CUDA_ATTENTION_CUH
#define PITH_BACKEND_CUDA_ATTENTION_CUH

#include "backend/cuda/lanes.cuh"

constexpr float LOG2_E = 1.44269504F;

/* Stands for the largest logit before any is seen: minus infinity would make NaN of a difference.
 */
constexpr float NO_LOGIT = -1e30F;

/* A head's arrays over its queries are padded to a multiple of this. */
constexpr int QUERY_PADDING = 64;

/* What the gradients of the keys need to know of a query's whole row. */
struct alignas(8) QueryRow {
    float log_total; /* log2 of the softmax's divisor */
    float mean_dp;   /* the sum over keys of p dp */
};

/* The pointers are to the first image and head, until `select_head` moves them. */
template <typename T>
struct Attention {
    int tokens, queries, heads, head_width;
    int width;                 /* of all heads; q, k and v lie this far apart */
    int padded_queries, words; /* `words` of a row of the mask */
    Mask mask;
    const float *key_bias;
    T *qkv, *qkv_grad, *out, *out_grad;
    float *log_totals; /* NULL if no backward pass follows */
    QueryRow *rows;

    /* `index` counts heads through all images. */
    __device__ void select_head(int index) {
        const size_t image = index / heads, column = index % heads * head_width;
        qkv += image * tokens * 3 * width + column;
        qkv_grad += image * tokens * 3 * width + column;
        out += image * queries * width + column;
        out_grad += image * queries * width + column;
        rows += size_t(index) * padded_queries;
        if (log_totals)
            log_totals += size_t(index) * padded_queries;
        if (key_bias)
            key_bias += image * tokens;
    }
};

/* Any type and head width, with a warp for each query or key. */
template <typename T>
void plain_attention_forward(Device &device, Attention<T> a, int images);
template <typename T>
void plain_attention_backward(Device &device, Attention<T> a, int images);

/* bf16 and heads of 64, on tensor cores. Given `partials`, the backward pass leaves there the
 * column sums of the gradient, in streamed_attention_parts rows. */
void streamed_attention_forward(Device &device, Attention<bf16> a, int images);
void streamed_attention_backward(Device &device, Attention<bf16> a, int images, float *partials);
int streamed_attention_parts(int tokens, int images);

/* The same for many heads of up to 208 tokens, each of which then fits in shared memory. The column
 * sums are added to `bias_grad`, if there is one. */
bool resident_attention_serves(const Device &device, const Attention<bf16> &a, int images);
void resident_attention_forward(Device &device, Attention<bf16> a, int images);
void resident_attention_backward(Device &device, Attention<bf16> a, int images, float *bias_grad);

#endif

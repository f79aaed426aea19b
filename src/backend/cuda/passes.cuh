/* The entries of the table, and the steps that several of them share. */
#ifndef PITH_BACKEND_CUDA_PASSES_CUH
#define PITH_BACKEND_CUDA_PASSES_CUH

#include "backend/cuda/device.cuh"

void patches_forward(Backend *backend, const Op *op, int images);
void linear_forward(Backend *backend, const Op *op, int images);
void linear_backward(Backend *backend, const Op *op, int images);
void mlp_forward(Backend *backend, const Op *op, int images);
void mlp_backward(Backend *backend, const Op *op, int images);
OpMemory mlp_memory(const Backend *backend, const Op *op, int images);
void embed_forward(Backend *backend, const Op *op, int images);
void embed_backward(Backend *backend, const Op *op, int images);
void norm_forward(Backend *backend, const Op *op, int images);
void norm_backward(Backend *backend, const Op *op, int images);
void attention_forward(Backend *backend, const Op *op, int images);
void attention_backward(Backend *backend, const Op *op, int images);
OpMemory attention_memory(const Backend *backend, const Op *op, int images);
void class_attention_forward(Backend *backend, const Op *op, int images);
OpMemory class_attention_memory(const Backend *backend, const Op *op, int images);
void rank_forward(Backend *backend, const Op *op, int images);
void gather_forward(Backend *backend, const Op *op, int images);
void gather_backward(Backend *backend, const Op *op, int images);
void deal_forward(Backend *backend, const Op *op, int images);
OpMemory deal_memory(const Backend *backend, const Op *op, int images);
void fold_forward(Backend *backend, const Op *op, int images);
void fold_backward(Backend *backend, const Op *op, int images);
void pool_forward(Backend *backend, const Op *op, int images);
void pool_backward(Backend *backend, const Op *op, int images);
void pixels_forward(Backend *backend, const Op *op, int images);
void convolution_forward(Backend *backend, const Op *op, int images);
void convolution_backward(Backend *backend, const Op *op, int images);
OpMemory convolution_memory(const Backend *backend, const Op *op, int images);
void relu_forward(Backend *backend, const Op *op, int images);
void relu_backward(Backend *backend, const Op *op, int images);
void dropout_forward(Backend *backend, const Op *op, int images);
void dropout_backward(Backend *backend, const Op *op, int images);
void cross_entropy_forward(Backend *backend, const Op *op, int images);
void cross_entropy_backward(Backend *backend, const Op *op, int images);
void class_logit_forward(Backend *backend, const Op *op, int images);
void class_logit_backward(Backend *backend, const Op *op, int images);

size_t packed_bytes(const Backend *backend, const Parameter *matrix);
void pack(Backend *backend, const Parameter *parameters, int count);
void optimise(Backend *backend, const Parameter *parameters, int count, const OptimiserStep *step,
              float *norm);

void run(Backend *backend, const Op *ops, int count, int images, void **recording);
void forget(Backend *backend, void *recording);

void upload_ahead(Backend *backend, void *device, const void *staging, size_t bytes);
void resize(Backend *backend, const Resizing *resizing);

pith_status link_gpus(Backend *backend, pith_cluster *cluster);
void unlink_gpus(Device &device);
void start_sum(Backend *backend, float *values, size_t count);
void finish_sums(Backend *backend);

/* Fusion across operations. The gradient of a layer's bias is the column sums of its output's
 * gradient, which cost nothing to the kernel that writes it. So within a recording, a norm takes
 * over the bias of its branch's layer, in both passes, and attention takes over the gradient of the
 * bias of q, k and v. */

/* Of the layer whose bias `reader` takes over; NULL if none, or if it wants no gradient. */
const float *adopted_bias(const Device &device, const Op *reader);
float *adopted_bias_grad(const Device &device, const Op *reader);

/* What is left to a linear layer or an MLP of its last bias; NULL if nothing. */
const float *own_bias(const Device &device, const Op *layer);
float *own_bias_grad(const Device &device, const Op *layer);

bool attention_uses_tensor_cores(const Op *op);

/* sums[c] += the sum over rows of values[row * stride + c]. Uses the workspace. */
void add_column_sums(Device &device, ElementType type, const void *values, int rows, int columns,
                     size_t stride, float *sums);

/* The same for the fp32 partial sums that a kernel's blocks left, as [parts, vectors, columns].
 * Vectors without a target are passed over. */
struct SumTargets {
    int vectors;
    float *sums[4];
};
void add_partial_sums(Device &device, const float *partials, int parts, int columns,
                      SumTargets targets);

#endif

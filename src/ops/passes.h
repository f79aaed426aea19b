/* The reference passes, and what they share. A row counts tokens through all images. */
#ifndef PITH_OPS_PASSES_H
#define PITH_OPS_PASSES_H

#include <alloca.h>
#include <math.h>

#include "ops/reference.h"

void reference_patches_forward(const Op *op, int images);
void reference_linear_forward(const Op *op, int images);
void reference_linear_backward(const Op *op, int images);
void reference_mlp_forward(const Op *op, int images);
void reference_mlp_backward(const Op *op, int images);
void reference_embed_forward(const Op *op, int images);
void reference_embed_backward(const Op *op, int images);
void reference_norm_forward(const Op *op, int images);
void reference_norm_backward(const Op *op, int images);
void reference_attention_forward(const Op *op, int images);
void reference_attention_backward(const Op *op, int images);
void reference_class_attention_forward(const Op *op, int images);
void reference_rank_forward(const Op *op, int images);
void reference_gather_forward(const Op *op, int images);
void reference_gather_backward(const Op *op, int images);
void reference_deal_forward(const Op *op, int images);
void reference_fold_forward(const Op *op, int images);
void reference_fold_backward(const Op *op, int images);
void reference_pool_forward(const Op *op, int images);
void reference_pool_backward(const Op *op, int images);
void reference_pixels_forward(const Op *op, int images);
void reference_convolution_forward(const Op *op, int images);
void reference_convolution_backward(const Op *op, int images);
void reference_relu_forward(const Op *op, int images);
void reference_relu_backward(const Op *op, int images);
void reference_dropout_forward(const Op *op, int images);
void reference_dropout_backward(const Op *op, int images);
void reference_cross_entropy_forward(const Op *op, int images);
void reference_cross_entropy_backward(const Op *op, int images);
void reference_class_logit_forward(const Op *op, int images);
void reference_class_logit_backward(const Op *op, int images);

/* One row's worth of doubles, on the stack, since a pass cannot fail. */
#define NEW_ROW(count) ((double *)alloca((size_t)(count) * sizeof(double)))

static inline double data_at(const Tensor *tensor, size_t row, int column) {
    return element_get(tensor->data, tensor->type, row * tensor->width + column);
}

static inline double grad_at(const Tensor *tensor, size_t row, int column) {
    if (!tensor->has_grad)
        return 0;
    return element_get(tensor->grad, tensor->type, row * tensor->width + column);
}

static inline void set_data(const Tensor *tensor, size_t row, int column, double value) {
    element_set(tensor->data, tensor->type, row * tensor->width + column, (float)value);
}

static inline void set_grad(const Tensor *tensor, size_t row, int column, double value) {
    if (tensor->has_grad)
        element_set(tensor->grad, tensor->type, row * tensor->width + column, (float)value);
}

static inline size_t row_count(const Tensor *tensor, int images) {
    return (size_t)images * (size_t)tensor->tokens;
}

void load_data(const Tensor *tensor, size_t row, double *values);
void load_grad(const Tensor *tensor, size_t row, double *values);
void store_data(const Tensor *tensor, size_t row, const double *values);
void store_grad(const Tensor *tensor, size_t row, const double *values);

/* log(sum(exp(values))), without overflow. */
double log_sum_exp(const double *values, int count);

/* y = W x + b, for one row. */
void affine(const Parameter *weight, const Parameter *bias, const double *x, double *y);

/* dx = W' dy. */
void affine_input_grad(const Parameter *weight, const double *dy, double *dx);

/* dW += dy x' and db += dy. */
void affine_parameter_grads(Parameter *weight, Parameter *bias, const double *x, const double *dy);

/* q k' / sqrt(d), for one head and two rows of `qkv`. */
double attention_score(const Tensor *qkv, int heads, int head, size_t query, size_t key);

#endif

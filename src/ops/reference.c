#include "ops/passes.h"

const ReferenceOp reference_ops[OP_KINDS] = {
    [OP_PATCHES] = {reference_patches_forward, NULL},
    [OP_LINEAR] = {reference_linear_forward, reference_linear_backward},
    [OP_MLP] = {reference_mlp_forward, reference_mlp_backward},
    [OP_EMBED] = {reference_embed_forward, reference_embed_backward},
    [OP_NORM] = {reference_norm_forward, reference_norm_backward},
    [OP_ATTENTION] = {reference_attention_forward, reference_attention_backward},
    [OP_CLASS_ATTENTION] = {reference_class_attention_forward, NULL},
    [OP_RANK] = {reference_rank_forward, NULL},
    [OP_GATHER] = {reference_gather_forward, reference_gather_backward},
    [OP_DEAL] = {reference_deal_forward, NULL},
    [OP_FOLD] = {reference_fold_forward, reference_fold_backward},
    [OP_POOL] = {reference_pool_forward, reference_pool_backward},
    [OP_PIXELS] = {reference_pixels_forward, NULL},
    [OP_CONVOLUTION] = {reference_convolution_forward, reference_convolution_backward},
    [OP_RELU] = {reference_relu_forward, reference_relu_backward},
    [OP_DROPOUT] = {reference_dropout_forward, reference_dropout_backward},
    [OP_CROSS_ENTROPY] = {reference_cross_entropy_forward, reference_cross_entropy_backward},
    [OP_CLASS_LOGIT] = {reference_class_logit_forward, reference_class_logit_backward},
};

void load_data(const Tensor *tensor, size_t row, double *values) {
    for (int i = 0; i < tensor->width; i++)
        values[i] = data_at(tensor, row, i);
}

void load_grad(const Tensor *tensor, size_t row, double *values) {
    for (int i = 0; i < tensor->width; i++)
        values[i] = grad_at(tensor, row, i);
}

void store_data(const Tensor *tensor, size_t row, const double *values) {
    for (int i = 0; i < tensor->width; i++)
        set_data(tensor, row, i, values[i]);
}

void store_grad(const Tensor *tensor, size_t row, const double *values) {
    for (int i = 0; i < tensor->width; i++)
        set_grad(tensor, row, i, values[i]);
}

double log_sum_exp(const double *values, int count) {
    double largest = -INFINITY, sum = 0;
    for (int i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    for (int i = 0; i < count; i++)
        sum += exp(values[i] - largest);
    return largest + log(sum);
}

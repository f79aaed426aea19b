/* What the planner must know of each operation. */
#include "ops/op.h"

#include "ops/convolution.h"

const char *op_name(OpKind kind) {
    static const char *const names[OP_KINDS] = {
        [OP_PATCHES] = "patches",
        [OP_LINEAR] = "linear",
        [OP_MLP] = "mlp",
        [OP_EMBED] = "embed",
        [OP_NORM] = "norm",
        [OP_ATTENTION] = "attention",
        [OP_CLASS_ATTENTION] = "class attention",
        [OP_RANK] = "rank",
        [OP_GATHER] = "gather",
        [OP_DEAL] = "deal",
        [OP_FOLD] = "fold",
        [OP_POOL] = "pool",
        [OP_PIXELS] = "pixels",
        [OP_CONVOLUTION] = "convolution",
        [OP_RELU] = "relu",
        [OP_DROPOUT] = "dropout",
        [OP_CROSS_ENTROPY] = "cross-entropy",
        [OP_CLASS_LOGIT] = "class logit",
    };
    return names[kind];
}

bool op_differentiates(const Op *op, int slot) {
    if (!op->in[slot] || op->kind == OP_PATCHES || op->kind == OP_PIXELS ||
        op->kind == OP_CLASS_ATTENTION || op->kind == OP_RANK || op->kind == OP_DEAL)
        return false;
    return slot == 0 || (op->kind == OP_NORM && slot == NORM_IN_BRANCH);
}

bool op_is_objective(const Op *op) {
    return op->kind == OP_CROSS_ENTROPY || op->kind == OP_CLASS_LOGIT;
}

bool op_backward_reads(const Op *op, const Tensor *tensor) {
    switch (op->kind) {
    case OP_LINEAR: return tensor == op->in[0] && op->trains;
    case OP_MLP: return tensor == op->in[0];
    case OP_NORM:
        return tensor == op->out[NORM_OUT_SUM] ||
               (tensor == op->in[NORM_IN_BRANCH] && op->parameters[NORM_LAYER_SCALE]);
    case OP_GATHER:
    case OP_FOLD:
    case OP_POOL: return tensor != op->in[0] && tensor != op->out[0];
    case OP_RELU: return tensor == op->out[0];
    case OP_DROPOUT: return tensor == op->in[DROPOUT_IN_KEY];
    case OP_CONVOLUTION:
    case OP_ATTENTION:
    case OP_CROSS_ENTROPY:
    case OP_CLASS_LOGIT: return true;
    default: return false;
    }
}

int64_t op_multiply_adds(const Op *op) {
    const Tensor *in = op->in[0], *out = op->out[0];
    switch (op->kind) {
    case OP_LINEAR: return (int64_t)in->tokens * in->width * out->width;
    case OP_MLP: return 2 * (int64_t)in->tokens * in->width * op->parameters[MLP_UP_WEIGHT]->rows;
    case OP_ATTENTION: return 2 * (int64_t)out->tokens * in->tokens * out->width;
    case OP_CLASS_ATTENTION: return (int64_t)in->tokens * (in->width / 3);
    case OP_DEAL:
        return (int64_t)(in->tokens - 1 - op->core) * (in->width / 3 / op->heads) *
               (op->out[DEAL_OUT_SIZES]->tokens - 1 - op->core);
    case OP_CONVOLUTION:
        return 4 * (int64_t)convolution_of(op).windows *
               (int64_t)parameter_count(op->parameters[LINEAR_WEIGHT]);
    default: return 0;
    }
}

#include "ops/passes.h"

static size_t source_row(const Op *op, size_t row) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *index = op->in[GATHER_IN_INDEX];
    size_t image = row / op->out[0]->tokens, token = row % op->out[0]->tokens;
    return image * in->tokens + (index ? (size_t)((const int32_t *)index->data)[row] : token);
}

void reference_gather_forward(const Op *op, int images) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = in->width * element_bytes(in->type);
    for (size_t row = 0; row < row_count(out, images); row++)
        memcpy((char *)out->data + row * bytes, (char *)in->data + source_row(op, row) * bytes,
               bytes);
}

void reference_gather_backward(const Op *op, int images) {
    const Tensor *in = op->in[GATHER_IN_ROWS], *out = op->out[0];
    const size_t bytes = in->width * element_bytes(in->type);
    if (!in->has_grad)
        return;
    memset(in->grad, 0, tensor_bytes(in, images));
    for (size_t row = 0; out->has_grad && row < row_count(out, images); row++)
        memcpy((char *)in->grad + source_row(op, row) * bytes, (char *)out->grad + row * bytes,
               bytes);
}

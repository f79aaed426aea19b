#include "ops/passes.h"

void reference_relu_forward(const Op *op, int images) {
    const Tensor *in = op->in[0];
    for (size_t row = 0; row < row_count(in, images); row++)
        for (int i = 0; i < in->width; i++)
            set_data(op->out[0], row, i, data_at(in, row, i) < 0 ? 0 : data_at(in, row, i));
}

void reference_relu_backward(const Op *op, int images) {
    const Tensor *out = op->out[0];
    for (size_t row = 0; row < row_count(out, images); row++)
        for (int i = 0; i < out->width; i++)
            set_grad(op->in[0], row, i, data_at(out, row, i) > 0 ? grad_at(out, row, i) : 0);
}

/* Folding: each node's tokens become their weighted mean. */
#include "ops/passes.h"

static size_t node_row(const Op *op, size_t row) {
    const Tensor *nodes = op->in[FOLD_IN_NODES];
    return row / nodes->tokens * op->out[0]->tokens + (size_t)((const int32_t *)nodes->data)[row];
}

void reference_fold_forward(const Op *op, int images) {
    const Tensor *in = op->in[FOLD_IN_ROWS], *out = op->out[0];
    double *mean = NEW_ROW(in->width);
    for (size_t node = 0; node < row_count(out, images); node++) {
        const int image = (int)(node / out->tokens);
        memset(mean, 0, in->width * sizeof *mean);
        for (size_t row = row_count(in, image); row < row_count(in, image + 1); row++)
            for (int i = 0; node_row(op, row) == node && i < in->width; i++)
                mean[i] += data_at(op->in[FOLD_IN_SHARES], row, 0) * data_at(in, row, i);
        store_data(out, node, mean);
    }
}

void reference_fold_backward(const Op *op, int images) {
    const Tensor *in = op->in[FOLD_IN_ROWS];
    for (size_t row = 0; row < row_count(in, images); row++)
        for (int i = 0; i < in->width; i++)
            set_grad(in, row, i,
                     data_at(op->in[FOLD_IN_SHARES], row, 0) *
                         grad_at(op->out[0], node_row(op, row), i));
}

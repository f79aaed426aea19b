/* What a head that pools the patches reads. */
#include "ops/deal.h"
#include "ops/passes.h"

static double patches_of(const Op *op, int image) {
    double total = 0;
    for (int token = 1; token < op->in[POOL_IN_ROWS]->tokens; token++)
        total += token_size(op->in[POOL_IN_SIZES], image, token);
    return total;
}

void reference_pool_forward(const Op *op, int images) {
    const Tensor *in = op->in[POOL_IN_ROWS], *out = op->out[0];
    const int mean_column = out->width - in->width;
    double *pooled = NEW_ROW(out->width);
    for (int image = 0; image < images; image++) {
        const double patches = patches_of(op, image);
        load_data(in, row_count(in, image), pooled);
        memset(pooled + mean_column, 0, in->width * sizeof *pooled);
        for (int token = 1; token < in->tokens; token++) {
            const double share = token_size(op->in[POOL_IN_SIZES], image, token) / patches;
            for (int i = 0; i < in->width; i++)
                pooled[mean_column + i] += share * data_at(in, row_count(in, image) + token, i);
        }
        store_data(out, image, pooled);
    }
}

void reference_pool_backward(const Op *op, int images) {
    const Tensor *in = op->in[POOL_IN_ROWS], *out = op->out[0];
    const int mean_column = out->width - in->width;
    for (int image = 0; image < images; image++) {
        const double patches = patches_of(op, image);
        for (int i = 0; i < in->width; i++)
            set_grad(in, row_count(in, image), i, mean_column ? grad_at(out, image, i) : 0);
        for (int token = 1; token < in->tokens; token++) {
            const double share = token_size(op->in[POOL_IN_SIZES], image, token) / patches;
            for (int i = 0; i < in->width; i++)
                set_grad(in, row_count(in, image) + token, i,
                         share * grad_at(out, image, mean_column + i));
        }
    }
}

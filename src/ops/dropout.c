#include "ops/passes.h"

static double factor(const Op *op, int image, int i) {
    const uint32_t key = ((const uint32_t *)op->in[DROPOUT_IN_KEY]->data)[image];
    return dropout_drops(key, (uint32_t)i, op->dropout) ? 0 : 1 / (1.0 - op->dropout);
}

void reference_dropout_forward(const Op *op, int images) {
    for (int image = 0; image < images; image++)
        for (int i = 0; i < op->in[0]->width; i++)
            set_data(op->out[0], image, i, factor(op, image, i) * data_at(op->in[0], image, i));
}

void reference_dropout_backward(const Op *op, int images) {
    for (int image = 0; image < images; image++)
        for (int i = 0; i < op->in[0]->width; i++)
            set_grad(op->in[0], image, i, factor(op, image, i) * grad_at(op->out[0], image, i));
}

#include "ops/passes.h"

/* The smoothed label's probability of a class. */
static double target(const Op *op, int image, int class_index) {
    int32_t label = ((const int32_t *)op->in[OBJECTIVE_IN_LABEL]->data)[image];
    double spread = (double)op->smoothing / op->in[OBJECTIVE_IN_LOGITS]->width;
    return class_index == label ? 1.0 - op->smoothing + spread : spread;
}

static double log_total(const Tensor *logits, int image) {
    double *row = NEW_ROW(logits->width);
    load_data(logits, image, row);
    return log_sum_exp(row, logits->width);
}

void reference_cross_entropy_forward(const Op *op, int images) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    for (int image = 0; image < images; image++) {
        double total = log_total(logits, image), loss = 0;
        for (int c = 0; c < logits->width; c++)
            loss -= target(op, image, c) * (data_at(logits, image, c) - total);
        set_data(op->out[0], image, 0, loss);
    }
}

void reference_cross_entropy_backward(const Op *op, int images) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    for (int image = 0; image < images; image++) {
        double total = log_total(logits, image);
        double weight = data_at(op->in[OBJECTIVE_IN_WEIGHT], image, 0);
        for (int c = 0; c < logits->width; c++) {
            double p = exp(data_at(logits, image, c) - total);
            set_grad(logits, image, c, weight * (p - target(op, image, c)));
        }
    }
}

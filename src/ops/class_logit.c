#include "ops/passes.h"

static int chosen_class(const Op *op, int image) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    int32_t label = ((const int32_t *)op->in[OBJECTIVE_IN_LABEL]->data)[image];
    if (label >= 0 && label < logits->width)
        return label;
    int best = 0;
    for (int c = 1; c < logits->width; c++)
        if (data_at(logits, image, c) > data_at(logits, image, best))
            best = c;
    return best;
}

void reference_class_logit_forward(const Op *op, int images) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    for (int image = 0; image < images; image++)
        set_data(op->out[0], image, 0, data_at(logits, image, chosen_class(op, image)));
}

void reference_class_logit_backward(const Op *op, int images) {
    const Tensor *logits = op->in[OBJECTIVE_IN_LOGITS];
    for (int image = 0; image < images; image++) {
        int chosen = chosen_class(op, image);
        for (int c = 0; c < logits->width; c++)
            set_grad(logits, image, c, c == chosen);
    }
}

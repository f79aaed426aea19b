#include "base/threads.h"
#include "ops/passes.h"

static void image_forward(const void *context, int image, int thread) {
    const Op *op = context;
    const Tensor *qkv = op->in[0], *out = op->out[0], *bias = op->in[ATTENTION_IN_KEY_BIAS];
    const size_t class_token = row_count(qkv, image);
    const int tokens = qkv->tokens;
    double *logits = NEW_ROW(tokens), *mean = NEW_ROW(tokens);
    memset(mean, 0, tokens * sizeof *mean);
    for (int head = 0; head < op->heads; head++) {
        for (int key = 0; key < tokens; key++)
            logits[key] = attention_score(qkv, op->heads, head, class_token, class_token + key) +
                          (bias ? data_at(bias, class_token + key, 0) : 0);
        double log_total = log_sum_exp(logits, tokens);
        for (int key = 0; key < tokens; key++)
            mean[key] += exp(logits[key] - log_total) / op->heads;
    }
    for (int key = 1; key < tokens; key++)
        set_data(out, row_count(out, image) + key - 1, 0, mean[key]);
}

void reference_class_attention_forward(const Op *op, int images) {
    threads_for(images, image_forward, op);
}

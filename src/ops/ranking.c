#include "base/rank.h"
#include "ops/passes.h"

void reference_rank_forward(const Op *op, int images) {
    const int patches = op->in[0]->tokens;
    for (int image = 0; image < images; image++) {
        const float *scores = (const float *)op->in[0]->data + row_count(op->in[0], image);
        int32_t *tokens = (int32_t *)op->out[0]->data + row_count(op->out[0], image);
        tokens[0] = 0;
        rank_descending(scores, patches, tokens + 1);
        for (int i = 1; i <= patches; i++)
            tokens[i]++;
    }
}

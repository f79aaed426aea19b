/* What the reference and the CPU's kernel share of OP_DEAL. */
#ifndef PITH_OPS_DEAL_H
#define PITH_OPS_DEAL_H

#include "ops/op.h"

/* How many patches a token stands for. `sizes` may be NULL. */
static inline float token_size(const Tensor *sizes, int image, int token) {
    return sizes ? ((const float *)sizes->data)[tensor_count(sizes, image) + token] : 1;
}

/* One image's periphery. Its members count from 0, in order of rank. */
typedef struct {
    const int32_t *tokens; /* of the members */
    int members, seeds;
} Periphery;

static inline Periphery periphery_of(const Op *op, int image) {
    const Tensor *order = op->in[DEAL_IN_ORDER];
    const int kept = 1 + op->core;
    return (Periphery){(const int32_t *)order->data + tensor_count(order, image) + kept,
                       order->tokens - kept, op->out[DEAL_OUT_SIZES]->tokens - kept};
}

/* Writes one image's outputs, given the member that each member has joined; a seed's is itself. */
void deal_finish(const Op *op, int image, const int32_t *seed_of);

#endif

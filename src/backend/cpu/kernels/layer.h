/* The passes of one linear layer. Each takes what scratch it needs from its own copy of a carver,
 * which has room for layer_scratch bytes. */
#ifndef PITH_BACKEND_CPU_LAYER_H
#define PITH_BACKEND_CPU_LAYER_H

#include "backend/cpu/kernels/product.h"

#define layer_scratch ISA_NAME(layer_scratch)
#define layer_forward ISA_NAME(layer_forward)
#define layer_backward ISA_NAME(layer_backward)

typedef struct {
    const Cpu *cpu;
    const Parameter *weight, *bias;
} Layer;

size_t layer_scratch(Layer layer, const Op *op, int rows);

/* The product has all but what the layer supplies: its weights, and forward its bias. */
void layer_forward(Layer layer, Product product, Carver scratch);

/* The product's A is dY, and its output, if that has data, is dX. If `x` has data, dW += dY' X, and
 * likewise for the bias. */
void layer_backward(Layer layer, Product product, Matrix x, Carver scratch);

#endif

#include "backend/cpu/kernels/convolution.h"
#include "backend/cpu/kernels/kernels.h"

/* Sorting, pooling and the objectives cost next to nothing, and keep the reference. */
void ISA_NAME(install)(Backend *table) {
    table->kernels[OP_PATCHES] = patches_kernels;
    table->kernels[OP_LINEAR] = linear_kernels;
    table->kernels[OP_MLP] = mlp_kernels;
    table->kernels[OP_EMBED] = embed_kernels;
    table->kernels[OP_NORM] = norm_kernels;
    table->kernels[OP_ATTENTION] = attention_kernels;
    table->kernels[OP_GATHER] = gather_kernels;
    table->kernels[OP_CLASS_ATTENTION] = class_attention_kernels;
    table->kernels[OP_DEAL] = deal_kernels;
    table->kernels[OP_FOLD] = fold_kernels;
    table->kernels[OP_PIXELS] = pixels_kernels;
    table->kernels[OP_CONVOLUTION] = convolution_kernels;
    table->kernels[OP_RELU] = relu_kernels;
    table->kernels[OP_DROPOUT] = dropout_kernels;
    table->packed_bytes = weights_packed_bytes;
    table->pack = weights_pack;
    table->optimise = weights_optimise;
    table->ceiling = measure_ceiling;
}

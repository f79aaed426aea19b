/* The kernels of one instruction set. */
#ifndef PITH_BACKEND_CPU_KERNELS_H
#define PITH_BACKEND_CPU_KERNELS_H

#include "backend/cpu/kernels/quantise.h"

#define linear_kernels ISA_NAME(linear_kernels)
#define mlp_kernels ISA_NAME(mlp_kernels)
#define attention_kernels ISA_NAME(attention_kernels)
#define norm_kernels ISA_NAME(norm_kernels)
#define patches_kernels ISA_NAME(patches_kernels)
#define embed_kernels ISA_NAME(embed_kernels)
#define gather_kernels ISA_NAME(gather_kernels)
#define class_attention_kernels ISA_NAME(class_attention_kernels)
#define deal_kernels ISA_NAME(deal_kernels)
#define fold_kernels ISA_NAME(fold_kernels)
#define weights_packed_bytes ISA_NAME(weights_packed_bytes)
#define weights_pack ISA_NAME(weights_pack)
#define weights_optimise ISA_NAME(weights_optimise)
#define measure_ceiling ISA_NAME(measure_ceiling)

extern const Kernels linear_kernels, mlp_kernels, attention_kernels, norm_kernels, patches_kernels,
    embed_kernels, gather_kernels, class_attention_kernels, deal_kernels, fold_kernels;

/* A matrix W, [outputs, inputs], is packed as W' for the forward pass and as W for the backward. */
typedef struct {
    Panels forward, backward;
    ColumnScales scales; /* if it is quantised */
    size_t bytes;
} PackedWeight;

/* In fp32 that copy is a seventh of training's memory, and packing it anew costs 1% of its time. */
INLINE bool keeps_backward(const Parameter *weight) {
    return weight->backward && !(weight->trained && weight->packed_type == TYPE_F32);
}

INLINE ElementType forward_type(const Parameter *weight) {
    return weight->quantised ? TYPE_U8 : weight->packed_type;
}

INLINE PackedWeight packed_weight(const Parameter *weight) {
    Carver carver = {weight->packed, 0};
    PackedWeight packed = {0};
    packed.forward = carve_panels(&carver, forward_type(weight), weight->columns, weight->rows);
    if (weight->quantised) {
        packed.scales.scales = carve(&carver, (size_t)weight->rows * sizeof(float));
        packed.scales.offsets = carve(&carver, (size_t)weight->rows * sizeof(int32_t));
    }
    if (keeps_backward(weight))
        packed.backward = carve_panels(&carver, weight->packed_type, weight->rows, weight->columns);
    packed.bytes = carver.used;
    return packed;
}

INLINE Matrix values_of(const Parameter *weight) {
    return (Matrix){weight->value, TYPE_F32, weight->rows, weight->columns,
                    (size_t)weight->columns};
}

size_t weights_packed_bytes(const Backend *backend, const Parameter *weight);
void weights_pack(Backend *backend, const Parameter *parameters, int count);
void weights_optimise(Backend *backend, const Parameter *parameters, int count,
                      const OptimiserStep *step, float *norm);

double measure_ceiling(Backend *backend, pith_precision precision);

#endif

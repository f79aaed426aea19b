/* Rounding a linear layer's weights and input to bytes, with no calibration. */
#ifndef PITH_BACKEND_CPU_QUANTISE_H
#define PITH_BACKEND_CPU_QUANTISE_H

#include "backend/cpu/kernels/matrix.h"

#define quantise_inputs ISA_NAME(quantise_inputs)
#define quantise_weights ISA_NAME(quantise_weights)

/* What the inputs' BYTE_OFFSET adds to a sum is taken off when it is finished. Narrow sums start
 * that much below zero instead. */
#ifdef NARROW_SUMS
enum { WIDE_OFFSET = 0 };
#else
enum { WIDE_OFFSET = BYTE_OFFSET };
#endif

/* For each column of B: output = (sum + offset) * scale * the scale of A's row. */
typedef struct {
    float *scales;
    int32_t *offsets;
} ColumnScales;

/* Rows of bytes are whole cache lines. */
INLINE int quantised_depth(int elements) {
    return ROUND_UP(elements, LINE);
}

/* Each row gets its own scale. `spare` has room for two rows of `to` in fp32. */
void quantise_inputs(Matrix from, Matrix to, float *scales, float *spare);

/* Packs up to LANES rows of a weight matrix as the columns of B from `column`. */
void quantise_weights(Matrix from, Panels to, ColumnScales scales, int column);

#endif

/* Each operation as its definition reads: plain loops, sums in double, no saved or scratch memory.
 * The fast back ends are checked against these, and the CPU's keeps those that cost nothing. */
#ifndef PITH_OPS_REFERENCE_H
#define PITH_OPS_REFERENCE_H

#include "ops/op.h"

typedef void (*ReferencePass)(const Op *op, int images);

typedef struct {
    ReferencePass forward, backward; /* no backward for an operation without a gradient */
} ReferenceOp;

extern const ReferenceOp reference_ops[OP_KINDS];

/* As Backend.optimise, without the packing. Returns the gradient's norm. */
float reference_optimise(const Parameter *parameters, int count, const OptimiserStep *step);

#endif

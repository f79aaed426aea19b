/* A large product on the whole team, fused with what follows it. */
#ifndef PITH_BACKEND_CPU_PRODUCT_H
#define PITH_BACKEND_CPU_PRODUCT_H

#include "backend/cpu/kernels/quantise.h"

#define product_run ISA_NAME(product_run)
#define product_scratch ISA_NAME(product_scratch)

typedef enum {
    THEN_STORE,       /* out = A B + bias */
    THEN_GELU,        /* out = gelu(A B + bias); `slope`, if it has data, gets the derivative */
    THEN_TIMES_SLOPE, /* out = A B * slope */
    THEN_ADD,         /* out += A B */
} Then;

typedef struct Product {
    Matrix a;
    Panels b;
    Matrix unpacked; /* B, if `b` has no words. Its rows may end before the zeros that pad A's. */
    Then then;
    const float *bias; /* may be NULL */
    Matrix out, slope;

    /* Where A and B are bytes: what they stand for, by A's row and by B's column. */
    const float *a_scales;
    ColumnScales b_scales;

    /* Has only its shapes and its B, whose first blocks are prefetched. May be NULL. */
    const struct Product *following;
} Product;

void *product_scratch(const Cpu *cpu, Carver *carver);
void product_run(const Cpu *cpu, const Product *product, void *scratch);

#endif

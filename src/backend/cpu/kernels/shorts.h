/* Attention's operands as 16-bit integers, for int8 on CPUs that multiply those faster than floats
 * and have no bf16. Each keeps 12 bits beside the largest of its head, so it adds next to nothing
 * to the error of the bytes around it. */
#ifndef PITH_BACKEND_CPU_SHORTS_H
#define PITH_BACKEND_CPU_SHORTS_H

#include "backend/cpu/kernels/matrix.h"

#define round_rows ISA_NAME(round_rows)
#define round_transposed ISA_NAME(round_transposed)

enum { LARGEST_SHORT = 4095 };

/* Words of two 16-bit integers, rounded from these times a factor. */
INLINE Vec vec_pair_shorts(Vec low, Vec high, Vec factor) {
    const Vec round = vec_splat(0x1.8p23F); /* leaves an integer in the low bits */
    return (Vec)(((Bits)vec_fma(low, factor, round) & 0xFFFF) | (Bits)vec_fma(high, factor, round)
                                                                    << 16);
}

/* Both round fp32 to a carved matrix of TYPE_I16, and return what 1 stands for there: NaN if an
 * element is not finite. The product of two rounded rows fits in 32 bits. */

/* Reorders each row, in the same way for all of one width. */
float round_rows(Matrix from, Matrix to);

/* `spare` is carved for fp32, with half the rows of `from`. */
float round_transposed(Matrix from, Matrix spare, Matrix to);

#endif

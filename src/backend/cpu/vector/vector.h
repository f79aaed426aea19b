/* The vectors that every kernel is written against. A kernel's file is compiled once for each
 * instruction set, with ISA naming it and ISA_HEADER supplying:
 *
 *   Vec, Bits        LANES floats, and as many 32-bit words; C's operators work on both
 *   TILE_VECTORS     how many vectors wide a product's tile of registers is
 *   vec_splat, vec_fma, vec_sqrt
 *   vec_accumulate   vec_fma that keeps the sum in its register; given the choice, compilers
 *                    move a full tile's sums about, and spill them
 *   vec_max          gives its second argument if either is NaN
 *   vec_choose       lane i from `set` if bit i of `lanes` is 1, else from `clear`
 *   vec_load_halves  LANES 16-bit numbers, widened with zeros
 *   vec_transpose    of LANES vectors */
#ifndef PITH_BACKEND_CPU_VECTOR_H
#define PITH_BACKEND_CPU_VECTOR_H

#include "base/element.h"
#include "base/numbers.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* Gives each compilation of a shared function its own name. */
#define ISA_NAME(name) ISA_JOIN(ISA, name)
#define ISA_JOIN(isa, name) ISA_PASTE(isa, name)
#define ISA_PASTE(isa, name) isa##_##name

#include ISA_HEADER

#ifndef NATIVE_BF16
/* Too slow to offer, but with these the bf16 kernels are tested on every machine. */
INLINE void vec_store_bf16(uint16_t *to, Vec value) {
    for (int lane = 0; lane < LANES; lane++)
        to[lane] = bf16_from_float(value[lane]);
}

/* Each lane holds two bf16 numbers. Adds both products. */
INLINE Vec vec_dot_bf16(Vec a, Vec b, Vec sum) {
    sum = vec_fma((Vec)((Bits)a << 16), (Vec)((Bits)b << 16), sum);
    return vec_fma((Vec)((Bits)a & 0xFFFF0000U), (Vec)((Bits)b & 0xFFFF0000U), sum);
}
#endif

typedef float LooseVec __attribute__((vector_size(sizeof(Vec)), aligned(1), may_alias));

INLINE Vec vec_load(const void *from) {
    return *(const LooseVec *)from;
}

INLINE void vec_store(void *to, Vec value) {
    *(LooseVec *)to = value;
}

/* For arrays of TYPE_F32 or TYPE_BF16. */
INLINE Vec vec_get(const void *array, ElementType type, size_t index) {
    return type == TYPE_BF16 ? (Vec)(vec_load_halves((const uint16_t *)array + index) << 16)
                             : vec_load((const float *)array + index);
}

INLINE void vec_set(void *array, ElementType type, size_t index, Vec value) {
    if (type == TYPE_BF16)
        vec_store_bf16((uint16_t *)array + index, value);
    else
        vec_store((float *)array + index, value);
}

/* The same where only `left` elements remain in the row; the lanes past them read as zero. */
INLINE Vec vec_get_some(const void *array, ElementType type, size_t index, int left) {
    if (__builtin_expect(left >= LANES, 1))
        return vec_get(array, type, index);
    float lanes[LANES] = {0};
    for (int lane = 0; lane < left; lane++)
        lanes[lane] = element_get(array, type, index + (size_t)lane);
    return vec_load(lanes);
}

INLINE void vec_set_some(void *array, ElementType type, size_t index, int left, Vec value) {
    if (__builtin_expect(left >= LANES, 1)) {
        vec_set(array, type, index, value);
        return;
    }
    float lanes[LANES];
    vec_store(lanes, value);
    for (int lane = 0; lane < left; lane++)
        element_set(array, type, index + (size_t)lane, lanes[lane]);
}

INLINE void vec_add_to(float *to, Vec value) {
    vec_store(to, vec_load(to) + value);
}

INLINE Vec vec_abs(Vec value) {
    return (Vec)((Bits)value & 0x7FFFFFFFU);
}

INLINE float vec_sum(Vec value) {
    float lanes[LANES];
    vec_store(lanes, value);
    UNROLL for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLL for (int lane = 0; lane < half; lane++) {
            lanes[lane] += lanes[lane + half];
        }
    }
    return lanes[0];
}

INLINE float vec_largest(Vec value) {
    float lanes[LANES];
    vec_store(lanes, value);
    UNROLL for (int half = LANES / 2; half > 0; half /= 2) {
        UNROLL for (int lane = 0; lane < half; lane++) {
            lanes[lane] = MAX(lanes[lane], lanes[lane + half]);
        }
    }
    return lanes[0];
}

#endif

/* The vectors that every kernel is written against. A kernel's file is compiled once for each
 * instruction set, with ISA naming it and ISA_HEADER supplying:
 *
 *   Vec, Bits            LANES floats, and as many 32-bit words; C's operators work on both
 *   TILE_ROWS, TILE_VECTORS   the sums that a product keeps in registers
 *   vec_splat, vec_fma, vec_sqrt, vec_floor
 *   vec_accumulate       vec_fma that keeps the sum in its register; given the choice, compilers
 *                        move a full tile's sums about, and spill them
 *   vec_max, vec_min     give their second argument if it is NaN
 *   vec_choose           lane i from `set` if bit i of `lanes` is 1, else from `clear`
 *   vec_load_halves      LANES 16-bit numbers, widened with zeros
 *   vec_store_low_bytes  the low byte of each word of four vectors
 *   vec_dot_bytes        adds the four products of a lane's bytes to its integer sum. Those of `b`
 *                        are signed, and those of `a` are signed numbers plus BYTE_OFFSET
 *   vec_transpose        of LANES vectors
 *
 * It may also define:
 *
 *   NATIVE_BF16, NATIVE_POWERS, NATIVE_SHORTS   it has its own of the functions under those names
 *   NARROW_SUMS          vec_dot_bytes keeps two sums of 16 bits, which vec_widen_sums adds up.
 *                        A dot of integers is vec_multiply_pairs and then vec_add_pairs
 *   MATRIX_UNIT          it multiplies bf16 and bytes with the unit_ macros of amx.h */
#ifndef PITH_BACKEND_CPU_VECTOR_H
#define PITH_BACKEND_CPU_VECTOR_H

#include "base/element.h"
#include "base/numbers.h"

#ifdef FOR_TESTS /* quick to compile */
#define INLINE static inline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* Gives each compilation of a shared function its own name. */
#define ISA_NAME(name) ISA_JOIN(ISA, name)
#define ISA_JOIN(isa, name) ISA_PASTE(isa, name)
#define ISA_PASTE(isa, name) isa##_##name

#include ISA_HEADER

typedef int32_t Ints __attribute__((vector_size(sizeof(Vec))));

#ifndef NATIVE_POWERS
INLINE Vec vec_fraction(Vec a) {
    return a - vec_floor(a);
}

/* a * 2^floor(exponent), where that power is a normal number. */
INLINE Vec vec_scale(Vec a, Vec exponent) {
    return a * (Vec)((Bits)(vec_floor(exponent) + (0x1.8p23F + 127)) << 23);
}
#endif

#ifndef NATIVE_BF16
/* Too slow to offer, but with these the bf16 kernels are tested on every machine. */
INLINE void vec_store_bf16(uint16_t *to, Vec value) {
    for (int lane = 0; lane < LANES; lane++)
        to[lane] = bf16_from_float(value[lane]);
}

INLINE void vec_store_two_bf16(uint16_t *to, Vec first, Vec second) {
    vec_store_bf16(to, first);
    vec_store_bf16(to + LANES, second);
}

/* Words of two bf16 numbers. */
INLINE Vec vec_pair_bf16(Vec low, Vec high) {
    Bits words = {0};
    for (int lane = 0; lane < LANES; lane++)
        words[lane] = bf16_from_float(low[lane]) | (uint32_t)bf16_from_float(high[lane]) << 16;
    return (Vec)words;
}

/* Adds both products of such words. */
INLINE Vec vec_dot_bf16(Vec a, Vec b, Vec sum) {
    sum = vec_fma((Vec)((Bits)a << 16), (Vec)((Bits)b << 16), sum);
    return vec_fma((Vec)((Bits)a & 0xFFFF0000U), (Vec)((Bits)b & 0xFFFF0000U), sum);
}
#endif

#ifndef NATIVE_SHORTS
/* Adds both products of words of two 16-bit integers to an integer sum. For the tests, too. */
INLINE Vec vec_dot_shorts(Vec a, Vec b, Vec sum) {
    const Ints low = ((Ints)((Bits)a << 16) >> 16) * ((Ints)((Bits)b << 16) >> 16);
    return (Vec)((Bits)sum + (Bits)low + (Bits)(((Ints)a >> 16) * ((Ints)b >> 16)));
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

INLINE void vec_set_two(void *array, ElementType type, size_t index, Vec first, Vec second) {
    if (type == TYPE_BF16) {
        vec_store_two_bf16((uint16_t *)array + index, first, second);
    } else {
        vec_store((float *)array + index, first);
        vec_store((float *)array + index + LANES, second);
    }
}

/* As vec_get and vec_set where only `left` elements remain in the row; the lanes past them read as
 * zero. */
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

INLINE Bits vec_lane_numbers(void) {
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (Bits)vec_load(numbers);
}

/* Lane i takes the value of lane i ^ distance, for a constant power of two. */
INLINE Vec vec_swap(Vec value, int distance) {
#ifdef __clang__
    Vec swapped = value;
    for (int lane = 0; lane < LANES; lane++)
        swapped[lane] = value[lane ^ distance];
    return swapped;
#else
    return __builtin_shuffle(value, vec_lane_numbers() ^ (uint32_t)distance);
#endif
}

INLINE float vec_sum(Vec value) {
    UNROLL for (int distance = LANES / 2; distance > 0; distance /= 2) {
        value += vec_swap(value, distance);
    }
    return value[0];
}

INLINE float vec_largest(Vec value) {
    UNROLL for (int distance = LANES / 2; distance > 0; distance /= 2) {
        value = vec_max(value, vec_swap(value, distance));
    }
    return value[0];
}

#endif

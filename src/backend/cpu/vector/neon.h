/* Arm's NEON: 32 registers of 4 floats. Only runs in int8 reach the dot product of Armv8.2, so the
 * same code serves the CPUs that lack it. */
#include <arm_neon.h>

enum { LANES = 4, TILE_ROWS = 6, TILE_VECTORS = 4, BYTE_OFFSET = 0 };
typedef float Vec __attribute__((vector_size(16)));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

INLINE Vec vec_splat(float value) {
    return vdupq_n_f32(value);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return vfmaq_f32(c, a, b);
}

INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    __asm__ volatile("fmla %0.4s, %1.4s, %2.4s" : "+w"(sum) : "w"(a), "w"(b));
    return sum;
}

INLINE Vec vec_max(Vec a, Vec b) {
    return vmaxq_f32(a, b);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return vminq_f32(a, b);
}

INLINE Vec vec_floor(Vec a) {
    return vrndmq_f32(a);
}

INLINE Vec vec_sqrt(Vec a) {
    return vsqrtq_f32(a);
}

INLINE Vec vec_choose(uint32_t lanes, Vec set, Vec clear) {
    return vbslq_f32(vtstq_u32(vdupq_n_u32(lanes), (Bits){1, 2, 4, 8}), set, clear);
}

INLINE Bits vec_load_halves(const uint16_t *from) {
    return vmovl_u16(vld1_u16(from));
}

INLINE void vec_store_low_bytes(uint8_t *to, const Bits words[4]) {
    uint16x8_t first = vuzp1q_u16((uint16x8_t)words[0], (uint16x8_t)words[1]);
    uint16x8_t second = vuzp1q_u16((uint16x8_t)words[2], (uint16x8_t)words[3]);
    vst1q_u8(to, vuzp1q_u8((uint8x16_t)first, (uint8x16_t)second));
}

INLINE Vec vec_dot_bytes(Vec a, Vec b, Vec sum) {
    __asm__ volatile(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
                     : "+w"(sum)
                     : "w"(a), "w"(b));
    return sum;
}

/* Two perfect shuffles of the 16 elements swap the bits of row and column. */
INLINE void vec_transpose(Vec rows[LANES]) {
    UNROLL for (int round = 0; round < 2; round++) {
        const Vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
        rows[0] = vzip1q_f32(a, c);
        rows[1] = vzip2q_f32(a, c);
        rows[2] = vzip1q_f32(b, d);
        rows[3] = vzip2q_f32(b, d);
    }
}

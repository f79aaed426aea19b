/* Any CPU: the compiler's own vectors. */
#include <math.h>

#ifndef MATRIX_UNIT
enum { LANES = 4, TILE_ROWS = 6, TILE_VECTORS = 2, BYTE_OFFSET = 0 };
#endif
typedef float Vec __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

#define EACH_LANE UNROLL for (int lane = 0; lane < LANES; lane++)

INLINE Vec vec_splat(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (Vec)((Bits){0} + bits);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}

#define vec_accumulate vec_fma

INLINE Vec vec_blend(Bits where, Vec set, Vec clear) {
    return (Vec)((where & (Bits)set) | (~where & (Bits)clear));
}

INLINE Vec vec_max(Vec a, Vec b) {
    return vec_blend((Bits)(a > b), a, b);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return vec_blend((Bits)(a < b), a, b);
}

/* Below 2^22 in magnitude. */
INLINE Vec vec_floor(Vec a) {
    Vec nearest = a + 0x1.8p23F - 0x1.8p23F;
    return vec_blend((Bits)(nearest > a), nearest - 1, nearest);
}

INLINE Vec vec_sqrt(Vec a) {
    EACH_LANE {
        a[lane] = sqrtf(a[lane]);
    }
    return a;
}

INLINE Vec vec_choose(uint32_t lanes, Vec set, Vec clear) {
    Bits own = {0};
    EACH_LANE {
        own[lane] = 1U << lane;
    }
    return vec_blend((Bits)((lanes & own) != 0), set, clear);
}

INLINE Bits vec_load_halves(const uint16_t *from) {
    Bits words = {0};
    EACH_LANE {
        words[lane] = from[lane];
    }
    return words;
}

INLINE void vec_store_low_bytes(uint8_t *to, const Bits words[4]) {
    for (int i = 0; i < 4 * LANES; i++)
        to[i] = (uint8_t)words[i / LANES][i % LANES];
}

INLINE Vec vec_dot_bytes(Vec a, Vec b, Vec sum) {
    typedef int32_t Signed __attribute__((vector_size(sizeof(Vec))));
    UNROLL for (int shift = 0; shift < 32; shift += 8) {
        Signed product = ((Signed)((Bits)a << shift) >> 24) * ((Signed)((Bits)b << shift) >> 24);
        sum = (Vec)((Bits)sum + (Bits)product);
    }
    return sum;
}

INLINE void vec_transpose(Vec rows[LANES]) {
    Vec before[LANES];
    memcpy(before, rows, sizeof before);
    UNROLL for (int row = 0; row < LANES; row++) {
        EACH_LANE {
            rows[row][lane] = before[lane][row];
        }
    }
}

/* Any CPU: the compiler's own vectors of 4 floats. */
#include <math.h>

enum { LANES = 4, TILE_VECTORS = 2 };
typedef float Vec __attribute__((vector_size(16)));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

INLINE Vec vec_splat(float value) {
    return (Vec){value, value, value, value};
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}

#define vec_accumulate vec_fma

INLINE Vec vec_max(Vec a, Vec b) {
    Bits first = (Bits)(a > b);
    return (Vec)((first & (Bits)a) | (~first & (Bits)b));
}

INLINE Vec vec_sqrt(Vec a) {
    return (Vec){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

INLINE Vec vec_choose(uint32_t lanes, Vec set, Vec clear) {
    Bits chosen = (Bits)((lanes & (Bits){1, 2, 4, 8}) != 0);
    return (Vec)((chosen & (Bits)set) | (~chosen & (Bits)clear));
}

INLINE Bits vec_load_halves(const uint16_t *from) {
    return (Bits){from[0], from[1], from[2], from[3]};
}

INLINE void vec_transpose(Vec rows[LANES]) {
    const Vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    UNROLL for (int i = 0; i < LANES; i++) {
        rows[i] = (Vec){a[i], b[i], c[i], d[i]};
    }
}

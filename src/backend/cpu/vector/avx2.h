/* AVX2 with FMA: 16 registers of 8 floats. It has no bf16 instructions. */
#include <immintrin.h>

enum { LANES = 8, TILE_VECTORS = 2 };
typedef float Vec __attribute__((vector_size(32)));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

INLINE Vec vec_splat(float value) {
    return _mm256_set1_ps(value);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm256_max_ps(a, b);
}

INLINE Vec vec_sqrt(Vec a) {
    return _mm256_sqrt_ps(a);
}

INLINE Vec vec_choose(uint32_t lanes, Vec set, Vec clear) {
    Bits signs = (Bits)_mm256_set1_epi32((int)lanes) << (Bits){31, 30, 29, 28, 27, 26, 25, 24};
    return _mm256_blendv_ps(clear, set, (Vec)signs);
}

INLINE Bits vec_load_halves(const uint16_t *from) {
    return (Bits)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
}

INLINE void vec_transpose(Vec rows[LANES]) {
    Vec pairs[LANES], quads[LANES];
    UNROLL for (int i = 0; i < LANES; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLL for (int i = 0; i < LANES; i += 2) {
        int first = i / 4 * 4 + i % 4 / 2;
        quads[i] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xEE);
    }
    UNROLL for (int i = 0; i < LANES / 2; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

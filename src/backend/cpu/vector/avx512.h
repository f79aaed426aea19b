/* AVX-512: 32 registers of 16 floats. Only runs in bf16 or int8 reach the instructions for those,
 * so the same code serves the CPUs that lack them. */
#include <immintrin.h>

#define NATIVE_BF16
#define NATIVE_POWERS
#define NATIVE_SHORTS

enum { LANES = 16 };
#ifndef MATRIX_UNIT
enum { TILE_ROWS = 6, TILE_VECTORS = 4, BYTE_OFFSET = 128 };
#endif

typedef float Vec __attribute__((vector_size(64)));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

INLINE Vec vec_splat(float value) {
    return _mm512_set1_ps(value);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE Vec vec_accumulate(Vec a, Vec b, Vec sum) {
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm512_max_ps(a, b);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm512_min_ps(a, b);
}

INLINE Vec vec_fraction(Vec a) {
    return _mm512_reduce_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

INLINE Vec vec_scale(Vec a, Vec exponent) {
    return _mm512_scalef_ps(a, exponent);
}

INLINE Vec vec_sqrt(Vec a) {
    return _mm512_sqrt_ps(a);
}

INLINE Vec vec_choose(uint32_t lanes, Vec set, Vec clear) {
    return _mm512_mask_blend_ps((__mmask16)lanes, clear, set);
}

INLINE Bits vec_load_halves(const uint16_t *from) {
    return (Bits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
}

INLINE void vec_store_bf16(uint16_t *to, Vec value) {
    _mm256_storeu_si256((__m256i *)to, (__m256i)_mm512_cvtneps_pbh(value));
}

INLINE void vec_store_two_bf16(uint16_t *to, Vec first, Vec second) {
    _mm512_storeu_si512(to, (__m512i)_mm512_cvtne2ps_pbh(second, first));
}

INLINE Vec vec_pair_bf16(Vec low, Vec high) {
    const Bits zip =
        (Bits){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10001 + 0x100000;
    return (Vec)_mm512_permutexvar_epi16((__m512i)zip, (__m512i)_mm512_cvtne2ps_pbh(high, low));
}

INLINE Vec vec_dot_bf16(Vec a, Vec b, Vec sum) {
    __asm__ volatile("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

INLINE void vec_store_low_bytes(uint8_t *to, const Bits words[4]) {
    UNROLL for (int i = 0; i < 4; i++) {
        _mm_storeu_si128((__m128i *)to + i, _mm512_cvtepi32_epi8((__m512i)words[i]));
    }
}

INLINE Vec vec_dot_bytes(Vec a, Vec b, Vec sum) {
    __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

INLINE Vec vec_dot_shorts(Vec a, Vec b, Vec sum) {
    __asm__ volatile("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

/* Four perfect shuffles of the 256 elements swap the bits of row and column. */
INLINE void vec_transpose(Vec rows[LANES]) {
    const Bits low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, high = low + 8;
    UNROLL for (int round = 0; round < 4; round++) {
        Vec zipped[LANES];
        UNROLL for (int i = 0; i < LANES; i++) {
            zipped[i] =
                _mm512_permutex2var_ps(rows[i / 2], (__m512i)(i % 2 ? high : low), rows[i / 2 + 8]);
        }
        UNROLL for (int i = 0; i < LANES; i++) {
            rows[i] = zipped[i];
        }
    }
}

/* AVX2 with FMA: 16 registers of 8 floats. It has no bf16 instructions. AVX-VNNI adds some for
 * integers. */
#include <immintrin.h>

#define NATIVE_SHORTS

enum { LANES = 8, TILE_ROWS = 6, TILE_VECTORS = 2, BYTE_OFFSET = 128 };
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

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm256_min_ps(a, b);
}

INLINE Vec vec_floor(Vec a) {
    return _mm256_floor_ps(a);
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

INLINE void vec_store_low_bytes(uint8_t *to, const Bits words[4]) {
    __m256i halves[2];
    UNROLL for (int i = 0; i < 2; i++) {
        halves[i] =
            _mm256_packus_epi32((__m256i)(words[2 * i] & 0xFF), (__m256i)(words[2 * i + 1] & 0xFF));
    }
    const Bits bytes = (Bits)_mm256_packus_epi16(halves[0], halves[1]);
    _mm256_storeu_si256((__m256i *)to,
                        (__m256i)__builtin_shufflevector(bytes, bytes, 0, 4, 1, 5, 2, 6, 3, 7));
}

#ifdef __AVXVNNI__
INLINE Vec vec_dot_bytes(Vec a, Vec b, Vec sum) {
    __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

INLINE Vec vec_dot_shorts(Vec a, Vec b, Vec sum) {
    __asm__ volatile("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}
#else
#define NARROW_SUMS

INLINE Vec vec_multiply_pairs(ElementType type, Vec a, Vec b) {
    Vec pairs;
    if (type == TYPE_U8)
        __asm__ volatile("vpmaddubsw %2, %1, %0" : "=x"(pairs) : "x"(a), "x"(b));
    else
        __asm__ volatile("vpmaddwd %2, %1, %0" : "=x"(pairs) : "x"(a), "x"(b));
    return pairs;
}

INLINE Vec vec_add_pairs(ElementType type, Vec pairs, Vec sum) {
    if (type == TYPE_U8)
        __asm__ volatile("vpaddw %2, %1, %0" : "=x"(sum) : "x"(sum), "x"(pairs));
    else
        __asm__ volatile("vpaddd %1, %0, %0" : "+x"(sum) : "x"(pairs));
    return sum;
}

INLINE Vec vec_dot_bytes(Vec a, Vec b, Vec sum) {
    return vec_add_pairs(TYPE_U8, vec_multiply_pairs(TYPE_U8, a, b), sum);
}

INLINE Vec vec_dot_shorts(Vec a, Vec b, Vec sum) {
    return vec_add_pairs(TYPE_I16, vec_multiply_pairs(TYPE_I16, a, b), sum);
}

INLINE Bits vec_widen_sums(Vec sums) {
    return (Bits)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1));
}
#endif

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

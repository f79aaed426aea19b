/* AVX-512 with Intel's AMX: eight registers of 16 rows by 16 words. A register's number is part of
 * the instruction, so these are macros. GCC's own do not say that they touch memory. */
#define MATRIX_UNIT

enum { TILE_ROWS = 8, TILE_VECTORS = 2, BYTE_OFFSET = 0 };

#include "backend/cpu/vector/avx512.h"

/* A thread holds the registers between these two. */
INLINE void unit_begin(void) {
    static const struct {
        uint8_t palette, first_row, reserved[14];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {.palette = 1,
                .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                .rows = {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
}

INLINE void unit_end(void) {
    __asm__ volatile("tilerelease");
}

#define UNIT_ACCESS(name, operands, at, stride)                                                    \
    __asm__ volatile(#name " " operands : : "r"(at), "r"((size_t)(stride)) : "memory")

/* Strides are in bytes. What is streamed leaves the first-level cache to the rest. */
#define unit_load(to, at, stride) UNIT_ACCESS(tileloadd, "(%0,%1,1), %%tmm" #to, at, stride)
#define unit_stream(to, at, stride) UNIT_ACCESS(tileloaddt1, "(%0,%1,1), %%tmm" #to, at, stride)
#define unit_store(from, at, stride)                                                               \
    UNIT_ACCESS(tilestored, "%%tmm" #from ", (%0,%1,1)", at, stride)
#define unit_zero(to) __asm__ volatile("tilezero %%tmm" #to : :)

/* sums += a b, where row i of `b` has the words that go with word i of each row of `a`. */
#define unit_dot_bf16(sums, a, b)                                                                  \
    __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)
#define unit_dot_bytes(sums, a, b)                                                                 \
    __asm__ volatile("tdpbssd %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)

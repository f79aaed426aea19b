/* amx.h in plain C, so that every machine tests the code for matrix units and for 16 lanes. */
#define MATRIX_UNIT

enum { LANES = 16, TILE_ROWS = 8, TILE_VECTORS = 2, BYTE_OFFSET = 0 };

#include "backend/cpu/vector/portable.h"

typedef struct {
    Vec rows[LANES];
} UnitRegister;

INLINE UnitRegister *unit_register(int number) {
    static _Thread_local UnitRegister registers[8];
    return &registers[number];
}

INLINE void unit_begin(void) {}
INLINE void unit_end(void) {}

INLINE void unit_load(int to, const void *at, size_t stride) {
    for (size_t row = 0; row < LANES; row++)
        memcpy(&unit_register(to)->rows[row], (const char *)at + row * stride, sizeof(Vec));
}

#define unit_stream unit_load

INLINE void unit_store(int from, void *at, size_t stride) {
    for (size_t row = 0; row < LANES; row++)
        memcpy((char *)at + row * stride, &unit_register(from)->rows[row], sizeof(Vec));
}

INLINE void unit_zero(int to) {
    *unit_register(to) = (UnitRegister){0};
}

/* These touch no memory of the kernels', and would be most of a sanitized test's time. */
#define IN_REGISTERS __attribute__((no_sanitize("address", "undefined"), unused)) static

IN_REGISTERS void unit_dot_bf16(int sums, int a, int b) {
    float to[LANES][LANES], left_numbers[LANES][2 * LANES], right[2 * LANES][LANES];
    uint16_t left[LANES][2 * LANES], words[LANES][LANES][2];
    memcpy(to, unit_register(sums), sizeof to);
    memcpy(left, unit_register(a), sizeof left);
    memcpy(words, unit_register(b), sizeof words);
    for (int k = 0; k < 2 * LANES; k++)
        for (int j = 0; j < LANES; j++) {
            left_numbers[j][k] = bf16_to_float(left[j][k]);
            right[k][j] = bf16_to_float(words[k / 2][j][k % 2]);
        }
    for (int i = 0; i < LANES; i++)
        for (int k = 0; k < 2 * LANES; k++)
            for (int j = 0; j < LANES; j++)
                to[i][j] += left_numbers[i][k] * right[k][j];
    memcpy(unit_register(sums), to, sizeof to);
}

IN_REGISTERS void unit_dot_bytes(int sums, int a, int b) {
    int32_t to[LANES][LANES];
    int8_t left[LANES][4 * LANES], words[LANES][LANES][4], right[LANES][4 * LANES];
    memcpy(to, unit_register(sums), sizeof to);
    memcpy(left, unit_register(a), sizeof left);
    memcpy(words, unit_register(b), sizeof words);
    for (int word = 0; word < LANES; word++)
        for (int j = 0; j < LANES; j++)
            memcpy(&right[j][4 * word], words[word][j], 4);
    for (int i = 0; i < LANES; i++)
        for (int j = 0; j < LANES; j++)
            for (int k = 0; k < 4 * LANES; k++)
                to[i][j] += left[i][k] * right[j][k];
    memcpy(unit_register(sums), to, sizeof to);
}

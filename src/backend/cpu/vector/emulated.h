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

INLINE void unit_dot(Vec (*dot)(Vec, Vec, Vec), int sums, int a, int b) {
    Vec *to = unit_register(sums)->rows;
    const Vec *left = unit_register(a)->rows, *right = unit_register(b)->rows;
    for (int row = 0; row < LANES; row++)
        for (int word = 0; word < LANES; word++)
            to[row] = dot((Vec)((Bits){0} + ((Bits)left[row])[word]), right[word], to[row]);
}

#define unit_dot_bf16(sums, a, b) unit_dot(vec_dot_bf16, sums, a, b)
#define unit_dot_bytes(sums, a, b) unit_dot(vec_dot_bytes, sums, a, b)

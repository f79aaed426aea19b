/* The types of a tensor's elements. */
#ifndef PITH_BASE_ELEMENT_H
#define PITH_BASE_ELEMENT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { TYPE_F32, TYPE_BF16, TYPE_I32, TYPE_U8, TYPE_I16 } ElementType;

static inline size_t element_bytes(ElementType type) {
    return type == TYPE_U8 ? 1 : type == TYPE_BF16 || type == TYPE_I16 ? 2 : 4;
}

static inline float bf16_to_float(uint16_t half) {
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to nearest, ties to even. */
static inline uint16_t bf16_from_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & 0x7FFFFFFFU) > 0x7F800000U)
        return 0x7FC0; /* rounding could turn a NaN into a number */
    return (uint16_t)((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

/* For arrays of TYPE_F32 or TYPE_BF16. */
static inline float element_get(const void *array, ElementType type, size_t index) {
    return type == TYPE_BF16 ? bf16_to_float(((const uint16_t *)array)[index])
                             : ((const float *)array)[index];
}

static inline void element_set(void *array, ElementType type, size_t index, float value) {
    if (type == TYPE_BF16)
        ((uint16_t *)array)[index] = bf16_from_float(value);
    else
        ((float *)array)[index] = value;
}

#endif

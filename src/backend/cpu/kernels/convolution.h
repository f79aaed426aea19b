/* The kernels of convolutional networks and MLPs. */
#ifndef PITH_BACKEND_CPU_CONVOLUTION_H
#define PITH_BACKEND_CPU_CONVOLUTION_H

#include "backend/cpu/kernels/matrix.h"
#include "ops/convolution.h"

#define convolution_kernels ISA_NAME(convolution_kernels)
#define pixels_kernels ISA_NAME(pixels_kernels)
#define relu_kernels ISA_NAME(relu_kernels)
#define dropout_kernels ISA_NAME(dropout_kernels)
#define convolution_backward ISA_NAME(convolution_backward)
#define convolution_backward_scratch ISA_NAME(convolution_backward_scratch)

extern const Kernels convolution_kernels, pixels_kernels, relu_kernels, dropout_kernels;

void convolution_backward(Backend *backend, const Op *op, int images);
size_t convolution_backward_scratch(const Op *op, int parts);

/* Hides where a pointer came from. Knowing that, GCC works out every offset of an inner loop ahead,
 * and then spills them all. */
INLINE const float *opaque(const float *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

/* With room for a whole vector at any element. */
INLINE void *carve_words(Carver *carver, size_t count) {
    return carve(carver, (count + LANES) * WORD);
}

/* The forward pass saves, for each window and output channel, the position that won. */
INLINE size_t winners_per_image(const Convolution *c) {
    return ROUND_UP((size_t)c->windows * (size_t)c->outputs + LANES, WORDS_PER_LINE);
}

INLINE uint32_t *winners_of(const Op *op, const Convolution *c, int image) {
    return (uint32_t *)op->saved + (size_t)image * winners_per_image(c);
}

/* Between planes and their flattened form. `from` is [rows, columns]. */
INLINE void swap_axes(const float *from, int rows, int columns, float *to) {
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            to[column * rows + row] = *from++;
}

#endif

/* A batch of images on its way to a device that resizes them, in the same bytes as image_resize.
 *
 * It travels as one parcel: a PackedImage for each, and at the offsets that those give, the taps
 * and the pixels that they read. */
#ifndef PITH_BACKEND_RESIZING_H
#define PITH_BACKEND_RESIZING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The taps of a pass lie as int32 rows with a column for each output pixel. */
enum { TAP_FIRST, TAP_COUNT, TAP_WEIGHTS };

typedef struct {
    size_t pixels;
    int height, width;
    bool is_resized;     /* by the host, and then it has no taps */
    bool down_first;     /* as in a ResizePlan */
    size_t down, across; /* the taps */
} PackedImage;

/* In the back end's memory. */
typedef struct Resizing {
    const uint8_t *parcel;
    uint8_t *between; /* for each image's first pass, at the offset of its pixels */
    uint8_t *pixels;  /* [images, height, width, 3] */
    int images, height, width;
    int fraction_bits; /* of the weights */
} Resizing;

#endif

/* Antialiased resizing that equals Pillow's Image.resize byte for byte. */
#ifndef PITH_IO_RESIZE_H
#define PITH_IO_RESIZE_H

#include "io/image.h"

typedef enum { FILTER_BILINEAR, FILTER_BICUBIC } Filter;

/* Along one axis, the span `from` to `to` is scaled to `size` pixels. Only `count` of those,
 * starting at `first`, are computed, so a crop of a long image costs no more than the crop. */
typedef struct {
    float from, to; /* within the image. Pillow rounds its box to floats too */
    int64_t size, first;
    int count;
    bool reversed;
} ResizeAxis;

/* Writes image_bytes(rows.count, columns.count) bytes. Safe on several threads at once. */
pith_status image_resize(const Image *image, Filter filter, ResizeAxis rows, ResizeAxis columns,
                         uint8_t *pixels);

#endif

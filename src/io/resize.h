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

/* Leaves 8 bits for a byte, and 2 for the sign and bicubic overshoot. */
enum { RESIZE_FRACTION_BITS = 22 };

/* One output pixel is a weighted sum of `count` input pixels, from `first` on. */
typedef struct {
    int first, count;
    int32_t *weights;
} Taps;

typedef struct {
    Taps *taps;
    int outputs, most_taps;
    int first, inputs; /* the input pixels that any of them reads */
} ResizePass;

/* Each pass rounds to bytes, so their order shows in the result. */
typedef struct {
    ResizePass down, across;
    bool down_first;
} ResizePlan;

/* The arithmetic of image_resize, for a device that does it itself. It lives in `arena`. */
pith_status resize_plan(Arena *arena, const Image *image, Filter filter, ResizeAxis rows,
                        ResizeAxis columns, ResizePlan *plan);

/* Writes image_bytes(rows.count, columns.count) bytes. Safe on several threads at once. */
pith_status image_resize(const Image *image, Filter filter, ResizeAxis rows, ResizeAxis columns,
                         uint8_t *pixels);

/* Keys's cubic convolution kernel. Pillow's has a = -0.5. */
double keys_cubic(double x, double a);

#endif

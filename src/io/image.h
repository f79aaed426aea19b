/* Images as a viewer shows them: upright, 8-bit RGB, over white. */
#ifndef PITH_IO_IMAGE_H
#define PITH_IO_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "pith/options.h"

/* A larger image is refused from its header. */
enum { MAX_IMAGE_PIXELS = 250 * 1000 * 1000, MAX_IMAGE_SIDE = 100 * 1000 };

/* Rows of RGB, top first, without padding. */
typedef struct {
    int height, width;
    uint8_t *pixels;
} Image;

static inline size_t image_bytes(int height, int width) {
    return (size_t)height * (size_t)width * 3;
}

pith_status image_create(int height, int width, Image *image);
void image_free(Image *image);

/* A part of an image, in pixels from its top left corner. */
typedef struct {
    double left, top, right, bottom;
} Box;

static inline Box image_box(const Image *image) {
    return (Box){0, 0, (double)image->width, (double)image->height};
}

/* Copies one byte a pixel into all three channels. `rgb` may begin where `grey` does. */
void grey_to_rgb(const uint8_t *grey, size_t pixels, uint8_t *rgb);

/* Of its size and pixels, so neither a file's name nor its metadata counts. */
uint64_t image_hash(const Image *image);

/* Tells the format by content. Safe on several threads at once. */
pith_status image_read(const char *path, Image *image);

/* Which picture was read from a file, and whose. */
typedef struct {
    int index, count; /* from 0; `count` may be 0 for a file of one */
    uint64_t patient; /* a hash of a DICOM file's patient ID, never to be shown or saved; or 0 */
} Frame;

pith_status image_read_frame(const char *path, Image *image, Frame *frame);

/* A notice, if there were several. */
void frame_report(const pith_monitor *monitor, const char *path, Frame frame);

/* Whether a file's name, or its name or content, claims an image format, even one that cannot be
 * read. */
bool is_image_name(const char *path);
bool is_image_file(const char *path);

/* The bytes of a file, in `arena`. */
pith_status image_encode_png(Arena *arena, const Image *image, uint8_t **bytes, size_t *size);
pith_status image_encode_jpeg(Arena *arena, const Image *image, uint8_t **bytes, size_t *size);

pith_status image_write_png(const Image *image, const char *path);

#endif

/* Images as a viewer shows them: upright, 8-bit RGB, over white. */
#ifndef PITH_IO_IMAGE_H
#define PITH_IO_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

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

/* Tells the format by content. Safe on several threads at once. */
pith_status image_read(const char *path, Image *image);

#endif

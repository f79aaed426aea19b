/* The part of an image that someone marked: a lesion, or where a reader looked. */
#ifndef PITH_DATA_REGION_H
#define PITH_DATA_REGION_H

#include "io/image.h"

/* `Region region = {0};` marks nothing. It has the size of its image. */
typedef struct {
    int height, width;
    uint8_t *inside; /* 0 or 1 for each pixel */
} Region;

typedef struct {
    double x, y, radius; /* in pixels of the image, from its top left corner */
} Circle;

/* These add to a region, and allocate an empty one at the size of `image`. */

/* Takes the pixels of a mask or heat map that have at least half of its highest value. */
pith_status region_add_mask(Arena *arena, const char *path, const Image *image, Region *region);

/* Its centre must lie within the image. */
pith_status region_add_circle(Arena *arena, Circle circle, const Image *image, Region *region);

#endif

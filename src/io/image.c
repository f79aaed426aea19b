#include "io/image.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/arena.h"

pith_status image_create(int height, int width, Image *image) {
    *image = (Image){height, width, malloc(image_bytes(height, width))};
    if (!image->pixels)
        return FAIL(PITH_NO_MEMORY,
                    "out of memory for an image of %d x %d pixels; close other programs", width,
                    height);
    use_huge_pages(image->pixels, image_bytes(height, width));
    return PITH_OK;
}

void image_free(Image *image) {
    free(image->pixels);
    *image = (Image){0};
}

void grey_to_rgb(const uint8_t *grey, size_t pixels, uint8_t *rgb) {
    for (size_t i = pixels; i-- > 0;)
        memset(rgb + 3 * i, grey[i], 3);
}

uint64_t image_hash(const Image *image) {
    return XXH3_64bits_withSeed(image->pixels, image_bytes(image->height, image->width),
                                (uint64_t)image->height << 32 | (uint64_t)image->width);
}

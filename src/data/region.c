#include "data/region.h"

#include <math.h>

#include "base/numbers.h"

/* A mask whose values stay below this numbers its objects, and each of them counts. */
enum { FEWEST_SHADES = 32 };

/* By how much a mask's proportions may differ from its image's, for rounding. */
static const double MOST_DISTORTION = 0.02;

static pith_status allocate(Arena *arena, const Image *image, Region *region) {
    if (region->inside)
        return PITH_OK;
    *region = (Region){.height = image->height, .width = image->width};
    TRY_NEW(arena, region->inside, (size_t)image->height * (size_t)image->width);
    return PITH_OK;
}

/* The brightest channel, so that a mask may be of any colour. */
static int value_at(const Image *mask, int64_t y, int64_t x) {
    const uint8_t *pixel = mask->pixels + 3 * (y * mask->width + x);
    return MAX(MAX(pixel[0], pixel[1]), pixel[2]);
}

static pith_status check_mask(const char *path, const Image *mask, const Image *image, int peak) {
    double stretch = (double)mask->width * image->height / mask->height / image->width;
    if (fabs(stretch - 1) > MOST_DISTORTION)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it is %d x %d pixels and its image %d x %d; give a mask of the same shape",
                    path, mask->width, mask->height, image->width, image->height);
    for (int corner = 0; corner < 4; corner++)
        if (value_at(mask, corner / 2 * (mask->height - 1), corner % 2 * (mask->width - 1)) <=
            peak / 4)
            return PITH_OK;
    return FAIL(PITH_BAD_INPUT,
                "%s: its background is not dark; give masks and heat maps as bright on black",
                path);
}

static pith_status add_decoded(Arena *arena, const char *path, const Image *mask,
                               const Image *image, Region *region) {
    int peak = 0;
    for (size_t i = 0; i < image_bytes(mask->height, mask->width); i++)
        peak = MAX(peak, mask->pixels[i]);
    if (peak == 0)
        return PITH_OK;
    TRY(check_mask(path, mask, image, peak));
    TRY(allocate(arena, image, region));
    int least = peak < FEWEST_SHADES ? 1 : CEIL_DIV(peak, 2);
    uint8_t *inside = region->inside;
    for (int64_t y = 0; y < region->height; y++) {
        int64_t row = (2 * y + 1) * mask->height / (2 * region->height);
        for (int64_t x = 0; x < region->width; x++)
            *inside++ |=
                value_at(mask, row, (2 * x + 1) * mask->width / (2 * region->width)) >= least;
    }
    return PITH_OK;
}

pith_status region_add_mask(Arena *arena, const char *path, const Image *image, Region *region) {
    Image mask;
    TRY(image_read(path, &mask));
    pith_status status = add_decoded(arena, path, &mask, image, region);
    image_free(&mask);
    return status;
}

pith_status region_add_circle(Arena *arena, Circle circle, const Image *image, Region *region) {
    TRY(allocate(arena, image, region));
    double radius = fmax(circle.radius, M_SQRT1_2); /* a point still marks its pixel */
    int top = (int)fmax(circle.y - radius, 0), left = (int)fmax(circle.x - radius, 0);
    for (int y = top; y < region->height && y <= circle.y + radius; y++)
        for (int x = left; x < region->width && x <= circle.x + radius; x++)
            region->inside[(size_t)y * (size_t)region->width + (size_t)x] |=
                hypot(x + 0.5 - circle.x, y + 0.5 - circle.y) <= radius;
    return PITH_OK;
}

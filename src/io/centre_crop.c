#include "io/centre_crop.h"

#include <math.h>

typedef struct {
    int64_t height, width;
} Size;

/* The least size of the image's shape that covers `target`, with the free side rounded down: for a
 * square target, torchvision's Resize and transformers' shortest_edge. */
static Size cover(Size image, Cover target) {
    if (image.height * target.width <= image.width * target.height)
        return (Size){target.height, target.height * image.width / image.height};
    return (Size){target.width * image.height / image.width, target.width};
}

/* timm's ResizeKeepRatio, which it uses for oblong targets. llrint rounds as Python does. */
static Size cover_rounded(Size image, Cover target) {
    double ratio = fmin((double)image.height / (double)target.height,
                        (double)image.width / (double)target.width);
    return (Size){llrint((double)image.height / ratio), llrint((double)image.width / ratio)};
}

Cover centre_crop_cover(const Fit *fit) {
    double height = fit->height / fit->crop_share, width = fit->width / fit->crop_share;
    if (fit->mode == FIT_CROP_TRANSFORMERS) /* the share is a quotient of two whole sizes */
        return (Cover){llrint(height), llrint(width), false};
    return (Cover){(int64_t)height, (int64_t)width, (int64_t)height != (int64_t)width};
}

static ResizeAxis centred(const Fit *fit, int extent, int64_t scaled, int kept) {
    int64_t spare = scaled - kept;
    int64_t first = fit->mode == FIT_CROP_TIMM ? llrint((double)spare / 2) : spare / 2;
    return (ResizeAxis){.to = (float)extent, .size = scaled, .first = first, .count = kept};
}

pith_status centre_crop_check(const Fit *fit) {
    if (crops_centre(fit) && !(fit->crop_share >= 0.01 && fit->crop_share <= 1))
        return FAIL(PITH_BAD_INPUT,
                    "the model's centre crop keeps %g of an image; set it between 0.01 and 1",
                    fit->crop_share);
    return PITH_OK;
}

Resize centre_crop(const Fit *fit, const Image *image) {
    const Cover target = centre_crop_cover(fit);
    const Size own = {image->height, image->width};
    const Size scaled = target.rounds ? cover_rounded(own, target) : cover(own, target);
    return (Resize){fit->filter, centred(fit, image->height, scaled.height, fit->height),
                    centred(fit, image->width, scaled.width, fit->width)};
}

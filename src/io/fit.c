#include "io/fit.h"

#include <math.h>

typedef struct {
    int64_t height, width;
} Size;

/* The least size of the image's shape that covers `target`, with the free side rounded down: for a
 * square target, torchvision's Resize and transformers' shortest_edge. */
static Size cover(Size image, Size target) {
    if (image.height * target.width <= image.width * target.height)
        return (Size){target.height, target.height * image.width / image.height};
    return (Size){target.width * image.height / image.width, target.width};
}

/* timm's ResizeKeepRatio, which it uses for oblong targets. llrint rounds as Python does. */
static Size cover_rounded(Size image, Size target) {
    double ratio = fmin((double)image.height / (double)target.height,
                        (double)image.width / (double)target.width);
    return (Size){llrint((double)image.height / ratio), llrint((double)image.width / ratio)};
}

static Size scaled_size(const Fit *fit, Size image) {
    if (fit->mode == FIT_SQUASH)
        return (Size){fit->height, fit->width};
    double height = fit->height / fit->crop_share, width = fit->width / fit->crop_share;
    if (fit->mode == FIT_CROP_TRANSFORMERS) /* the share is a quotient of two whole sizes */
        return cover(image, (Size){llrint(height), llrint(width)});
    Size target = {(int64_t)height, (int64_t)width};
    return target.height == target.width ? cover(image, target) : cover_rounded(image, target);
}

static ResizeAxis centred(const Fit *fit, int extent, int64_t scaled, int kept) {
    int64_t spare = scaled - kept;
    int64_t first = fit->mode == FIT_CROP_TIMM ? llrint((double)spare / 2) : spare / 2;
    return (ResizeAxis){.to = (float)extent, .size = scaled, .first = first, .count = kept};
}

pith_status image_fit(const Image *image, const Fit *fit, uint8_t *pixels) {
    if (fit->mode != FIT_SQUASH && !(fit->crop_share >= 0.01 && fit->crop_share <= 1))
        return FAIL(PITH_BAD_INPUT,
                    "the model's centre crop keeps %g of an image; set it between 0.01 and 1",
                    fit->crop_share);
    Size scaled = scaled_size(fit, (Size){image->height, image->width});
    return image_resize(image, fit->filter, centred(fit, image->height, scaled.height, fit->height),
                        centred(fit, image->width, scaled.width, fit->width), pixels);
}

pith_status image_fit_part(const Image *image, Box box, bool mirror, const Fit *fit,
                           uint8_t *pixels) {
    ResizeAxis rows = {(float)box.top, (float)box.bottom, fit->height, 0, fit->height, false};
    ResizeAxis columns = {(float)box.left, (float)box.right, fit->width, 0, fit->width, mirror};
    return image_resize(image, fit->filter, rows, columns, pixels);
}

/* Where the edge before output pixel `index` lies in the image. */
static double edge(ResizeAxis axis, int index) {
    return (double)(axis.first + index) * axis.to / (double)axis.size;
}

Box fit_box(const Fit *fit, int height, int width) {
    Size scaled = scaled_size(fit, (Size){height, width});
    ResizeAxis rows = centred(fit, height, scaled.height, fit->height);
    ResizeAxis columns = centred(fit, width, scaled.width, fit->width);
    return (Box){edge(columns, 0), edge(rows, 0), edge(columns, fit->width),
                 edge(rows, fit->height)};
}

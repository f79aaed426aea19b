#include "io/fit.h"

#include <math.h>
#include <string.h>

#include "io/foreground.h"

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

static bool crops_centre(const Fit *fit) {
    return fit->mode == FIT_CROP_TIMM || fit->mode == FIT_CROP_TRANSFORMERS;
}

static Resize centre_crop(const Fit *fit, const Image *image) {
    const Size scaled = scaled_size(fit, (Size){image->height, image->width});
    return (Resize){fit->filter, centred(fit, image->height, scaled.height, fit->height),
                    centred(fit, image->width, scaled.width, fit->width)};
}

void fit_for_training(Fit *fit, pith_crop crop) {
    const bool crops = crop ? crop == PITH_CROP_FOREGROUND : fit->mode == FIT_FOREGROUND;
    fit->mode = crops ? FIT_FOREGROUND : FIT_SQUASH;
    fit->crop_share = 1;
}

Box fit_subject(const Fit *fit, const Image *image) {
    return fit->mode == FIT_FOREGROUND ? foreground_box(image) : image_box(image);
}

/* Where the edge before output pixel `index` lies in the image. */
static double edge(ResizeAxis axis, int index) {
    return (double)(axis.first + index) * axis.to / (double)axis.size;
}

Box fit_box(const Fit *fit, const Image *image) {
    if (!crops_centre(fit))
        return fit_subject(fit, image);
    const Resize crop = centre_crop(fit, image);
    return (Box){edge(crop.columns, 0), edge(crop.rows, 0), edge(crop.columns, fit->width),
                 edge(crop.rows, fit->height)};
}

Resize fit_resize_part(const Fit *fit, Box box, bool mirror) {
    return (Resize){fit->filter,
                    {(float)box.top, (float)box.bottom, fit->height, 0, fit->height, false},
                    {(float)box.left, (float)box.right, fit->width, 0, fit->width, mirror}};
}

pith_status fit_resize(const Fit *fit, const Image *image, Resize *resize) {
    if (crops_centre(fit) && !(fit->crop_share >= 0.01 && fit->crop_share <= 1))
        return FAIL(PITH_BAD_INPUT,
                    "the model's centre crop keeps %g of an image; set it between 0.01 and 1",
                    fit->crop_share);
    *resize = crops_centre(fit) ? centre_crop(fit, image)
                                : fit_resize_part(fit, fit_subject(fit, image), false);
    return PITH_OK;
}

static bool changes_nothing(ResizeAxis axis, int extent) {
    return axis.from == 0 && axis.to == (float)extent && axis.size == extent &&
           axis.count == extent && !axis.reversed;
}

pith_status resize_apply(const Image *image, Resize resize, uint8_t *pixels) {
    if (!changes_nothing(resize.rows, image->height) ||
        !changes_nothing(resize.columns, image->width))
        return image_resize(image, resize.filter, resize.rows, resize.columns, pixels);
    memcpy(pixels, image->pixels, image_bytes(image->height, image->width));
    return PITH_OK;
}

pith_status image_fit(const Image *image, const Fit *fit, uint8_t *pixels) {
    Resize resize;
    TRY(fit_resize(fit, image, &resize));
    return resize_apply(image, resize, pixels);
}

pith_status image_fit_part(const Image *image, Box box, bool mirror, const Fit *fit,
                           uint8_t *pixels) {
    return resize_apply(image, fit_resize_part(fit, box, mirror), pixels);
}

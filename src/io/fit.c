#include "io/fit.h"

#include <string.h>

#include "io/centre_crop.h"
#include "io/foreground.h"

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
    TRY(centre_crop_check(fit));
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

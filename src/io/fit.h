/* Bringing an image to a network's input size, in the same pixels as Pillow gives. */
#ifndef PITH_IO_FIT_H
#define PITH_IO_FIT_H

#include "io/resize.h"
#include "pith/data.h"

typedef enum {
    FIT_SQUASH,            /* the whole image, whatever its shape */
    FIT_CROP_TIMM,         /* scale, then crop the centre, rounding as timm does */
    FIT_CROP_TRANSFORMERS, /* the same, rounding as transformers does */
    FIT_FOREGROUND,        /* squash what lies on a scan's empty ground */
} FitMode;

typedef struct {
    int height, width;
    Filter filter;
    FitMode mode;
    double crop_share; /* of the scaled image's short side that a crop keeps: timm's crop_pct */
} Fit;

/* What image_resize is to do. */
typedef struct {
    Filter filter;
    ResizeAxis rows, columns;
} Resize;

/* Never a centre crop, which would lose a lesion near the edge. */
void fit_for_training(Fit *fit, pith_crop crop);

/* What the fit starts from: the image's foreground, or all of it. */
Box fit_subject(const Fit *fit, const Image *image);

/* The part of the image that the network sees. */
Box fit_box(const Fit *fit, const Image *image);

pith_status fit_resize(const Fit *fit, const Image *image, Resize *resize);

/* Squashes `box` to the fit's size, flipped left to right if `mirror` is set. */
Resize fit_resize_part(const Fit *fit, Box box, bool mirror);

/* These write the bytes of an image of the new size. Safe on several threads at once. */
pith_status resize_apply(const Image *image, Resize resize, uint8_t *pixels);
pith_status image_fit(const Image *image, const Fit *fit, uint8_t *pixels);
pith_status image_fit_part(const Image *image, Box box, bool mirror, const Fit *fit,
                           uint8_t *pixels);

#endif

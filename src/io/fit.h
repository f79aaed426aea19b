/* Bringing an image to a network's input size, in the same pixels as Pillow gives. */
#ifndef PITH_IO_FIT_H
#define PITH_IO_FIT_H

#include "io/resize.h"

typedef enum {
    FIT_SQUASH,            /* the whole image, whatever its shape */
    FIT_CROP_TIMM,         /* scale, then crop the centre, rounding as timm does */
    FIT_CROP_TRANSFORMERS, /* the same, rounding as transformers does */
} FitMode;

typedef struct {
    int height, width;
    Filter filter;
    FitMode mode;
    double crop_share; /* of the scaled image's short side that a crop keeps: timm's crop_pct */
} Fit;

/* A part of an image, in pixels from its top left corner. */
typedef struct {
    double left, top, right, bottom;
} Box;

/* Writes image_bytes(fit->height, fit->width) bytes. Safe on several threads at once. */
pith_status image_fit(const Image *image, const Fit *fit, uint8_t *pixels);

/* As image_fit for FIT_SQUASH, of `box` alone, and flipped left to right if `mirror` is set. */
pith_status image_fit_part(const Image *image, Box box, bool mirror, const Fit *fit,
                           uint8_t *pixels);

/* The part of an image of this size that the network sees. */
Box fit_box(const Fit *fit, int height, int width);

#endif

/* Scaling an image and keeping its centre, rounded as timm or transformers rounds it. */
#ifndef PITH_IO_CENTRE_CROP_H
#define PITH_IO_CENTRE_CROP_H

#include "io/fit.h"

static inline bool crops_centre(const Fit *fit) {
    return fit->mode == FIT_CROP_TIMM || fit->mode == FIT_CROP_TRANSFORMERS;
}

/* Fails for a crop that the other two cannot take. */
pith_status centre_crop_check(const Fit *fit);

/* What the scaled image must cover. */
typedef struct {
    int64_t height, width;
    bool rounds; /* its free side to the nearest pixel, not down */
} Cover;

Cover centre_crop_cover(const Fit *fit);

Resize centre_crop(const Fit *fit, const Image *image);

#endif

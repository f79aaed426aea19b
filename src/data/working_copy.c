#include "data/working_copy.h"

#include <xxhash.h>

#include "base/numbers.h"
#include "data/augment.h"

enum {
    LARGE = 8, /* times the pixels of the network's input */
    /* Between these numbers of pixels lie ordinary photos, which decode quickly for their size. */
    TINY_PIXELS = 100 * 100,
    SLOW_PIXELS = 500 * 500,
    WHOLE = 0, /* the key of the image itself */
};

static int64_t pixels_of(const Sample *sample) {
    return (int64_t)sample->height * sample->width;
}

bool working_copy_is_reduced(const Sample *sample, const Fit *fit) {
    return sample->cached && pixels_of(sample) > (int64_t)LARGE * fit->height * fit->width;
}

static uint64_t key_of(const Sample *sample, const Fit *fit, pith_augment augment) {
    if (!working_copy_is_reduced(sample, fit))
        return WHOLE;
    const double facts[] = {fit->height, fit->width,      fit->filter,
                            fit->mode,   fit->crop_share, augment_most_zoom(augment)};
    return XXH3_64bits(facts, sizeof facts) | 1;
}

/* Leaves the closest view as many pixels as the network takes, if the image has them. */
static pith_status reduce(const Image *image, const Fit *fit, pith_augment augment, Copy *copy) {
    const int zoom = augment_most_zoom(augment);
    const Box part = fit_subject(fit, image);
    *copy = (Copy){.height = (int)(part.bottom - part.top),
                   .width = (int)(part.right - part.left),
                   .is_owned = true};
    Fit reduced = *fit;
    if (zoom > 1) {
        reduced.height = MIN(copy->height, zoom * fit->height);
        reduced.width = MIN(copy->width, zoom * fit->width);
    }
    TRY(image_create(reduced.height, reduced.width, &copy->image));
    return zoom > 1 ? image_fit_part(image, part, false, &reduced, copy->image.pixels)
                    : image_fit(image, fit, copy->image.pixels);
}

/* The copy may borrow the pixels of `decoded`. */
static pith_status make(const Sample *sample, const Image *decoded, const Fit *fit,
                        pith_augment augment, Copy *copy) {
    const uint64_t key = key_of(sample, fit, augment);
    *copy = (Copy){*decoded, decoded->height, decoded->width, false};
    if (key != WHOLE)
        TRY(reduce(decoded, fit, augment, copy));
    const int64_t pixels = pixels_of(sample);
    if (sample->cached)
        cached_file_keep(sample->cached, key, copy,
                         key != WHOLE || pixels <= TINY_PIXELS || pixels >= SLOW_PIXELS);
    return PITH_OK;
}

pith_status working_copy_get(const Sample *sample, const Fit *fit, pith_augment augment,
                             Copy *copy) {
    *copy = (Copy){{sample->height, sample->width, (uint8_t *)sample->pixels},
                   sample->height,
                   sample->width,
                   false};
    if (sample_is_rgb(sample) ||
        (sample->cached && cached_file_fetch(sample->cached, key_of(sample, fit, augment), copy)))
        return PITH_OK;
    Image decoded;
    TRY(sample_read(sample, &decoded));
    const pith_status status = make(sample, &decoded, fit, augment, copy);
    if (copy->is_owned)
        image_free(&decoded);
    copy->is_owned = true;
    return status;
}

static pith_status keep(const Sample *sample, const Image *decoded, const Fit *fit,
                        pith_augment augment) {
    Copy copy;
    const pith_status status = make(sample, decoded, fit, augment, &copy);
    copy_release(&copy);
    return status;
}

pith_status working_copies_keep(const Sample *sample, const Image *decoded, const Fit *fit,
                                pith_augment augment) {
    if (key_of(sample, fit, augment) != key_of(sample, fit, PITH_AUGMENT_NONE))
        TRY(keep(sample, decoded, fit, augment));
    return keep(sample, decoded, fit, PITH_AUGMENT_NONE);
}

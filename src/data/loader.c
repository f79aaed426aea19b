/* The scale at which a sample is decoded follows from the sample and its crop alone. Kept pixels
 * are used only when they have that very scale, so the cache's budget never changes a batch. */
#include "data/loader.h"

#include <stdio.h>
#include <string.h>

#include "data/augment.h"

/* Points `image` at the kept pixels, or else at `decoded`, which the caller frees. */
static pith_status fetch(const Sample *sample, int shrink, Image *decoded, const Image **image) {
    if (sample->kept.pixels && shrink == sample->shrink) {
        *image = &sample->kept;
        return PITH_OK;
    }
    *image = decoded;
    return shrink == 1 ? sample_read(sample, decoded)
                       : image_read_shrunk(sample->path, shrink, decoded);
}

/* The most that leaves the crop as many pixels as the network takes. */
static int shrink_for(const Sample *sample, Box box, const Fit *fit) {
    int shrink = sample->shrink;
    while (shrink > 1 && (box.bottom - box.top < shrink * fit->height ||
                          box.right - box.left < shrink * fit->width))
        shrink /= 2;
    return shrink;
}

static Box scale_box(Box box, const Sample *sample, const Image *image) {
    double across = (double)image->width / sample->width;
    double down = (double)image->height / sample->height;
    return (Box){box.left * across, box.top * down, box.right * across, box.bottom * down};
}

static pith_status draw_whole(const Fit *fit, const Sample *sample, Image *decoded,
                              uint8_t *pixels) {
    const bool squashes = fit->mode == FIT_SQUASH;
    if (squashes && sample->pixels && sample->height == fit->height &&
        sample->width == fit->width) {
        sample_copy_pixels(sample, pixels);
        return PITH_OK;
    }
    const Image *image;
    TRY(fetch(sample, 1, decoded, &image));
    if (!squashes || image->height != fit->height || image->width != fit->width)
        return image_fit(image, fit, pixels);
    memcpy(pixels, image->pixels, image_bytes(fit->height, fit->width));
    return PITH_OK;
}

static pith_status draw(const LoadOptions *options, const Sample *sample, Image *decoded,
                        uint8_t *pixels) {
    const Fit *fit = &options->fit;
    const Image *image;
    if (options->augment == PITH_AUGMENT_NONE || options->augment == PITH_AUGMENT_DEFAULT)
        return draw_whole(fit, sample, decoded, pixels);
    Random random = random_stream(options->seed, "crop", (uint64_t)options->epoch, sample->hash);
    View view = augment_view(options->augment, &random, sample->height, sample->width);
    TRY(fetch(sample, shrink_for(sample, view.box, fit), decoded, &image));
    return image_fit_part(image, scale_box(view.box, sample, image), view.mirror, fit, pixels);
}

static pith_status load_sample(const LoadOptions *options, const Sample *sample, uint8_t *pixels) {
    Image decoded = {0};
    pith_status status = draw(options, sample, &decoded, pixels);
    image_free(&decoded);
    return status;
}

/* Messages belong to their threads, and must be carried out of the team. */
static void keep_message(LoadError *error) {
    snprintf(error->text, sizeof error->text, "%s", pith_error_message());
}

pith_status load_samples(const LoadOptions *options, const Sample *samples, const int *order,
                         int count, uint8_t *pixels) {
    const size_t bytes = image_bytes(options->fit.height, options->fit.width);
    pith_status first_status = PITH_OK;
    int first_failed = count;
    LoadError first_error;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++) {
        pith_status status =
            load_sample(options, &samples[order ? order[i] : i], pixels + i * bytes);
        if (status == PITH_OK)
            continue;
#pragma omp critical(load_failure)
        if (i < first_failed) {
            first_failed = i;
            first_status = status;
            keep_message(&first_error);
        }
    }
    return first_status == PITH_OK ? PITH_OK : FAIL(first_status, "%s", first_error.text);
}

void load_files(const Fit *fit, const char *const *paths, int count, uint8_t *pixels,
                LoadError *errors) {
    const LoadOptions options = {.fit = *fit, .augment = PITH_AUGMENT_NONE};
    const size_t bytes = image_bytes(fit->height, fit->width);
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int i = 0; i < count; i++) {
        errors[i].text[0] = '\0';
        if (load_sample(&options, &(Sample){.path = paths[i]}, pixels + i * bytes) != PITH_OK) {
            keep_message(&errors[i]);
            memset(pixels + i * bytes, 0, bytes);
        }
    }
}

void epoch_order(uint64_t seed, int epoch, int count, int *order) {
    Random random = random_stream(seed, "shuffle", (uint64_t)epoch, 0);
    random_permutation(&random, order, (size_t)count);
}

#include "data/loader.h"

#include <stdio.h>
#include <string.h>

#include "base/threads.h"
#include "data/augment.h"
#include "data/working_copy.h"

/* The view is drawn in the original's pixels, where the shape of a crop has its meaning. */
static Resize random_view(const LoadOptions *options, const Sample *sample, const Copy *copy,
                          bool is_reduced) {
    const Box part =
        is_reduced ? image_box(&copy->image) : fit_subject(&options->fit, &copy->image);
    const double rows = part.bottom - part.top, columns = part.right - part.left;
    const int height = is_reduced ? copy->height : (int)rows;
    const int width = is_reduced ? copy->width : (int)columns;
    Random random = random_stream(options->seed, "crop", (uint64_t)options->epoch, sample->hash);
    const View view = augment_view(options->augment, &random, height, width);
    const double down = rows / height, across = columns / width;
    const Box box = {part.left + view.box.left * across, part.top + view.box.top * down,
                     part.left + view.box.right * across, part.top + view.box.bottom * down};
    return fit_resize_part(&options->fit, box, view.mirror);
}

static pith_status choose_view(const LoadOptions *options, const Sample *sample, const Copy *copy,
                               Resize *resize) {
    const bool is_reduced = working_copy_is_reduced(sample, &options->fit);
    if (augment_most_zoom(options->augment) > 1)
        *resize = random_view(options, sample, copy, is_reduced);
    else if (is_reduced)
        *resize = fit_resize_part(&options->fit, image_box(&copy->image), false);
    else
        return fit_resize(&options->fit, &copy->image, resize);
    return PITH_OK;
}

static pith_status visit(const LoadOptions *options, const Sample *sample, int index,
                         SampleSink *sink, void *user) {
    Copy copy;
    Resize resize;
    pith_status status = working_copy_get(sample, &options->fit, options->augment, &copy);
    if (status == PITH_OK)
        status = choose_view(options, sample, &copy, &resize);
    if (status == PITH_OK)
        status = sink(user, index, &copy.image, resize);
    copy_release(&copy);
    return status;
}

static pith_status resize_into_batch(void *batch, int index, const Image *image, Resize resize) {
    const size_t bytes = image_bytes(resize.rows.count, resize.columns.count);
    return resize_apply(image, resize, (uint8_t *)batch + (size_t)index * bytes);
}

typedef struct {
    const LoadOptions *options;
    const Sample *samples;
    const int *order;
    SampleSink *sink;
    void *user;
} Visits;

static pith_status visit_one(void *visits, int index) {
    const Visits *all = visits;
    return visit(all->options, &all->samples[all->order ? all->order[index] : index], index,
                 all->sink, all->user);
}

pith_status visit_samples(const LoadOptions *options, const Sample *samples, const int *order,
                          int count, SampleSink *sink, void *user) {
    return threads_try_each(count, visit_one, &(Visits){options, samples, order, sink, user});
}

pith_status load_samples(const LoadOptions *options, const Sample *samples, const int *order,
                         int count, uint8_t *pixels) {
    return visit_samples(options, samples, order, count, resize_into_batch, pixels);
}

static pith_status load_whole(const Fit *fit, const Sample *sample, uint8_t *pixels, Frame *frame) {
    Image image;
    TRY(sample_read_frame(sample, &image, frame));
    const pith_status status = image_fit(&image, fit, pixels);
    image_free(&image);
    return status;
}

typedef struct {
    const Fit *fit;
    const Sample *samples;
    uint8_t *pixels;
    LoadError *errors;
} Files;

static void load_or_blank(const void *context, int index, int thread) {
    const Files *files = context;
    const size_t bytes = image_bytes(files->fit->height, files->fit->width);
    uint8_t *pixels = files->pixels + index * bytes;
    LoadError *error = &files->errors[index];
    if (!error->text[0] &&
        load_whole(files->fit, &files->samples[index], pixels, &error->frame) != PITH_OK)
        snprintf(error->text, sizeof error->text, "%s", pith_error_message());
    if (error->text[0])
        memset(pixels, 0, bytes);
}

void load_unchecked(const Fit *fit, const Sample *samples, int count, uint8_t *pixels,
                    LoadError *errors) {
    threads_for(count, load_or_blank, &(Files){fit, samples, pixels, errors});
}

void epoch_order(uint64_t seed, int epoch, int count, int *order) {
    Random random = random_stream(seed, "shuffle", (uint64_t)epoch, 0);
    random_permutation(&random, order, (size_t)count);
}

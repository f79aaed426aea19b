#include "data/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/raster.h"

pith_status sample_read_frame(const Sample *sample, Image *image, Frame *frame) {
    *frame = (Frame){0};
    if (!sample->pixels)
        return image_read_frame(sample->path, image, frame);
    TRY(image_create(sample->height, sample->width, image));
    const Raster raster = {sample->pixels, sample->is_wide ? SAMPLE_HOST_WIDE : SAMPLE_BYTE,
                           .channels = sample->channels};
    if (sample_is_rgb(sample))
        memcpy(image->pixels, sample->pixels, image_bytes(sample->height, sample->width));
    else
        raster_to_rgb(&raster, image);
    return PITH_OK;
}

pith_status sample_read(const Sample *sample, Image *image) {
    Frame frame;
    return sample_read_frame(sample, image, &frame);
}

static int compare_samples(const void *left, const void *right) {
    const Sample *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->label - b->label;
}

void samples_sort(Samples *samples) {
    if (samples->count)
        qsort(samples->items, (size_t)samples->count, sizeof(Sample), compare_samples);
}

pith_status samples_append(Arena *arena, Samples *samples, Samples more) {
    Samples all = {.count = samples->count + more.count};
    TRY_NEW(arena, all.items, all.count);
    for (int i = 0; i < all.count; i++)
        all.items[i] = i < samples->count ? samples->items[i] : more.items[i - samples->count];
    *samples = all;
    return PITH_OK;
}

SampleName sample_name(const Sample *sample) {
    SampleName name;
    if (sample->pixels)
        snprintf(name.text, sizeof name.text, "%s[%d]", sample->path, sample->index);
    else
        snprintf(name.text, sizeof name.text, "%s", sample->path);
    return name;
}
